// Completion in the search boxes, and the project picker.

import { all, around, filterRows, one } from "./dom.js";
import { setCookie } from "./memory.js";
import { complete, offerOptions } from "./options.js";

const form = /** @type {HTMLFormElement} */ (one("form.search"));

/** @returns {import("./server.js").Scope} */
export function chosenScope() {
  const data = new FormData(form);
  return { projects: data.getAll("project").map(String), rev: data.get("rev")?.toString() };
}

/** @type {Record<string, string>} */
const AMONG = { full: "all", defs: "symbols", refs: "symbols", path: "paths" };

for (const [name, own] of Object.entries(AMONG)) {
  const field = /** @type {HTMLInputElement} */ (one(`[name=${name}]`, form));
  const typed = () => {
    const before = field.value.slice(0, field.selectionStart ?? undefined);
    const [, prefix, word = ""] = /(?:\b(defs|refs|path):)?((?:[\w./]|\b::|\b-)*)$/.exec(before) ?? [];
    return { among: AMONG[prefix] ?? own, word, end: before.length };
  };
  offerOptions(
    field,
    async (signal) => {
      const { among, word } = typed();
      if (word.length < 2 || new FormData(form).has("mode")) return [];
      // Within a longer query, a choice completes the word. Alone, it leads to what it names.
      const isAlone = name === "full" && word === field.value.trim();
      const found = await complete(word, { ...chosenScope(), among, limit: 10 }, signal);
      return isAlone ? found : found.map((option) => ({ ...option, href: undefined }));
    },
    (text) => {
      const { word, end } = typed();
      field.setRangeText(text, end - word.length, end, "end");
    },
  );
}

// What makes no difference would only lengthen a URL that people pass on.
form.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
  const boxes = ["full", "defs", "refs", "path", "hist"].map((name) => formData.get(name) ?? "");
  if (!/\W/.test(boxes.join(""))) formData.delete("precedence");
});

for (const picker of all(".picker", form)) {
  // A file's page ticks its own project. Only what the reader has chosen is kept for later.
  let isChosen = false;
  form.addEventListener("submit", () => {
    if (isChosen) setCookie("OpenGrokProject", chosenScope().projects.join(","));
  });
  const labels = all("label", picker);
  filterRows(one(".field", picker), labels);
  picker.addEventListener("click", (event) => {
    const action = around(event, "button")?.getAttribute("value");
    const members = around(event, "button")?.dataset.projects?.split("/") ?? [];
    for (const label of action ? labels.filter((it) => !it.hidden) : []) {
      const box = /** @type {HTMLInputElement} */ (one("input", label));
      box.checked = action === "invert" ? !box.checked : action === "all" || members.includes(box.value);
    }
    isChosen ||= Boolean(action || around(event, "label"));
    const { projects } = chosenScope();
    const isAll = projects.length === 0 || projects.length === labels.length;
    const some = projects.length === 1 ? projects[0] : `${projects.length} projects`;
    one("summary", picker).textContent = isAll ? "All projects" : some;
  });
}
