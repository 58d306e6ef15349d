// Finding and making elements. Text is only ever set as text.

/**
 * An element that the page is known to have.
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement}
 */
export function one(selector, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`The page has no ${selector}`);
  return found;
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
export function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * The nearest fitting element around an event's target.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function around(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * Whether a click asks for something else than to follow a link here, such as a new tab.
 * @param {MouseEvent} event
 */
export function isModified(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}

/**
 * Makes one of some elements the current one.
 * @param {Element | undefined} element
 * @param {ParentNode} within
 */
export function setCurrent(element, within) {
  within.querySelector('[aria-current="true"]')?.removeAttribute("aria-current");
  element?.setAttribute("aria-current", "true");
}

/**
 * Hides the rows that lack what is typed in a field.
 * @param {HTMLElement} field
 * @param {HTMLElement[]} rows
 */
export function filterRows(field, rows) {
  field.addEventListener("input", () => {
    const wanted = /** @type {HTMLInputElement} */ (field).value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  });
}
