// What every page does: keys, menus, the theme, and keeping the reader's place.

import { command } from "./commands.js";
import { all, one } from "./dom.js";
import "./finder.js";
import "./impact.js";
import { keepInHistory, onNewPlace, setCookie } from "./memory.js";
import "./paste.js";

const searchBox = /** @type {HTMLInputElement} */ (one("#search-box"));
const scroller = all("#file-view, main.scroller, main .scroller:not(nav *)")[0] ?? one("main");

// A file's page keeps its place by line, since folding moves every pixel.
if (scroller.id !== "file-view") {
  const focusedRow = () => all("[data-row]").findIndex((row) => row === document.activeElement);
  onNewPlace(scroller, () => keepInHistory("place", { top: scroller.scrollTop, row: focusedRow() }));
  const restore = () => {
    /** @type {{top: number, row: number} | undefined} */
    const place = history.state?.place;
    if (!place) return;
    all("[data-row]")[place.row]?.focus({ preventScroll: true });
    requestAnimationFrame(() => scroller.scrollTo({ top: place.top }));
  };
  for (const type of ["pageshow", "popstate"]) addEventListener(type, restore);
}

// Two versions on different pages of a log can be compared, since the choice travels with the link.
addEventListener("click", () => {
  for (const link of /** @type {HTMLAnchorElement[]} */ (all("#revisions ~ .turn a"))) {
    const url = new URL(link.href);
    for (const box of /** @type {HTMLInputElement[]} */ (all('[form="compare-form"]:checked'))) {
      url.searchParams.set(box.name === "r1" ? "old" : "new", box.value);
    }
    link.href = url.href;
  }
});

document.querySelector(".graph .root")?.scrollIntoView({ block: "center", inline: "center" });
// The arrow and page keys scroll what has the focus.
if (document.activeElement === document.body) {
  (searchBox.closest(".home") ? searchBox : scroller).focus({ preventScroll: true });
}

command("search", ["/"], () => {
  searchBox.focus();
  searchBox.select();
});
command("help", ["?"], () => /** @type {HTMLDialogElement} */ (one("#key-help")).showModal());
command("up", ["u"], () => all(".crumbs a").at(-2)?.click());

command("rows", ["j", "k"], (key) => {
  const rows = all("[data-row]");
  const at = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(0, at + (key === "j" ? 1 : -1))]?.focus();
});

command("theme", [], () => {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const opposite = system === "dark" ? "light" : "dark";
  dataset.theme = dataset.theme === opposite ? "system" : opposite;
  // The server reads it, so that no page starts in the wrong colours.
  setCookie("symtrail-theme", dataset.theme);
});

/** @param {EventTarget[]} spared */
function closeMenus(spared) {
  for (const menu of all(".menu[open]")) if (!spared.includes(menu)) menu.removeAttribute("open");
}

command("dismiss", ["Escape"], () => closeMenus([]));
addEventListener("click", (event) => {
  closeMenus(event.composedPath());
  if (event.target instanceof HTMLDialogElement && event.target.id === "go-to") event.target.close();
});
