import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, test } from "node:test";

import { startServer } from "./site.js";

let server;
before(async () => (server = await startServer()));
after(() => server?.stop());

function oggrep(word) {
  const options = ["--url", server.url, "--project", "shop", "-n", word];
  return execFileSync("oggrep", options).toString().trimEnd().split("\n").sort();
}

test("oggrep prints the files and lines", () => {
  assert.deepEqual(oggrep("checkout"), [
    "/shop/src/cart.cpp:602:int checkout(Order &order, int items) {",
    "/shop/src/cart.cpp:714:  return checkout(order, 2);",
  ]);
  assert.deepEqual(oggrep("pragma"), ["/shop/src/order.h:1:#pragma once"]);
  assert.equal(oggrep("padding").length, 300 + 449 + 700);
});
