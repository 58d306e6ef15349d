// Folds scopes, pins those around the reader's place, and follows it in the outline.

import { command } from "../commands.js";
import { all, around, filterRows, make, one, setCurrent } from "../dom.js";
import { code, currentLine, linesBetween, numberOf, view } from "./lines.js";

const scopes = all("[data-end]", code).map((line) => ({
  line,
  first: Number(line.id),
  last: Number(line.dataset.end),
  signature: line.querySelector(".scope-signature")?.textContent,
}));

/** @typedef {(typeof scopes)[number]} Scope */

/** @param {number} number */
const scopesAround = (number) => scopes.filter((it) => it.first <= number && number <= it.last);
/** @param {Scope} scope */
const isFolded = (scope) => scope.line.classList.contains("folded");

/**
 * @param {Scope} scope
 * @param {boolean} folded
 */
function fold(scope, folded) {
  scope.line.classList.toggle("folded", folded);
  for (const line of linesBetween(scope.first + 1, scope.last)) {
    line.hidden = folded;
    line.classList.remove("folded");
    // The block no longer has the height that is assumed for it while it is out of view.
    line.parentElement?.classList.remove("full");
  }
}

/** @param {HTMLElement} element */
export function unfoldAround(element) {
  const number = numberOf(element);
  for (const scope of scopesAround(number)) {
    if (scope.first < number && isFolded(scope)) fold(scope, false);
  }
}

const CHEVRON_WIDTH = 20;

code.addEventListener(
  "click",
  (event) => {
    const number = around(event, "[data-end] > .l");
    if (!number || event.offsetX < number.offsetWidth - CHEVRON_WIDTH) return;
    event.preventDefault();
    for (const scope of scopes) if (scope.first === numberOf(number)) fold(scope, !isFolded(scope));
  },
  true,
);

command("fold", ["z"], () => {
  const scope = scopesAround(currentLine()).at(-1);
  if (!scope) return;
  fold(scope, !isFolded(scope));
  one(".l", scope.line).focus();
});

command("fold-all", ["Z"], () => {
  const folded = scopes.filter(isFolded);
  const changed = folded.length ? folded : scopes.filter((scope) => scope.signature);
  for (const scope of changed) fold(scope, folded.length === 0);
});

const pinned = one("#pinned-scopes");
const entries = all("#file-outline a");
const entryLines = entries.map((entry) => Number(entry.getAttribute("href")?.slice(1)));

export function followPlace() {
  const number = currentLine();
  const links = scopesAround(number).map(({ line, first, signature }) =>
    make("a", { href: `#${first}`, title: signature ?? "" }, line.dataset.scope ?? ""),
  );
  if (links.map((it) => it.textContent).join("") !== pinned.textContent) {
    pinned.replaceChildren(...links);
  }
  const entry = entries[entryLines.findLastIndex((line) => line <= number)];
  if (entry && !entry.ariaCurrent) {
    setCurrent(entry, one("#file-outline"));
    const list = one("#file-outline .scroller");
    const offset = entry.offsetTop - list.scrollTop;
    if (offset < 0 || offset > list.clientHeight - entry.offsetHeight) {
      list.scrollTop = entry.offsetTop - list.clientHeight / 2;
    }
  }
}

view.addEventListener("scroll", followPlace, { passive: true });
code.addEventListener("focusin", followPlace);
for (const field of all("#file-outline .field")) filterRows(field, entries);
