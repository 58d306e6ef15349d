// The card that shows a name's signature and doc comment.

import { command } from "../commands.js";
import { all, around, make, one } from "../dom.js";
import { ask, explained, latestOnly } from "../server.js";
import { conditionsOf } from "./conditions.js";
import { code, placeOf, project, rev, view } from "./lines.js";
import { NAME, setSubject, subject } from "./names.js";

/**
 * @typedef {object} Description
 * @property {string} project
 * @property {string} [rev]
 * @property {string} language
 * @property {string} [type]
 * @property {string} path
 * @property {number} line
 * @property {string} [kind]
 * @property {string} [symbol]
 * @property {string} signature
 * @property {string | null} documentation
 * @property {boolean} [has_trail]
 */

const [SHOW_AFTER, HIDE_AFTER, MARGIN] = [350, 200, 8];
export const card = one("#hover-card");
const nextSignal = latestOnly();
let timer = 0;

export function hideCard() {
  clearTimeout(timer);
  nextSignal();
  card.hidden = true;
}

/**
 * @param {HTMLElement} name
 * @param {Description | undefined} found
 * @param {string} otherwise
 */
function fill(name, found, otherwise) {
  const isGuess = found && name.matches(".g, .u");
  const file = found?.path.slice(found.path.lastIndexOf("/") + 1);
  one(".summary", card).replaceChildren(
    found?.kind ? make("span", { class: "tag" }, found.kind) : "",
    make("strong", {}, found?.symbol ?? name.textContent),
    make("span", { class: "dim" }, found ? `${file}:${found.line}` : otherwise),
    isGuess ? make("span", { class: "tag guess" }, "best guess") : "",
  );
  one("pre", card).textContent = found?.signature ?? "";
  one(".type", card).textContent = found?.type ? `Type: ${found.type}` : "";
  one(".conditions", card).replaceChildren();
  one('[data-command="expansion"]', card).hidden = found?.kind !== "macro";
  one(".documentation", card).textContent = found?.documentation ?? "";
  const trail = /** @type {HTMLAnchorElement} */ (one("a[data-trail]", card));
  trail.hidden = !found?.has_trail;
  setParameter(trail, "target", placeOf(name));
  for (const link of /** @type {HTMLAnchorElement[]} */ (all("a[data-parameter]", card))) {
    const value = "takesPlace" in link.dataset ? placeOf(name) : name.textContent;
    setParameter(link, link.dataset.parameter ?? "", value);
  }
}

/**
 * @param {HTMLAnchorElement} link
 * @param {string} name
 * @param {string} value
 */
function setParameter(link, name, value) {
  const url = new URL(link.href);
  url.searchParams.set(name, value);
  link.href = url.href;
}

/** @param {HTMLElement} name */
async function show(name) {
  const signal = nextSignal();
  try {
    const question = { projects: [project], rev, target: placeOf(name), limit: 1 };
    /** @type {Description[]} */
    const [found] = await ask("describe", question, signal);
    fill(name, found, "No definition is indexed.");
    if (found && ["c", "cxx"].includes(found.language)) {
      const place = `${found.path}:${found.line}`;
      one(".conditions", card).append(await conditionsOf(found.project, found.rev, place, signal));
    }
  } catch (error) {
    if (signal.aborted) return;
    fill(name, undefined, explained(error));
  }
  card.hidden = false;
  const { left, top, bottom } = name.getBoundingClientRect();
  const fitsBelow = bottom + card.offsetHeight + MARGIN < innerHeight;
  card.style.top = `${fitsBelow ? bottom + 4 : Math.max(0, top - card.offsetHeight - 4)}px`;
  card.style.left = `${Math.max(MARGIN, Math.min(left, innerWidth - card.offsetWidth - MARGIN))}px`;
}

/** @type {HTMLElement | null} */
let pointedAt = null;

// Not `pointerover`, which also fires when keys scroll the code under a pointer at rest.
code.addEventListener("pointermove", (event) => {
  const name = around(event, NAME);
  if (name === pointedAt || event.buttons) return;
  pointedAt = name;
  clearTimeout(timer);
  // On its way to an open card the pointer may cross other names, which must not take its place.
  if (name && card.hidden) setSubject(name);
  if (!name && card.hidden) return hideCard();
  timer = setTimeout(
    () => {
      hideCard();
      if (!name) return;
      setSubject(name);
      show(name);
    },
    name ? SHOW_AFTER : HIDE_AFTER,
  );
});

for (const element of [code, card]) {
  element.addEventListener("pointerleave", () => {
    pointedAt = null;
    clearTimeout(timer);
    timer = setTimeout(hideCard, HIDE_AFTER);
  });
}
card.addEventListener("pointerenter", () => clearTimeout(timer));
view.addEventListener("scroll", hideCard, { passive: true });
code.addEventListener("focusin", () => card.hidden || hideCard());
addEventListener("pagehide", hideCard);

command("card", ["1"], () => subject && show(subject));
