// The site's URLs, and questions to the native API.

/**
 * @typedef {{projects: string[], rev?: string}} Scope
 * @typedef {{path: string, line: number}} Location
 */

export const base = document.documentElement.dataset.base ?? "";

/**
 * The items of a question's answer.
 * @template Item
 * @param {string} name
 * @param {Scope & Record<string, unknown>} question
 * @param {AbortSignal} signal
 * @returns {Promise<Item[]>}
 */
export async function ask(name, question, signal) {
  const headers = { "content-type": "application/json" };
  const body = JSON.stringify(question);
  const response = await fetch(`${base}/api/v2/${name}`, { method: "POST", headers, body, signal });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message ?? response.statusText);
  return answer.items;
}

/**
 * Gives a signal for a new request, and cancels the one before, whose answer nobody wants now.
 * @returns {() => AbortSignal}
 */
export function latestOnly() {
  let controller = new AbortController();
  return () => {
    controller.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

/**
 * @param {string} route
 * @param {Record<string, string | undefined>} parameters
 */
export function url(route, parameters) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value) query.set(name, value);
  return `${base}/${route}${query.size ? `?${query}` : ""}`;
}

/**
 * @param {string} project
 * @param {string} path
 * @param {string | undefined} rev
 */
export function fileUrl(project, path, rev) {
  return url(`xref/${`${project}/${path}`.split("/").map(encodeURIComponent).join("/")}`, { rev });
}
