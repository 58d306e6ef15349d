// The reader's place survives Back, Forward and Reload: in Chromium with and without the
// back/forward cache, and in Firefox. Puppeteer drives these tests, since Playwright knows no such
// cache and needs a Firefox of its own.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import puppeteer from "puppeteer-core";

import { CHROMIUM_FLAGS, installed, startServer } from "./site.js";

const chromium = (...flags) => ({
  executablePath: process.env.CHROMIUM ?? installed("chromium"),
  args: [...CHROMIUM_FLAGS, ...flags, ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])],
});
const BROWSERS = {
  Chromium: chromium(),
  "Chromium without the cache": chromium("--disable-features=BackForwardCache"),
  Firefox: { browser: "firefox", executablePath: process.env.FIREFOX ?? installed("firefox-esr") },
};

let server;
const browsers = {};
before(async () => {
  server = await startServer();
  for (const [name, options] of Object.entries(BROWSERS)) {
    browsers[name] = await puppeteer.launch({ ...options, timeout: 120_000, defaultViewport: { width: 1440, height: 800 } });
  }
});
after(async () => {
  for (const browser of Object.values(browsers)) await browser.close();
  server?.stop();
});

function visit(title, path, steps) {
  for (const name of Object.keys(BROWSERS)) {
    test(`${title}, in ${name}`, async () => {
      const page = await browsers[name].newPage();
      await page.goto(server.url + path);
      // The action runs after the call has returned, since it may leave the page.
      const run = (action) => page.evaluate(`void setTimeout(() => { ${action} })`);
      const until = async (condition) => {
        for (let tries = 0; tries < 400; tries++) {
          await new Promise((resolve) => setTimeout(resolve, 50));
          const check = page.evaluate(`document.readyState === "complete" && !!(${condition})`);
          if (await check.catch(() => false)) return;
        }
        assert.fail(`Never true: ${condition}`);
      };
      await steps({ run, until, name }).finally(() => page.close());
    });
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

visit("Back finds the line after folding", "/xref/shop/src/cart.cpp#602", async ({ run, until, name }) => {
  await until(`document.activeElement.textContent === "checkout"`);
  await run(`dispatchEvent(new KeyboardEvent("keydown", { key: "z" })); ${scrollTo(713)}`);
  await until(`${line(603)}.hidden && ${inView(713)}`);
  await run(follow(713, "Order"));
  await until(`location.pathname.endsWith("order.h")`);
  await run("history.back()");
  await until(`location.pathname.endsWith("cart.cpp") && ${inView(713)}`);
  // Only a page that comes out of the cache still has its fold.
  if (name !== "Firefox") await until(`${line(603)}.hidden === ${name === "Chromium"}`);
});

visit("Back finds the keyboard's row", "/search?full=count&xrd=1", async ({ run, until }) => {
  const row = `document.querySelectorAll("[data-row]")[3]`;
  await run(`${row}.focus(); ${row}.click()`);
  await until(`location.pathname.includes("/xref/")`);
  await run("history.back()");
  await until(`location.pathname.endsWith("/search") && document.activeElement === ${row}`);
});
