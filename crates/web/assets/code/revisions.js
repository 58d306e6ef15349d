// Keeps the reader's line on the way to another revision, a permalink, or blame.

import { command } from "../commands.js";
import { all, around } from "../dom.js";
import { currentLine, isInView, lineAt } from "./lines.js";

/** The chosen lines while they are in view, else the one that the reader is at, unless that is the top. */
function lines() {
  const [range, first] = /^#((\d+)(?:-\d+)?)$/.exec(location.hash)?.slice(1) ?? [];
  const [chosen, current] = [lineAt(Number(first)), currentLine()];
  return chosen && isInView(chosen) ? range : current > 1 ? String(current) : "";
}

/** @param {MouseEvent} event */
function keepLine(event) {
  const link = around(event, ".place :is(.popup, .actions) a");
  if (!(link instanceof HTMLAnchorElement) || link.pathname !== location.pathname) return;
  const [url, here] = [new URL(link.href), new URLSearchParams(location.search)];
  const isRevision = link.matches(".popup a");
  if (isRevision || url.searchParams.has("pin")) {
    // The server finds where the line has moved to.
    url.searchParams.set("of", here.get("r") || here.get("rev") || "");
    url.searchParams.set("line", lines() || "top");
    if (isRevision && here.has("a")) url.searchParams.set("a", "true");
  } else {
    url.hash = lines();
  }
  link.href = url.href;
}

for (const type of /** @type {const} */ (["click", "auxclick", "contextmenu"])) addEventListener(type, keepLine);

/** @param {string} text */
const action = (text) => all(".place .actions a").find((link) => link.textContent === text);

command("permalink", ["y"], () => action("Permalink")?.click());
command("blame", ["a"], () => action(all(".blame").length ? "Code" : "Blame")?.click());
