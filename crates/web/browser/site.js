// A server on two small projects, and a browser that fails a test on any error in its console.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

const padding = (lines) => "// padding\n".repeat(lines);
const HOSTILE = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`;

const FILES = {
  "shop/README.md": `# Shop\n\nSee [the cart](src/cart.cpp).\n\n${HOSTILE.replace("src=x", "alt=Logo src=odd/logo.svg").replace("onerror", "onload")}\n\n[a](javascript:alert(1))\n`,
  "shop/src/order.h": `#pragma once
${padding(300)}struct Order {
  /// Puts one item in.
  virtual void add(int item);
  int count;
};
struct Rush : Order {
  void add(int item) override;
};
`,
  "shop/src/order.cpp": `#include "order.h"
${padding(449)}
void Order::add(int item) {
  count += item;
  count += 1;
}
void Rush::add(int item) {}
`,
  "shop/src/cart.cpp": `#include "order.h"
${padding(600)}int checkout(Order &order, int items) {
  /* größer */ order.add(items);
  int count = items;
  switch (count) {
  case 1:
${padding(100)}    order.add(count);
    break;
  }
  return count + order.count;
}
int main() {
  Order order;
  return checkout(order, 2);
}
`,
  "shop/src/long.h": Array.from({ length: 70_000 }, (_, at) => `#define LONG_${at + 1} 1\n`).join(""),
  "shop/odd/<b>&\"x\".html": HOSTILE,
  "shop/odd/logo.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>document.title='ran'</script></svg>`,
  "shop/src/many.c": `int tick(void);\nvoid clock(void) {\n${"  tick();\n".repeat(230)}}\n`,
  "tools/report.py": "def checkout():\n    return 1\n",
};

/** The script runs in the shop before it is indexed, with further arguments of `index`. */
export async function startServer(script, ...settings) {
  const root = mkdtempSync(join(tmpdir(), "symtrail-site-"));
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  if (script) execFileSync("sh", ["-ec", script], { cwd: join(root, "shop") });
  const binary = process.env.SYMTRAIL ?? "symtrail";
  const index = ["--index", join(root, "index")];
  execFileSync(binary, [...index, "index", join(root, "shop"), ...settings]);
  execFileSync(binary, [...index, "index", join(root, "tools")]);
  const options = ["--read-only", "--base-path", "/source", "--listen", process.env.LISTEN ?? "127.0.0.1:0"];
  const server = spawn(binary, [...index, "serve", ...options]);
  const stop = () => {
    server.kill();
    rmSync(root, { recursive: true });
  };
  const url = await new Promise((resolve, reject) => {
    createInterface(server.stderr).on("line", (line) => {
      const address = /Serving on (\S+)\//.exec(line);
      if (address) resolve(address[1]);
    });
    server.on("exit", () => reject(new Error("The server did not start")));
  });
  return { url, stop };
}

export const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export const installed = (program) => execFileSync("which", [program]).toString().trim();

export function startBrowser() {
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? installed("chromium"), args: CHROMIUM_FLAGS });
}

export async function withPage(browser, options, steps) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 800 }, ...options });
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on("console", (message) => message.type() === "error" && errors.push(`${message.text()} at ${message.location().url}`));
  try {
    await steps(page);
  } finally {
    await context.close();
    // For a raw file, the browser seeks an icon at the root, which is outside the site.
    assert.deepEqual(errors.filter((error) => !error.endsWith("/favicon.ico")), []);
  }
}
