// The panel of a symbol's references and relatives. It stays as it is from one file to the next.

import { command } from "../commands.js";
import { all, around, isModified, make, one, setCurrent } from "../dom.js";
import { keep, recall } from "../memory.js";
import { explained, fragment, latestOnly, url } from "../server.js";
import { card, hideCard } from "./card.js";
import { code, placeOf, project, rev, view } from "./lines.js";
import { subject } from "./names.js";

const panel = one("#symbol-panel");
const content = one(".symbol", panel);
const nextSignal = latestOnly();

/**
 * What the panel shows, and of which project and revision it was asked.
 * @typedef {{html: string, top: number, project: string, rev?: string}} Kept
 */

/** The page of the symbol that is being fetched, if any. */
let loading = Promise.resolve();

function save() {
  const top = all(".scroller", content)[0]?.scrollTop ?? 0;
  keep("sessionStorage", "panel", panel.hidden ? null : { html: content.innerHTML, top, project, rev });
}

function restore() {
  /** @type {Kept | null} */
  const kept = recall("sessionStorage", "panel");
  panel.hidden = !kept;
  content.innerHTML = kept?.html ?? "";
  all(".scroller", content)[0]?.scrollTo({ top: kept?.top });
  // A place means nothing in another revision, so the symbol is asked for by its name.
  const tab = all('.tabs [aria-current="true"]', content)[0];
  if (kept?.project === project && kept.rev !== rev && tab instanceof HTMLAnchorElement) {
    const show = new URL(tab.href).searchParams.get("show") ?? undefined;
    const target = one("header h2", content).textContent;
    content.replaceChildren();
    load(url("symbol", { target, show, project, rev }));
  }
}

/** @param {string} href The page of a symbol, of which the server sends the inner part. */
function load(href) {
  const signal = nextSignal();
  hideCard();
  panel.hidden = false;
  panel.ariaBusy = "true";
  loading = fragment(`${href}&fragment=1`, signal)
    .catch((error) => [make("p", { class: "note" }, explained(error))])
    .then((nodes) => {
      if (signal.aborted) return;
      content.replaceChildren(...nodes);
      panel.ariaBusy = "false";
    });
  return loading;
}

/**
 * Goes some rows on or back, also over the ends of the list's pages.
 * @param {number} steps
 */
async function stepThrough(steps) {
  const rows = panel.hidden ? [] : all("[data-row]", content);
  let wanted = rows.findIndex((it) => it.ariaCurrent) + steps;
  let row = rows[wanted];
  const page = all(`a[rel="${steps > 0 ? "next" : "prev"}"]`, content)[0]?.getAttribute("href");
  if (!row && page && rows.length) {
    await load(page);
    wanted -= steps > 0 ? rows.length : 0;
    row = /** @type {HTMLElement} */ (all("[data-row]", content).at(wanted));
  }
  if (!row) {
    one("[role=status]", panel).textContent = rows.length ? `This is the ${steps > 0 ? "last" : "first"} place.` : "";
    rows.at(steps > 0 ? -1 : 0)?.scrollIntoView({ block: "nearest" });
    return;
  }
  row.scrollIntoView({ block: "nearest" });
  row.click();
}

/** Presses wait for the list that is being fetched, and for each other. */
let stepping = Promise.resolve();

/** @param {number} steps */
function step(steps) {
  stepping = stepping.then(() => loading).then(() => stepThrough(steps));
}

/** @param {string} show */
function ask(show) {
  if (subject) load(url("symbol", { target: placeOf(subject), show, project, rev }));
}

command("references", ["r"], () => ask("references"));
command("callers", ["c"], () => ask("callers"));
command("expansion", ["x"], () => ask("expansion"));
command("definition", ["d"], () => {
  if (subject?.matches(".d, .g, .u")) ask("definitions");
  else subject?.click();
});

command("places", ["]", "["], (key) => step(key === "]" ? 1 : -1));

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
  one("[role=status]", panel).textContent = "";
  const row = around(event, "[data-row]");
  if (row) setCurrent(row, one(".scroller", content));
  const href = around(event, "a[data-panel]")?.getAttribute("href");
  if (!href) return;
  event.preventDefault();
  load(href);
});

restore();
const { dataset } = document.documentElement;
if (Number(dataset.earlySteps)) step(Number(dataset.earlySteps));
dataset.earlySteps = "taken";
addEventListener("pagehide", save);
addEventListener("pageshow", (event) => event.persisted && restore());
