// The file page: arriving at a line, and the switches of its layout.

// The file's own keys take the place of those that every page has, so they come second.
import "../site.js";

import { command } from "../commands.js";
import { all, around } from "../dom.js";
import { keep, recall } from "../memory.js";
import { chooseFromUrl, isInView, view } from "./lines.js";
import { NAME } from "./names.js";
import "./panel.js";
import "./revisions.js";
import { followPlace, unfoldAround } from "./scopes.js";

/**
 * A class of the page that a key turns on and off, and that the browser remembers.
 * @param {string} name
 * @param {string} key
 */
function layoutSwitch(name, key) {
  const { classList } = document.documentElement;
  const switched = `${name}-switched`;
  classList.toggle(switched, recall("localStorage", switched) === true);
  command(name, [key], () => keep("localStorage", switched, classList.toggle(switched)));
}

layoutSwitch("outline", "o");
layoutSwitch("numbers", "#");

// The name that a link is about gets the focus at the other end, and again after going back.
addEventListener(
  "click",
  (event) => {
    const link = around(event, "a");
    if (!link) return;
    keep("sessionStorage", "followed", (link.querySelector("b") ?? link).textContent);
    const line = link.matches(NAME) ? link.parentElement : null;
    if (line) history.replaceState({ ...history.state, left: [line.id, link.textContent] }, "");
  },
  true,
);

function arrive() {
  const chosen = chooseFromUrl();
  if (chosen) unfoldAround(chosen);
  if (history.state?.top === undefined) chosen?.scrollIntoView();
  const [id, name] = history.state?.left ?? [chosen?.id, recall("sessionStorage", "followed")];
  // By then the place that the reader came back to has been restored.
  requestAnimationFrame(() => {
    const line = document.getElementById(id);
    const names = line && isInView(line) ? all(NAME, line) : [];
    const found = names.find((it) => it.textContent === name) ?? names.find((it) => it.matches(".d"));
    (found ?? view).focus({ preventScroll: true });
    followPlace();
  });
}

addEventListener("hashchange", arrive);
addEventListener("pageshow", arrive);
