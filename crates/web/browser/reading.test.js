import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import axe from "axe-core";

import { startBrowser, startServer, withPage } from "./site.js";

let server, browser;
before(async () => ([server, browser] = await Promise.all([startServer(), startBrowser()])));
after(async () => {
  await browser?.close();
  server?.stop();
});

/** A test that starts on one page. */
function visit(title, path, steps, options = {}) {
  test(title, () =>
    withPage(browser, options, async (page) => {
      await page.goto(server.url + path);
      await steps(page);
    }),
  );
}

const line = (page, number) => page.locator(`.code [id="${number}"]`);
const name = (page, number, text) => line(page, number).getByText(text, { exact: true });
const focused = (page, text) => page.locator(":focus", { hasText: text }).and(page.locator("a")).waitFor();
const top = (page) => page.locator("#file-view").evaluate((view) => view.scrollTop);
const inView = (page, number) =>
  page.waitForFunction((id) => {
    const box = document.getElementById(id)?.getBoundingClientRect();
    return box?.top > 80 && box.bottom < innerHeight;
  }, String(number));

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

visit("the mouse goes from a search to a definition, its references, and back", "/", async (page) => {
  await page.fill("#search-box", "refs:checkout");
  await page.getByRole("button", { name: "Search" }).click();
  await page.locator(".facets a", { hasText: "shop" }).click();
  await page.locator(".filters").waitFor();
  assert.deepEqual(await page.locator("td.f > a").allTextContents(), ["cart.cpp"]);
  await page.locator("a.s").first().click();
  await inView(page, 602);
  await focused(page, "checkout");

  await name(page, 603, "add").hover();
  await page.locator("#hover-card", { hasText: "Puts one item in." }).waitFor();
  const left = await top(page);
  await name(page, 603, "add").click();
  await page.waitForURL("**/order.cpp#452");
  await name(page, 452, "add").click();
  const panel = page.locator("#symbol-panel");
  await panel.getByText("checkout()").waitFor();

  await panel.locator("[data-row]", { hasText: "order.add(count)" }).click();
  await inView(page, 707);
  assert.match(await panel.locator("[data-row][aria-current=true]").textContent(), /^707 /);
  await page.locator("#pinned-scopes", { hasText: "checkout()case 1" }).waitFor();
  await panel.getByRole("link", { name: "Overrides" }).click();
  await panel.getByText("Rush::add", { exact: true }).waitFor();

  await page.goBack();
  await page.goBack();
  await page.waitForFunction((top) => document.querySelector("#file-view").scrollTop === top, left);
  await page.goBack();
  await page.locator("td.f").waitFor();
});

visit("keys make the same round", "/xref/shop/", async (page) => {
  await press(page, "/");
  await page.keyboard.type("defs:checkout");
  await press(page, "Enter");
  await page.waitForURL("**/search?*");
  await press(page, "j", "Enter");
  await focused(page, "checkout");
  await press(page, "j", "l", "1");
  await page.locator("#hover-card", { hasText: "Order::add" }).waitFor();
  await press(page, "Enter");
  await page.waitForURL("**/order.cpp#452");
  await focused(page, "add");
  await press(page, "c");
  await page.locator("#symbol-panel").getByText("checkout()").waitFor();
  await press(page, "]");
  await page.waitForURL("**/cart.cpp#603");
  await press(page, "]");
  await page.waitForURL("**/cart.cpp#707");
  await press(page, "Escape");
  await page.locator("#symbol-panel").waitFor({ state: "hidden" });
  for (let step = 0; step < 3; step++) await page.goBack();
  await page.waitForURL("**/cart.cpp#602");
  await focused(page, "add");
  await press(page, "?");
  await page.locator("#key-help").waitFor();
});

visit("the finder goes to files, symbols and lines", "/xref/shop/", async (page) => {
  for (const [key, text, end] of [
    ["t", "cart.cp", "/cart.cpp"],
    ["@", "mn", "/cart.cpp#712"],
    [":", "30", "/cart.cpp#30"],
    ["t", "Rush", "/order.h#307"],
  ]) {
    await press(page, key);
    await page.keyboard.type(text);
    await press(page, "Enter");
    await page.waitForURL(`**${end}`);
  }
});

visit("the search box completes a word", "/", async (page) => {
  await page.keyboard.type("refs:checko");
  await page.getByRole("option").first().waitFor();
  await press(page, "ArrowDown", "Tab");
  assert.equal(await page.inputValue("#search-box"), "refs:checkout");
});

visit("the chosen projects last until they are changed", "/", async (page) => {
  await page.locator(".picker summary").click();
  await page.getByLabel("tools").check();
  await page.fill("#search-box", "checkout");
  await press(page, "Enter");
  await page.waitForURL("**/search?*");
  await page.goto(`${server.url}/search?full=checkout&xrd=1`);
  assert.deepEqual(await page.locator("td.f > a").allTextContents(), ["report.py"]);
});

visit("highlights follow symbols, not spellings", "/xref/shop/src/cart.cpp#604", async (page) => {
  await focused(page, "count");
  await press(page, "2", "l", "m");
  assert.equal(await page.locator('[data-mark="2"]').count(), 4);
  assert.deepEqual(await page.locator('[data-mark="3"]').allTextContents(), ["items", "items", "items"]);
  await press(page, "8");
  assert.equal(await page.locator("[data-mark]").count(), 0);
});

visit("lines fold, and ranges have links", "/xref/shop/src/cart.cpp#602", async (page) => {
  await line(page, 603).locator(".l").click();
  await line(page, 605).locator(".l").click({ modifiers: ["Shift"] });
  await page.reload();
  assert.ok(page.url().endsWith("#603-605"));
  assert.equal(await page.locator(".chosen").count(), 3);
  await line(page, 602).locator(".l").click({ position: { x: 66, y: 10 } });
  await line(page, 707).waitFor({ state: "hidden" });
  await page.evaluate(() => (location.hash = "#707"));
  await inView(page, 707);
});

visit("an anchor finds its part of a long file", "/xref/shop/src/long.h#LONG_65432", async (page) => {
  await inView(page, 65432);
});

visit("the finder and ranges cover all parts of a long file", "/xref/shop/src/long.h#9999-10002", async (page) => {
  await page.locator('.chosen[id="10002"]').waitFor();
  assert.equal(await page.locator(".chosen").count(), 4);
  await press(page, "@");
  await page.keyboard.type("LONG_54321");
  await press(page, "Enter");
  await inView(page, 54321);
});

visit("stepping goes past the end of a page of places, and drops no press", "/xref/shop/src/many.c#3", async (page) => {
  await name(page, 3, "tick").focus();
  await press(page, "c", ...Array(205).fill("]"));
  await page.waitForURL("**/many.c#207");
  await press(page, ...Array(30).fill("]"));
  await page.getByText("This is the last place.").waitFor();
});

visit("a search from a file's page does not limit later ones", "/xref/shop/src/cart.cpp", async (page) => {
  await page.fill("#search-box", "checkout");
  await press(page, "Enter");
  await page.locator(".filters a", { hasText: "in shop" }).waitFor();
  await page.goto(`${server.url}/search?full=checkout&xrd=1`);
  await page.getByRole("link", { name: "report.py" }).first().waitFor();
});

visit("editing a query keeps its filters and its order", "/search?full=add&filter=role:call&sort=fullpath&xrd=1", async (page) => {
  await page.fill("#search-box", "checkout");
  await press(page, "Enter");
  await page.waitForURL(/full=checkout.*filter=role%3Acall&sort=fullpath/);
});

visit("the finder offers each symbol of a name", "/xref/shop/", async (page) => {
  await press(page, "t");
  await page.keyboard.type("add");
  for (const symbol of ["Order::add", "Rush::add"]) await page.getByRole("option", { name: symbol }).waitFor();
});

test("a failing proxy and a lost connection are explained", async () => {
  const page = await browser.newPage();
  await page.goto(`${server.url}/xref/shop/src/cart.cpp#602`);
  await focused(page, "checkout");
  await page.route(/api|fragment/, (route) => route.fulfill({ status: 502, body: "<title>502</title>Bad gateway" }));
  await press(page, "r", "1");
  for (const part of ["#symbol-panel", "#hover-card"]) await page.locator(part, { hasText: "not available (502)" }).waitFor();
  await page.route(/api|fragment/, (route) => route.abort());
  await press(page, "c");
  await page.locator("#symbol-panel", { hasText: "cannot be reached" }).waitFor();
  await page.close();
});

visit(
  "a phone has room for the box, the facets and the code",
  "/",
  async (page) => {
    assert.ok((await page.locator("#search-box").boundingBox()).width > 280);
    await page.goto(`${server.url}/search?full=count`);
    assert.ok((await page.locator(".facets").boundingBox()).y < 200);
    await page.goto(`${server.url}/xref/shop/src/cart.cpp`);
    await page.getByLabel("Show or hide the outline").click();
    await page.locator("#file-outline a", { hasText: "main" }).click();
    await page.locator("#file-outline").waitFor({ state: "hidden" });
  },
  { viewport: { width: 400, height: 800 } },
);

visit(
  "every tab of the panel is whole",
  "/xref/shop/src/order.cpp#452",
  async (page) => {
    await name(page, 452, "add").click();
    await page.locator("#symbol-panel .tabs").waitFor();
    assert.ok(await page.locator("#symbol-panel .tabs").evaluate((tabs) => tabs.scrollWidth <= tabs.clientWidth));
  },
  { viewport: { width: 1280, height: 800 } },
);

visit("a pasted backtrace gives its frames", "/", async (page) => {
  await page.locator("#search-box").evaluate((box) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", "#0 0x1 in Order::add(int) /b/src/order.cpp:453\n#1 0x2 in main /b/src/cart.cpp:714\n");
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
  });
  await press(page, "Enter");
  await page.getByText("The frames of this backtrace").waitFor();
  assert.deepEqual(await page.locator("#results .l").allTextContents(), ["453", "714"]);
});

visit("the call graph leads on", "/symbol?target=Order::add&show=graph", async (page) => {
  await page.locator(".graph a", { hasText: "checkout" }).click();
  await page.locator(".graph a", { hasText: "main" }).waitFor();
});

visit("the theme lasts", "/", async (page) => {
  await page.getByLabel("Change the theme").click();
  await page.reload();
  assert.equal(await page.getAttribute("html", "data-theme"), "dark");
});

visit(
  "links work without script",
  "/search?refs=checkout&project=shop",
  async (page) => {
    await page.locator("a.s").last().click();
    await name(page, 714, "checkout").click();
    await name(page, 602, "checkout").click();
    await page.getByText("main()").waitFor();
  },
  { javaScriptEnabled: false },
);

// Without the policy, so that this is a test of the escaping.
visit(
  "no file runs as markup",
  "/xref/shop/odd/",
  async (page) => {
    const odd = "shop/odd/%3Cb%3E%26%22x%22.html";
    const query = encodeURIComponent('"<img src=x onerror"');
    const pages = ["/xref/shop/", `/xref/${odd}`, `/raw/${odd}`, "/raw/shop/odd/logo.svg"];
    for (const path of [...pages, `/search?full=${query}&xrd=1`, `/more/${odd}?full=${query}`]) {
      await page.goto(server.url + path);
      assert.match(await page.textContent("body"), /<script>document\.title/, path);
      assert.equal(await page.locator('body script, img[src=x], [onload], [href^="javascript"]').count(), 0);
    }
    await page.goto(`${server.url}/xref/shop/odd/logo.svg`);
    assert.equal(await page.locator(".picture img").evaluate((image) => image.naturalWidth), 9);
  },
  { bypassCSP: true },
);

const PAGES = [
  "/",
  "/help",
  "/xref/shop/",
  "/search?full=count&context=2",
  "/search?full=chekcout",
  "/more/shop/src/cart.cpp?refs=count",
  "/symbol?target=Order::add",
  "/symbol?target=checkout&project=shop&show=graph",
  "/xref/shop/src/order.h#304",
];

for (const [colorScheme, width] of [["light", 1440], ["dark", 1440], ["light", 400]]) {
  const options = { colorScheme, viewport: { width, height: 800 } };
  const check = async (page) => {
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
    const serious = violations.filter((it) => ["serious", "critical"].includes(it.impact));
    const found = serious.map((it) => `${it.id}: ${it.nodes[0].html} ${it.nodes[0].failureSummary}`);
    assert.deepEqual(found, [], page.url());
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  };
  const steps = async (page) => {
    for (const path of PAGES) {
      await page.goto(server.url + path);
      await check(page);
    }
    await press(page, "r");
    await page.locator("#symbol-panel .hit").first().waitFor();
    await press(page, "1");
    await page.locator("#hover-card").waitFor();
    await check(page);
    await press(page, "t", "o", "r", "d");
    await page.getByRole("option").first().waitFor();
    await check(page);
  };
  visit(`axe finds nothing serious: ${colorScheme}, ${width} pixels`, "/", steps, options);
}
