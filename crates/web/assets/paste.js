// A field holds one line, but a backtrace or a pattern needs its line ends. They are kept beside
// the search box, and sent as long as its text is not edited.

import { one } from "./dom.js";

const box = /** @type {HTMLInputElement} */ (one("#search-box"));
/** @param {string} text */
const onOneLine = (text) => text.replaceAll(/\r?\n/g, " ");

let withLineEnds = box.defaultValue;
if (withLineEnds.includes("\n")) box.value = onOneLine(withLineEnds);

box.addEventListener("paste", (event) => {
  const pasted = event.clipboardData?.getData("text").trim() ?? "";
  if (!pasted.includes("\n")) return;
  event.preventDefault();
  withLineEnds = pasted;
  box.value = onOneLine(pasted);
});

box.form?.addEventListener("formdata", ({ formData }) => {
  if (box.value && box.value === onOneLine(withLineEnds)) formData.set("full", withLineEnds);
});
