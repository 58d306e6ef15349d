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
  // A proxy in front of the server sends pages of its own.
  const answer = await response.json().catch(() => ({}));
  if (!response.ok || !answer.items) throw new Refusal(answer.message ?? unavailable(response));
  return answer.items;
}

/** An answer of the server that says why it cannot answer. */
class Refusal extends Error {}

/** @param {Response} response */
const unavailable = (response) =>
  response.ok
    ? "Another page came in the place of the answer. Reload to sign in again."
    : `The server is not available (${response.status}). Try again in a moment.`;

/**
 * Why a request failed, in words for the reader.
 * @param {unknown} error
 */
export function explained(error) {
  return error instanceof Refusal ? error.message : "The server cannot be reached. Check your connection.";
}

/**
 * The nodes of a piece of a page that the server has rendered.
 * @param {string} href
 * @param {AbortSignal} signal
 * @returns {Promise<Node[]>}
 */
export async function fragment(href, signal) {
  const response = await fetch(href, { signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.ok && !page.title) return [...page.body.childNodes];
  throw new Refusal(page.querySelector("#results.empty p")?.textContent ?? unavailable(response));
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
