// What the browser keeps between pages. Storage may be full or switched off, which loses only that.

import { base } from "./server.js";

/**
 * For what the server must know.
 * @param {string} name
 * @param {string} value
 */
export function setCookie(name, value) {
  const year = 365 * 24 * 3600;
  document.cookie = `${name}=${encodeURIComponent(value)}; path=${base}/; max-age=${year}; samesite=lax`;
}

/**
 * @param {"sessionStorage" | "localStorage"} storage
 * @param {string} key
 * @param {unknown} value
 */
export function keep(storage, key, value) {
  try {
    window[storage].setItem(`symtrail-${key}`, JSON.stringify(value));
  } catch (error) {
    console.warn(`Cannot remember ${key}`, error);
  }
}

/**
 * @template Value
 * @param {"sessionStorage" | "localStorage"} storage
 * @param {string} key
 * @returns {Value | null}
 */
export function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`symtrail-${key}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * Brings an element back to where it was scrolled when the reader goes back, which browsers do
 * only for whole pages.
 * @param {HTMLElement} scroller
 */
export function keepScrollPlace(scroller) {
  const save = () => history.replaceState({ ...history.state, top: scroller.scrollTop }, "");
  const restore = () => {
    const top = history.state?.top;
    if (top !== undefined) requestAnimationFrame(() => scroller.scrollTo({ top }));
  };
  for (const type of ["click", "submit", "pagehide"]) addEventListener(type, save, true);
  for (const type of ["pageshow", "popstate"]) addEventListener(type, restore);
}
