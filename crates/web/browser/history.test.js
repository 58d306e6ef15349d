import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import axe from "axe-core";

import { startBrowser, startServer, withPage } from "./site.js";

// Since v1, cart.cpp has become basket.cpp and gained two lines at its top.
const HISTORY = `
  export GIT_CONFIG_GLOBAL=/dev/null
  commit() { git add -A; git -c user.name=Tester -c user.email=tester@example.invalid commit -qm "$1"; }
  rm src/long.h; git init -q; commit "Open the shop"; git tag v1
  (echo // one; echo // two; sed 's/order, 2/order, 3/' src/cart.cpp) > src/basket.cpp
  rm src/cart.cpp; commit "Sell three"`;

let server, browser;
before(async () => ([server, browser] = await Promise.all([startServer(HISTORY, "--rev", "v1"), startBrowser()])));
after(async () => {
  await browser?.close();
  server?.stop();
});

function visit(title, path, steps, options = {}) {
  test(title, () =>
    withPage(browser, options, async (page) => {
      await page.goto(server.url + path);
      await steps(page);
    }),
  );
}

const chosen = (page) => page.locator(".chosen").textContent();

visit("the picker and a permalink keep the line", "/xref/shop/src/basket.cpp#604", async (page) => {
  assert.match(await chosen(page), /int checkout/);
  await page.locator(".place summary").click();
  await page.getByRole("link", { name: "v1" }).click();
  await page.waitForURL(/cart\.cpp\?rev=v1#602$/);
  assert.match(await chosen(page), /int checkout/);
  await page.keyboard.press("y");
  await page.waitForURL(/cart\.cpp\?r=[0-9a-f]{40}#602$/);
});

visit("blame leads to what stood there before", "/xref/shop/src/basket.cpp#716", async (page) => {
  await page.keyboard.press("a");
  await page.waitForURL(/a=true#716$/);
  assert.match(await chosen(page), /Sell three.*order, 3/);
  await page.locator(".chosen").getByLabel("Blame before this change").click();
  await page.waitForURL(/cart\.cpp.*#714$/);
  assert.match(await chosen(page), /order, 2/);
});

visit("two commits of a log are compared", "/history/shop/src/basket.cpp", async (page) => {
  await page.getByRole("button", { name: "Compare" }).click();
  await page.waitForURL(/\/diff\//);
  assert.deepEqual(await page.locator("mark").allTextContents(), ["2", "3"]);
});

for (const colorScheme of ["light", "dark"]) {
  const paths = ["/history/shop/", "/history/shop/?symbol=checkout&from=v1", "/commit/shop/?r=HEAD", "/xref/shop/src/order.h?a=true"];
  for (const path of paths) {
    const check = async (page) => {
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => globalThis.axe.run({ runOnly: ["wcag2a", "wcag2aa"] }));
      assert.deepEqual(violations.map((it) => `${it.id}: ${it.nodes[0].html}`), []);
    };
    visit(`${path} is accessible in the ${colorScheme} theme`, path, check, { colorScheme });
  }
}

visit("the open panel follows a switch of revision", "/xref/shop/src/basket.cpp#604", async (page) => {
  await page.locator(".chosen a.d").first().click();
  await page.locator("#symbol-panel .file", { hasText: "basket.cpp" }).first().waitFor();
  await page.locator(".place summary").click();
  await page.getByRole("link", { name: "v1" }).click();
  await page.locator("#symbol-panel .file", { hasText: "cart.cpp" }).first().waitFor();
});

visit("a search names its revision, and still covers the other projects", "/xref/shop/?rev=v1", async (page) => {
  await page.locator(".picker summary").click();
  await page.getByRole("button", { name: "All", exact: true }).click();
  await page.fill("#search-box", "checkout");
  await page.locator("#search-box").press("Enter");
  await page.locator(".filters a", { hasText: "at v1" }).waitFor();
  assert.deepEqual((await page.locator("td.f > a").allTextContents()).sort(), ["cart.cpp", "report.py"]);
});

visit(
  "versions on different pages of a log are compared, also on a phone",
  "/history/shop/src/basket.cpp?n=1",
  async (page) => {
    await page.getByRole("link", { name: "Older" }).click();
    await page.getByLabel("Compare from").check();
    await page.getByRole("button", { name: "Compare" }).click();
    await page.waitForURL(/\/diff\//);
    assert.deepEqual(await page.locator("mark").allTextContents(), ["2", "3"]);
    assert.ok((await page.locator("td.added").last().boundingBox()).width > 340);
  },
  { viewport: { width: 400, height: 800 } },
);

visit("a commit's impact opens on its page", "/commit/shop/?r=HEAD", async (page) => {
  await page.locator("#impact summary").click();
  await page.locator("#impact .section", { hasText: "Changed" }).waitFor();
  await page.locator("#impact .hit a").first().click();
  await page.waitForURL(/\/xref\/shop\/src\/basket\.cpp/);
});
