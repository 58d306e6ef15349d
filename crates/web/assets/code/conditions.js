// What must be set for a file or a definition to be built, in one line that links to the details.

import { make, one } from "../dom.js";
import { ask } from "../server.js";
import { path, project, rev } from "./lines.js";

/**
 * Returns a link, or nothing if the target is built in every configuration.
 * @param {string} holder The project of the target.
 * @param {string | undefined} revision
 * @param {string} target
 * @param {AbortSignal} signal
 */
export async function conditionsOf(holder, revision, target, signal) {
  /** @type {{ system: string, condition: string, alternative?: number }[]} */
  const all = await ask("conditions", { projects: [holder], rev: revision, target }, signal);
  const shown = all.filter((it) => it.condition && it.system !== "kconfig" && (it.alternative ?? 1) === 1);
  if (shown.length === 0) return "";
  const texts = new Set(shown.map((it) => it.condition.replace(/^\$\((\w+)\)$/, "$1")));
  const others = all.some((it) => it.alternative) ? ", or in other ways" : "";
  const url = new URL(/** @type {HTMLAnchorElement} */ (one("a[data-trail]")).href);
  url.pathname = url.pathname.replace(/trail$/, "symbol");
  const parameters = { target, project: holder, show: "conditions", ...(revision && { rev: revision }) };
  url.search = new URLSearchParams(parameters).toString();
  return make("a", { href: url.href }, `Built if ${[...texts].join(", ")}${others}`);
}

if (/\.(c|cc|cpp|cxx|S)$/.test(path)) {
  // The page is whole without this line, so a failure shows only on the page of the conditions.
  conditionsOf(project, rev, path, new AbortController().signal).then(
    (link) => link && one(".facts").append(" · ", link),
    () => {},
  );
}
