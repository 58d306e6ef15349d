// What keys and `data-command` buttons do.

import { around } from "./dom.js";

/** @typedef {(key: string) => void} Action */

/** @type {Map<string, Action[]>} */
const byName = new Map();
/** @type {Map<string, string>} */
const byKey = new Map();

/**
 * Several actions may share a name. A key belongs to the name that took it last.
 * @param {string} name
 * @param {string[]} keys
 * @param {Action} action
 */
export function command(name, keys, action) {
  byName.set(name, [...(byName.get(name) ?? []), action]);
  for (const key of keys) byKey.set(key, name);
}

/**
 * @param {string} name
 * @param {string} key
 */
export function run(name, key = "") {
  for (const action of byName.get(name) ?? []) action(key);
}

addEventListener("keydown", (event) => {
  const name = byKey.get(event.key);
  // Some keyboards need AltGr, which counts as Ctrl and Alt, for keys such as `@` and `[`.
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (!name || isShortcut || event.defaultPrevented || around(event, "dialog")) return;
  const field = around(event, "input:not([type=checkbox]), select, textarea");
  if (field && event.key === "Escape") field.blur();
  if (field) return;
  event.preventDefault();
  run(name, event.key);
});

addEventListener("click", (event) => {
  const name = around(event, "[data-command]")?.dataset.command;
  if (name) run(name);
});
