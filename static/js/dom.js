/** @import { Content } from "./types.js" */

/**
 * Makes an element. Strings always become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} [attributes]
 * @param {...Content} children
 */
export function h(tag, attributes = {}, ...children) {
  return populate(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, unknown>} attributes
 * @param {...Content} children
 */
export function svg(tag, attributes, ...children) {
  return populate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Record<string, unknown>} attributes A function becomes a listener, as in `onclick`.
 * @param {Content[]} children
 */
function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  if (children.length) element.append(...present(children));
  return element;
}

/** @param {Content[]} children */
function present(children) {
  const kept = children.flat().filter((child) => child != null && child !== false && child !== "");
  return kept.map((child) => (child instanceof Node ? child : String(child)));
}

/**
 * Replaces an element's children, leaving out the empty ones. One that stays is not moved, which saves its layout.
 * @param {Element} element
 * @param {...Content} children
 */
export function fill(element, ...children) {
  const wanted = present(children);
  const staying = new Set(wanted);
  for (const child of [...element.childNodes]) if (!staying.has(child)) child.remove();
  let next = element.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else if (next) next.before(child);
    else element.append(child);
  }
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {string} separator
 */
export function separated(items, separator) {
  return items.flatMap((item, index) => (index ? [separator, item] : [item]));
}
