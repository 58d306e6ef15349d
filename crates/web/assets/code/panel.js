// The panel of a symbol's references and relatives. It stays as it is from one file to the next.

import { command } from "../commands.js";
import { all, around, isModified, make, one, setCurrent } from "../dom.js";
import { keep, recall } from "../memory.js";
import { latestOnly, url } from "../server.js";
import { card, hideCard } from "./card.js";
import { code, placeOf, project, rev, view } from "./lines.js";
import { subject } from "./names.js";

const panel = one("#symbol-panel");
const content = one(".symbol", panel);
const nextSignal = latestOnly();

/** @typedef {{html: string, top: number}} Kept */

function save() {
  const top = all(".scroller", content)[0]?.scrollTop ?? 0;
  keep("sessionStorage", "panel", panel.hidden ? null : { html: content.innerHTML, top });
}

function restore() {
  /** @type {Kept | null} */
  const kept = recall("sessionStorage", "panel");
  panel.hidden = !kept;
  content.innerHTML = kept?.html ?? "";
  all(".scroller", content)[0]?.scrollTo({ top: kept?.top });
}

/** @param {string} href The page of a symbol, of which the server sends the inner part. */
async function load(href) {
  const signal = nextSignal();
  hideCard();
  panel.hidden = false;
  panel.ariaBusy = "true";
  try {
    const response = await fetch(`${href}&fragment=1`, { signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    content.replaceChildren(...(response.ok ? page.body.childNodes : all(".empty", page)));
  } catch (error) {
    if (signal.aborted) return;
    content.replaceChildren(make("p", { class: "note" }, `The server did not answer: ${error}`));
  }
  panel.ariaBusy = "false";
}

/** @param {string} show */
function ask(show) {
  if (subject) load(url("symbol", { target: placeOf(subject), show, project, rev }));
}

command("references", ["r"], () => ask("references"));
command("callers", ["c"], () => ask("callers"));
command("definition", ["d"], () => {
  if (subject?.matches(".d, .g, .u")) ask("definitions");
  else subject?.click();
});

command("places", ["]", "["], (key) => {
  const rows = panel.hidden ? [] : all("[data-row]", content);
  const row = rows[rows.findIndex((it) => it.ariaCurrent) + (key === "]" ? 1 : -1)];
  row?.scrollIntoView({ block: "nearest" });
  row?.click();
});

command("dismiss", [], (key) => {
  const hadCard = !card.hidden;
  hideCard();
  if (hadCard && key) return;
  nextSignal();
  if (panel.contains(document.activeElement)) view.focus();
  panel.hidden = true;
});

code.addEventListener("click", (event) => {
  const href = around(event, "a.d")?.getAttribute("href");
  if (!href || isModified(event)) return;
  event.preventDefault();
  load(href);
});

content.addEventListener("click", (event) => {
  if (isModified(event)) return;
  const row = around(event, "[data-row]");
  if (row) setCurrent(row, one(".scroller", content));
  const href = around(event, "a[data-panel]")?.getAttribute("href");
  if (!href) return;
  event.preventDefault();
  load(href);
});

restore();
addEventListener("pagehide", save);
addEventListener("pageshow", (event) => event.persisted && restore());
