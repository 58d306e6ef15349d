// The file page: its parts, and the switches of its layout.

// The file's own keys take the place of those that every page has, so they come second.
import "../site.js";

import { command } from "../commands.js";
import { all } from "../dom.js";
import { keep, recall } from "../memory.js";
import "./panel.js";
import "./place.js";
import "./revisions.js";

const { classList } = document.documentElement;
/** Below this width the outline lies over the code, as `code.css` has it. */
const narrow = matchMedia("(width < 1000px)");

classList.toggle("numbers-switched", recall("localStorage", "numbers-switched") === true);
command("numbers", ["#"], () => keep("localStorage", "numbers-switched", classList.toggle("numbers-switched")));

// An outline that covers the code is open only until something is chosen, and is never remembered.
const restoreOutline = () =>
  classList.toggle("outline-switched", !narrow.matches && recall("localStorage", "outline-switched") === true);
restoreOutline();
narrow.addEventListener("change", restoreOutline);
command("outline", ["o"], () => {
  const isSwitched = classList.toggle("outline-switched");
  if (!narrow.matches) keep("localStorage", "outline-switched", isSwitched);
});
for (const element of all("#file-outline .scroller, #file-view")) element.addEventListener("click", restoreOutline);
