// The reader's place in a file: kept in the history, and found again when a page is shown.

import { all, around, isModified } from "../dom.js";
import { keep, keepInHistory, onNewPlace, recall } from "../memory.js";
import { chooseFromUrl, isInView, lineAt, numberOf, topLine, view } from "./lines.js";
import { NAME } from "./names.js";
import { followPlace, unfoldAround } from "./scopes.js";

/**
 * A line in view, and how far below the top of the view it starts.
 * @typedef {{line: number, offset: number}} Place
 */

/** @param {Element} line */
const offsetOf = (line) => line.getBoundingClientRect().top - view.getBoundingClientRect().top;

/** @param {Event} [event] A click in the code names the line that matters most. */
function save(event) {
  const clicked = lineAt(numberOf(event && around(event, NAME)));
  const line = clicked && isInView(clicked) ? clicked : lineAt(topLine());
  if (line) keepInHistory("place", { line: Number(line.id), offset: offsetOf(line) });
}

/** @param {Place} place */
function restore({ line: number, offset }) {
  const line = lineAt(number);
  if (!line) return;
  unfoldAround(line);
  const scroll = () => view.scrollBy({ top: offsetOf(line) - offset });
  scroll();
  // The blocks that have come into view are laid out now, and the browser has gone to the anchor.
  requestAnimationFrame(scroll);
}

function arrive() {
  const chosen = chooseFromUrl();
  /** @type {Place | undefined} */
  const place = history.state?.place;
  if (place) {
    restore(place);
  } else if (chosen) {
    unfoldAround(chosen);
    chosen.scrollIntoView();
  }
  const [id, name] = history.state?.left ?? [chosen?.id, recall("sessionStorage", "followed")];
  requestAnimationFrame(() => {
    const line = document.getElementById(id);
    const names = line && isInView(line) ? all(NAME, line) : [];
    const found = names.find((it) => it.textContent === name) ?? names.find((it) => it.matches(".d"));
    (found ?? view).focus({ preventScroll: true });
    followPlace();
  });
}

onNewPlace(view, save);

// The name that a link is about gets the focus at the other end, and again after going back.
addEventListener(
  "click",
  (event) => {
    const link = around(event, "a");
    if (!link) return;
    keep("sessionStorage", "followed", (link.querySelector("b") ?? link).textContent);
    const line = link.matches(NAME) ? link.parentElement : null;
    if (line) keepInHistory("left", [line.id, link.textContent]);
  },
  true,
);

// A browser makes no new entry for a link to the address that it is at, so it would seem dead.
addEventListener("click", (event) => {
  const link = around(event, "a");
  const isHere = link instanceof HTMLAnchorElement && link.hash && link.href === location.href;
  if (!isHere || event.defaultPrevented || isModified(event)) return;
  event.preventDefault();
  history.pushState(null, "");
  arrive();
});

for (const type of ["popstate", "pageshow"]) addEventListener(type, arrive);
