/** @import { Facets, Term } from "./query.js" */
/** @import { Content, Status } from "./types.js" */

import { fill, h } from "./dom.js";
import { inWords, number } from "./format.js";
import { searchHints } from "./hints.js";
import { project } from "./project.js";
import { applies, filterText, isFilter, matching, meaningsIn, queryText, selected, toggled } from "./query.js";
import { changedAddress, navigate } from "./route.js";
import { currentTerms } from "./vocabulary.js";
import { statusLabel, statusMark } from "./widgets.js";

/**
 * A button that switches one filter, with the number of rows that it stands for.
 * @typedef {{key: string, value: string, label: Content}} Chip
 */

/** @param {Status} status */
export function statusChip(status, label = statusLabel(status)) {
  return { key: "status", value: status, label: statusMark(status, label) };
}

/** @param {string} query */
function setQuery(query) {
  navigate(changedAddress({ q: query }));
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string[]} valuesOf
 */
export function tally(items, valuesOf) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const item of items) {
    const values = valuesOf(item);
    for (const value of values.length > 1 ? new Set(values) : values) totals.set(value, (totals.get(value) ?? 0) + 1);
  }
  return totals;
}

/**
 * Returns the items that match the search, and a bar of chips and menus that edit the search.
 * @template Item
 * @param {Item[]} items
 * @param {Facets<Item>} facets
 * @param {Chip[]} chips
 * @param {string[]} menuKeys
 */
export function filtered(items, facets, chips, menuKeys) {
  const terms = currentTerms();
  const shown = matching(items, terms, facets);
  const matchingOnly = (/** @type {Term[]} */ kept) =>
    kept.length === terms.length ? shown : matching(items, kept, facets);
  /** Returns the items that match when the key's own filters are ignored, which are those that its values choose from. */
  const ignoring = (/** @type {string} */ key) => matchingOnly(terms.filter((term) => !isFilter(term, key)));
  /** Returns what the search finds with one more condition and without its opposite, and that search and its address. */
  const narrowed = (/** @type {string} */ condition, opposite = condition) => {
    const kept = terms.filter((term) => !isFilter(term, "is", condition) && !isFilter(term, "is", opposite));
    const q = `${queryText(kept)} is:${condition}`.trim();
    return { found: matchingOnly(kept).filter(facets.conditions[condition]), q, href: changedAddress({ q }) };
  };
  const choices = (/** @type {string} */ key) => tally(ignoring(key), facets.filters[key]);
  const keys = new Set(chips.map((chip) => chip.key).filter((key) => key !== "is"));
  const totals = new Map([...keys].map((key) => [key, choices(key)]));
  const chipButtons = chips.map(({ key, value, label }) => {
    const total = key === "is" ? shown.filter(facets.conditions[value]).length : (totals.get(key)?.get(value) ?? 0);
    const pressed = terms.some((term) => isFilter(term, key, value));
    const onclick = () => setQuery(toggled(terms, key, value));
    const attributes = { class: "chip", "aria-pressed": String(pressed), "data-focus": `${key}:${value}`, onclick };
    // A view that is drawn ahead must not take the label from the one that is shown.
    const ownLabel = label instanceof Node ? label.cloneNode(true) : label;
    return (total > 0 || pressed) && h("button", attributes, ownLabel, h("b", {}, number(total)));
  });
  const allMenuKeys = [...(project.hasSeveral ? ["project"] : []), ...menuKeys];
  const menus = allMenuKeys.map((key) => filterMenu(key, terms, () => choices(key)));
  const hasControl = (/** @type {Term} */ term) =>
    (term.meanings.length === 1 && chips.some(({ key, value }) => isFilter(term, key, value))) ||
    allMenuKeys.some((key) => isFilter(term, key) && soleValue(terms, key));
  const typed = terms.filter((term) => !hasControl(term)).map((term) => termChip(term, terms, facets));
  const controls = h("div", { class: "chips", role: "group", "aria-label": "Filters" }, chipButtons, menus, typed);
  const bar = h("div", { class: "filters" }, controls, searchHints(items, shown, terms, facets));
  return { shown, bar, ignoring, narrowed, isSearch: terms.some((term) => applies(term, facets)) };
}

/**
 * Returns the value that the search asks of a key, or an empty text unless there is exactly one.
 * @param {Term[]} terms
 * @param {string} key
 */
function soleValue(terms, key) {
  const [term, second] = terms.filter((each) => isFilter(each, key));
  return term && !second && term.meanings.length === 1 && term.meanings[0][0] === key ? term.meanings[0][1] : "";
}

/**
 * @param {string} key
 * @param {Term[]} terms
 * @param {() => Map<string, number>} choices It is called only when the menu is about to open.
 */
function filterMenu(key, terms, choices) {
  const chosen = soleValue(terms, key);
  const any = h("option", { value: "" }, chosen ? `Any ${key}` : inWords(key));
  const fillMenu = () => {
    const totals = [...new Map([[chosen, 0], ...choices()])].filter(([value]) => value);
    totals.sort(([a], [b]) => a.localeCompare(b, "en"));
    fill(
      menu,
      any,
      totals.map(([value, total]) => h("option", { value }, `${value} (${number(total)})`)),
    );
    menu.value = chosen;
  };
  const attributes = {
    class: chosen ? "chosen" : null,
    "aria-label": `Filter by ${key}`,
    "data-focus": key,
    onchange: () => setQuery(selected(terms, key, menu.value)),
  };
  const menu = h("select", attributes, any, chosen && h("option", { value: chosen, selected: true }, chosen));
  for (const event of ["focus", "pointerdown"]) menu.addEventListener(event, fillMenu, { once: true });
  return menu;
}

/**
 * Returns a chip that shows how a term was read, and removes it.
 * @param {Term} term
 * @param {Term[]} terms
 * @param {Facets<any>} facets
 */
function termChip(term, terms, facets) {
  const isHeeded = applies(term, facets);
  const attributes = {
    class: `chip ${isHeeded ? "token" : "idle"}`,
    title: isHeeded ? "Remove this filter" : "This filter does not apply to this list",
    onclick: () => setQuery(queryText(terms.filter((other) => other !== term))),
  };
  const read = meaningsIn(term, facets).filter(([key]) => key);
  const isShort = read.length > 0 && read.length <= 2 && (read[0][0] === "on" || (term.key && read.length === 1));
  const filters = isShort && read.map(([key, value]) => (term.negated ? "-" : "") + filterText(key, value));
  const label = filters ? filters.join(term.negated ? " " : " or ") : term.typed;
  return h("button", attributes, h("span", {}, label), h("b", { "aria-hidden": "true" }, "×"));
}

/**
 * Removed items are listed only when the query asks for them.
 * @template {{removed: boolean}} Item
 * @param {Item[]} items
 * @param {(item: Item) => boolean} isListed
 */
export function unlessRemoved(items, isListed = () => true) {
  const wantsRemoved = currentTerms().some((term) => isFilter(term, "is", "removed"));
  return items.filter((item) => (item.removed ? wantsRemoved : isListed(item)));
}
