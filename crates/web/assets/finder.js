// The dialog that goes to a file, a symbol or a line.

import { command } from "./commands.js";
import { all, around, one } from "./dom.js";
import { complete, offerOptions } from "./options.js";
import { chosenScope } from "./search-form.js";
import { fragment } from "./server.js";

const MAX_OPTIONS = 40;
const dialog = /** @type {HTMLDialogElement} */ (one("#go-to"));
const field = /** @type {HTMLInputElement} */ (one("input", dialog));

/**
 * The outline's entries that have the letters of a text in order, the closest first.
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {Promise<import("./options.js").Option[]>}
 */
async function inThisFile(text, signal) {
  const wanted = text.toLowerCase();
  let links = all("#file-outline a");
  // The page has the outline of one part only, so the server looks through the whole file.
  if (all("#file-parts").length) {
    const url = new URL(location.href);
    url.searchParams.set("outline", `@${text}`);
    links = (await fragment(url.href, signal)).filter((node) => node instanceof HTMLAnchorElement);
  }
  const ranked = links.flatMap((link) => {
    const name = link.textContent.toLowerCase();
    let end = 0;
    const fits = [...wanted].every((letter) => (end = name.indexOf(letter, end) + 1) > 0);
    const rank = wanted && !name.endsWith(wanted) ? (name.includes(wanted) ? 1 : 2) : 0;
    return fits ? [{ link, rank }] : [];
  });
  ranked.sort((a, b) => a.rank - b.rank);
  return ranked.slice(0, MAX_OPTIONS).map(({ link }) => {
    const href = link.getAttribute("href") ?? "";
    return { text: link.textContent, kind: one("i", link).dataset.kind, detail: href.slice(1), href };
  });
}

offerOptions(
  field,
  async (signal) => {
    const typed = field.value.trim();
    if (typed.startsWith("@") && document.querySelector("#file-view")) {
      return inThisFile(typed.slice(1), signal);
    }
    const [, text = "", line] = /^@?(.*?)(?::(\d*))?(?::\d+)?$/.exec(typed) ?? [];
    if (!text) return line ? [{ text: `Line ${line}`, href: `#${line}` }] : [];
    const among = typed.startsWith("@") ? "symbols" : line ? "paths" : "all";
    const found = await complete(text, { ...chosenScope(), among, each_symbol: true, limit: MAX_OPTIONS }, signal);
    return line ? found.map((option) => ({ ...option, href: `${option.href}#${line}` })) : found;
  },
  null,
);

dialog.addEventListener("click", (event) => around(event, "a") && dialog.close());

command("finder", ["t", "@", ":"], (key) => {
  field.value = key === "t" ? "" : key;
  field.dispatchEvent(new Event("input"));
  dialog.showModal();
});
