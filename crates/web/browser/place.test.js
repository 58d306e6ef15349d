// The reader's place survives Back, Forward and Reload, with and without the back/forward cache.

import { after, before, test } from "node:test";

import { startBrowser, startServer, withPage } from "./site.js";

let server, browsers;
before(async () => {
  [server, ...browsers] = await Promise.all([startServer(), startBrowser(), startBrowser({ hasPageCache: true })]);
});
after(async () => {
  for (const browser of browsers ?? []) await browser.close();
  server?.stop();
});

/**
 * Playwright loses track of a page that comes out of the cache, so these tests drive the page
 * through the browser's own protocol.
 */
function visit(title, path, steps) {
  for (const [number, cache] of ["without", "with"].entries()) {
    test(`${title}, ${cache} the cache`, () =>
      withPage(browsers[number], {}, async (page) => {
        await page.goto(server.url + path);
        const session = await page.context().newCDPSession(page);
        const run = async (expression) =>
          (await session.send("Runtime.evaluate", { expression, returnByValue: true })).result.value;
        const until = async (condition) => {
          for (let tries = 0; tries < 300; tries++) {
            if (await run(`document.readyState === "complete" && !!(${condition})`).catch(() => false)) return;
            await new Promise((resolve) => setTimeout(resolve, 50));
          }
          throw new Error(`Never true: ${condition}`);
        };
        await steps({ run, until });
      }));
  }
}

const line = (number) => `document.getElementById("${number}")`;
const inView = (number) => `((box) => box?.top > 80 && box.bottom < innerHeight)(${line(number)}?.getBoundingClientRect())`;
const follow = (number, text) => `[...${line(number)}.children].find((it) => it.textContent === "${text}").click()`;
const scrollTo = (number) => `${line(number)}.scrollIntoView({ block: "center" })`;
const isSaved = (low, high) => `history.state?.place?.line > ${low} && history.state.place.line < ${high}`;

visit("a link to the line in the address leads there", "/xref/shop/src/cart.cpp#602", async ({ run, until }) => {
  await until(inView(602));
  await run(`${scrollTo(714)}; ${follow(714, "checkout")}`);
  await until(inView(602));
  await run("history.back()");
  await until(inView(714));
});

visit("Reload and Forward keep the place", "/xref/shop/src/cart.cpp#603", async ({ run, until }) => {
  await until(inView(603));
  await run(follow(603, "add"));
  await until(`location.pathname.endsWith("order.cpp") && ${inView(452)}`);
  await run(scrollTo(100));
  await until(isSaved(50, 100));
  await run("window.isOld = true; location.reload()");
  await until(`!window.isOld && ${inView(100)}`);
  await run("history.back()");
  await until(`location.pathname.endsWith("cart.cpp") && ${inView(603)}`);
  await run("history.forward()");
  await until(`location.pathname.endsWith("order.cpp") && ${inView(100)}`);
});

visit("Back finds the line after folding", "/xref/shop/src/cart.cpp#602", async ({ run, until }) => {
  await until(`document.activeElement.textContent === "checkout"`);
  await run(`dispatchEvent(new KeyboardEvent("keydown", { key: "z" })); ${scrollTo(713)}`);
  await until(`${line(603)}.hidden && ${inView(713)}`);
  await run(follow(713, "Order"));
  await until(`location.pathname.endsWith("order.h")`);
  await run("history.back()");
  await until(`location.pathname.endsWith("cart.cpp") && ${inView(713)}`);
});

visit("Back finds the keyboard's row", "/search?full=count&xrd=1", async ({ run, until }) => {
  const row = `document.querySelectorAll("[data-row]")[3]`;
  await run(`${row}.focus(); ${row}.click()`);
  await until(`location.pathname.includes("/xref/")`);
  await run("history.back()");
  await until(`location.pathname.endsWith("/search") && document.activeElement === ${row}`);
});
