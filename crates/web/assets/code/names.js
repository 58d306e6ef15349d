// The name that the reader points at or has moved to, its other occurrences, and highlights.

import { command } from "../commands.js";
import { all, around, one } from "../dom.js";
import { code, currentLine, isInView, lineAt, numberOf } from "./lines.js";
import { unfoldAround } from "./scopes.js";

export const NAME = "a[data-s]";
const COLOURS = ["2", "3", "4", "5", "6", "7"];

/**
 * What keys and the card's buttons act on.
 * @type {HTMLElement | null}
 */
export let subject = null;
/** @type {HTMLElement[]} */
let occurrences = [];

/** @param {HTMLElement | null} name */
export function setSubject(name) {
  if (name?.dataset.s !== subject?.dataset.s) {
    for (const other of occurrences) other.classList.remove("same");
    occurrences = name ? all(`a[data-s="${name.dataset.s}"]`, code) : [];
    for (const other of occurrences) other.classList.add("same");
  }
  subject = name;
}

/** @param {HTMLElement | null | undefined} link */
function moveTo(link) {
  if (!link) return;
  unfoldAround(link);
  link.focus({ preventScroll: true });
  link.scrollIntoView({ block: "nearest", inline: "nearest" });
}

code.addEventListener("focusin", (event) => setSubject(around(event, NAME)));

/**
 * The nearest line in one direction that is not folded away.
 * @param {number} number
 * @param {number} step
 */
function neighbour(number, step) {
  let line;
  do line = lineAt((number += step));
  while (line?.hidden);
  return line;
}

command("lines", ["j", "k"], (key) => {
  const focused = document.activeElement;
  const isInCode = focused && numberOf(focused) && isInView(focused);
  const line = isInCode ? neighbour(currentLine(), key === "j" ? 1 : -1) : lineAt(currentLine());
  if (line) moveTo(all(NAME, line)[0] ?? one(".l", line));
});

command("names", ["h", "l"], (key) => {
  const step = key === "l" ? 1 : -1;
  for (let line = lineAt(currentLine()); line; line = neighbour(numberOf(line), step)) {
    const names = step > 0 ? all(NAME, line) : all(NAME, line).reverse();
    const next = names[names.findIndex((name) => name === document.activeElement) + 1];
    if (next) return moveTo(next);
  }
});

command("occurrences", ["n", "b"], (key) => {
  const next = occurrences.findIndex((name) => name === subject) + (key === "n" ? 1 : -1);
  moveTo(occurrences.at(next % occurrences.length));
});

command("mark", ["m", ...COLOURS], (key) => {
  const free = COLOURS.find((colour) => !code.querySelector(`[data-mark="${colour}"]`));
  const present = subject?.dataset.mark;
  const colour = COLOURS.includes(key) ? key : (present ?? free ?? COLOURS[0]);
  for (const name of occurrences) {
    if (colour === present) delete name.dataset.mark;
    else name.dataset.mark = colour;
  }
});

command("clear-marks", ["8"], () => {
  for (const name of all("[data-mark]", code)) delete name.dataset.mark;
});
