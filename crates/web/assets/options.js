// A list of choices below a field, which follows what is typed.

import { make } from "./dom.js";
import { ask, explained, fileUrl, latestOnly } from "./server.js";

/**
 * @typedef {object} Option
 * @property {string} text What Tab or a choice without a link puts in the field.
 * @property {string} [label] Shown in the place of the text.
 * @property {string} [kind]
 * @property {string} [detail]
 * @property {string} [href]
 *
 * @typedef {object} Completion
 * @property {string} text
 * @property {string} among
 * @property {string | null} kind
 * @property {string | null} symbol
 * @property {string} project
 * @property {import("./server.js").Location | null} location
 */

/** The classes that colour kinds, as the server gives them in code. */
const KINDS = {
  f: ["function", "method"],
  m: ["macro", "config"],
  e: ["enumerator", "constant"],
  p: ["field", "property"],
  t: ["class", "struct", "union", "enum", "typedef", "interface", "concept", "record", "multiclass"],
};

/**
 * Symbols and files that fit a text, as links.
 * @param {string} text
 * @param {import("./server.js").Scope & {among: string, each_symbol?: boolean, limit: number}} question
 * @param {AbortSignal} signal
 * @returns {Promise<Option[]>}
 */
export async function complete(text, question, signal) {
  /** @type {Completion[]} */
  const found = await ask("complete", { ...question, text }, signal);
  return found.map(({ text, among, kind, symbol, project, location }) => {
    if (among === "paths") {
      const path = location?.path ?? text;
      const name = path.slice(path.lastIndexOf("/") + 1);
      const detail = `${project}/${path.slice(0, -name.length)}`;
      return { text, label: name, detail, href: fileUrl(project, path, question.rev) };
    }
    if (!location) return { text };
    const href = `${fileUrl(project, location.path, question.rev)}#${location.line}`;
    return { text, label: symbol ?? text, kind: kind ?? "symbol", detail: location.path, href };
  });
}

/** @param {Option} option */
function row({ text, label, kind, detail, href }) {
  const colour = Object.entries(KINDS).find(([, kinds]) => kinds.includes(kind ?? ""))?.[0];
  const icon = kind ? { class: `kind ${colour ?? "v"}`, "data-kind": kind } : { class: "entry" };
  return make(
    "a",
    { role: "option", tabindex: "-1", ...(href ? { href } : {}) },
    kind || href ? make("i", /** @type {Record<string, string>} */ (icon)) : "",
    make("span", {}, label ?? text),
    make("span", { class: "dim" }, detail ?? ""),
  );
}

let lists = 0;

/**
 * @param {HTMLInputElement} field
 * @param {(signal: AbortSignal) => Promise<Option[]>} find
 * @param {((text: string) => void) | null} insert Without it, only a choice makes sense: the first
 *   option is selected, and the list stays open.
 */
export function offerOptions(field, find, insert) {
  const id = `options-${lists++}`;
  const list = make("div", { id, class: "options", role: "listbox", "aria-label": "Suggestions" });
  const nextSignal = latestOnly();
  /** @type {Option[]} */
  let options = [];
  let selected = -1;
  let pending = Promise.resolve();
  field.after(list);
  field.role = "combobox";
  field.setAttribute("aria-controls", id);

  /** @param {number} index */
  function select(index) {
    list.children[selected]?.removeAttribute("aria-selected");
    selected = index;
    const chosen = list.children[index];
    chosen?.setAttribute("aria-selected", "true");
    chosen?.scrollIntoView({ block: "nearest" });
    field.setAttribute("aria-activedescendant", chosen?.id ?? "");
  }

  /** @param {Option[]} found */
  function show(found, otherwise = "") {
    options = found;
    list.replaceChildren(...found.map(row));
    for (const [index, child] of [...list.children].entries()) child.id = `${id}-${index}`;
    list.dataset.otherwise = insert ? "" : otherwise;
    field.ariaExpanded = String(found.length > 0);
    select(insert ? -1 : 0);
  }

  function close() {
    nextSignal();
    show([]);
  }

  async function update() {
    const signal = nextSignal();
    try {
      const found = await find(signal);
      if (!signal.aborted) show(found, field.value ? "Nothing has such a name." : "");
    } catch (error) {
      if (!signal.aborted) show([], explained(error));
    }
  }

  const follow = () => /** @type {HTMLElement | undefined} */ (list.children[selected])?.click();

  field.addEventListener("input", () => (pending = update()));
  field.addEventListener("blur", () => insert && close());
  field.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && options.length) {
      select((Math.max(selected, step < 0 ? 0 : -1) + step + options.length) % options.length);
    } else if (event.key === "Enter" && !insert) {
      // A fast typist presses Enter before the last answer has come.
      pending.then(follow);
    } else if (event.key === "Enter" && options[selected]) {
      follow();
    } else if (insert && event.key === "Tab" && options[selected]) {
      insert(options[selected].text);
      close();
    } else if (insert && event.key === "Escape" && options.length) {
      close();
    } else return;
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", (event) => {
    const index = [...list.children].findIndex((it) => event.composedPath().includes(it));
    if (!insert || !options[index] || options[index].href) return;
    insert(options[index].text);
    close();
  });
  show([]);
}
