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

/** Browsers refuse to change a history entry many times a second. */
const SAVE_AFTER = 100;

/**
 * Keeps a value with the page's entry in the history, so that Back, Forward and Reload find it.
 * @param {string} key
 * @param {unknown} value
 */
export function keepInHistory(key, value) {
  history.replaceState({ ...history.state, [key]: value }, "");
}

/**
 * Calls a function whenever the reader's place in an element must be saved. Browsers restore only
 * the scrolling of whole pages, and give no notice before they go back or forward.
 * @param {HTMLElement} scroller
 * @param {(event?: Event) => void} save
 */
export function onNewPlace(scroller, save) {
  let timer = 0;
  const later = () => {
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_AFTER);
  };
  scroller.addEventListener("scroll", later, { passive: true });
  /** @param {Event} event */
  const now = (event) => {
    clearTimeout(timer);
    save(event);
  };
  for (const type of ["click", "submit"]) addEventListener(type, now, true);
  // By then another entry is the current one.
  for (const type of ["popstate", "pagehide"]) addEventListener(type, () => clearTimeout(timer));
}
