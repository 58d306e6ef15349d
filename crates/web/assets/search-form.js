// Completion in the search boxes, and the project picker.

import { all, around, filterRows, make, one } from "./dom.js";
import { setCookie } from "./memory.js";
import { complete, offerOptions } from "./options.js";
import { ask } from "./server.js";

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

/**
 * Adds the projects that fit the filter to a picker that lists only some.
 * @param {HTMLElement} picker
 * @param {HTMLElement[]} labels Its rows, to which the new ones are added.
 */
function findMoreProjects(picker, labels) {
  const field = /** @type {HTMLInputElement} */ (one(".field", picker));
  /** @type {Promise<{project: string}[]> | undefined} */
  let projects;
  field.addEventListener("input", async () => {
    projects ??= ask("projects", { projects: [] }, new AbortController().signal);
    const known = await projects.catch(() => void (projects = undefined));
    const wanted = field.value.trim().toLowerCase();
    const found = (known ?? []).filter((it) => it.project.toLowerCase().includes(wanted)).slice(0, 50);
    const listed = new Set(all("[name=project]", picker).map((box) => box.getAttribute("value")));
    for (const { project } of found.filter((it) => !listed.has(it.project))) {
      const box = make("input", { type: "checkbox", name: "project", value: project });
      labels.push(one(".popup", picker).appendChild(make("label", {}, box, project)));
    }
  });
}

for (const picker of all(".picker", form)) {
  // A file's page ticks its own project. Only what the reader has chosen is kept for later.
  let isChosen = false;
  form.addEventListener("submit", () => {
    if (isChosen) setCookie("OpenGrokProject", chosenScope().projects.join(","));
  });
  const labels = all("label", picker);
  const isPartial = picker.hasAttribute("data-partial");
  filterRows(one(".field", picker), labels);
  if (isPartial) findMoreProjects(picker, labels);
  picker.addEventListener("click", (event) => {
    const action = around(event, "button")?.getAttribute("value");
    const members = around(event, "button")?.dataset.projects?.split("/") ?? [];
    for (const label of action ? labels.filter((it) => !it.hidden) : []) {
      const box = /** @type {HTMLInputElement} */ (one("input", label));
      box.checked = action === "invert" ? !box.checked : action === "all" || members.includes(box.value);
    }
    isChosen ||= Boolean(action || around(event, "label"));
    const [{ projects }, groups] = [chosenScope(), new FormData(form).getAll("group")];
    const chosen = [...projects, ...groups];
    const isAll = chosen.length === 0 || (!isPartial && projects.length === labels.length);
    const some = chosen.length === 1 ? String(chosen[0]) : `${chosen.length} ${groups.length ? "chosen" : "projects"}`;
    one("summary", picker).textContent = isAll ? "All projects" : some;
  });
}
