// The lines of the file: finding them, choosing them, and linking to them.

import { all, around, one } from "../dom.js";
import { keep, recall } from "../memory.js";

export const view = one("#file-view");
export const code = one(".code", view);
export const { project = "", path = "" } = view.dataset;
export const rev = view.dataset.rev || undefined;

const LINE = ".block > span";

/** @param {number} number */
export function lineAt(number) {
  return document.getElementById(String(number));
}

/** @param {Element | null | undefined} element */
export function numberOf(element) {
  return Number(element?.closest(LINE)?.id ?? 0);
}

/**
 * Those of the lines from one number to another that the page has.
 * @param {number} first
 * @param {number} last
 */
export function linesBetween(first, last) {
  const lines = [];
  for (let line = lineAt(first); line && first <= last; line = lineAt(++first)) lines.push(line);
  return lines;
}

/** @param {Element} element */
export function isInView(element) {
  const [own, frame] = [element.getBoundingClientRect(), view.getBoundingClientRect()];
  return own.height > 0 && own.top >= frame.top && own.bottom <= frame.bottom;
}

/** The number of the first line in view. */
export function topLine() {
  const { left, top } = view.getBoundingClientRect();
  return numberOf(document.elementsFromPoint(left + 4, top + 10).find((it) => it.matches(LINE)));
}

/** The line that the reader is at: the focused or chosen one while it is in view, else the top. */
export function currentLine() {
  const candidates = [document.activeElement?.closest(LINE), code.querySelector(".chosen")];
  return numberOf(candidates.find((line) => line && isInView(line))) || topLine();
}

/**
 * A name's place in the form that questions take. Columns count bytes of UTF-8.
 * @param {Element} name
 */
export function placeOf(name) {
  let before = "";
  for (let node = name.previousSibling; node; node = node.previousSibling) {
    if (!(node instanceof Element && node.matches(".l, .blame"))) before += node.textContent;
  }
  return `${path}:${numberOf(name)}:${new TextEncoder().encode(before).length + 1}`;
}

/** The line from which Shift and a click extend a range. It may be in another part of the file. */
let anchor = /** @type {Record<string, number> | null} */ (recall("sessionStorage", "anchor"))?.[location.pathname] ?? 0;

/** Marks the lines that the URL names, and gives the first. */
export function chooseFromUrl() {
  const fragment = location.hash.slice(1);
  const [, from, to] = /^(\d+)(?:-(\d+))?$/.exec(fragment) ?? [];
  const named = () => numberOf(code.querySelector(`[name="${CSS.escape(fragment)}"]`));
  const ends = from ? [Number(from), Number(to ?? from)] : [fragment ? named() : 0];
  const lines = linesBetween(Math.min(...ends), Math.max(...ends));
  for (const line of all(".chosen", code)) line.classList.remove("chosen");
  for (const line of lines) line.classList.add("chosen");
  anchor = ends[0] || anchor;

  const here = new URL(location.href);
  const isElsewhere = from ? !ends.every(lineAt) : !lines.length && fragment && !document.getElementById(fragment);
  if (isElsewhere && all("#file-parts").length && here.searchParams.get("fi") !== fragment) {
    here.searchParams.set("fi", fragment);
    history.replaceState(null, "");
    location.replace(here);
  }
  return lines.at(0);
}

code.addEventListener("click", (event) => {
  const number = numberOf(around(event, "a.l"));
  if (!number || event.defaultPrevented) return;
  // Following the link would scroll the line away from under the pointer.
  event.preventDefault();
  const from = event.shiftKey && anchor ? anchor : number;
  const range = from === number ? number : `${Math.min(from, number)}-${Math.max(from, number)}`;
  history.replaceState(history.state, "", `#${range}`);
  chooseFromUrl();
  anchor = from;
  keep("sessionStorage", "anchor", { [location.pathname]: anchor });
});
