/** @import { Table } from "../types.js" */
import { h } from "../dom.js";
import { tableFacets } from "../facets.js";
import { tally } from "../filters.js";
import { number } from "../format.js";
import { filterText, isFilter, queryText } from "../query.js";
import { changedAddress, currentRoute, navigate } from "../route.js";
import { currentTerms } from "../vocabulary.js";

/** @type {Record<string, {label: string, separator?: string}>} */
const BROWSE_BY = {
  folder: { label: "Folder", separator: "/" },
  schema: { label: "Database and schema", separator: "." },
  layer: { label: "Layer" },
  tag: { label: "Tag" },
  owner: { label: "Owner" },
};
const OPEN_WHOLE_UP_TO = 40;

/**
 * Returns a tree of the tables' folders or other groups. Choosing a branch sets that filter.
 * @param {(key: string) => Table[]} ignoring The tables that the search finds without the filters of a key.
 */
export function groupTree(ignoring) {
  const { settings } = currentRoute();
  const key = Object.keys(BROWSE_BY).find((name) => name === settings.get("by")) ?? "folder";
  // A flat group is split on a line break, which leaves its names whole.
  const { separator = "\n" } = BROWSE_BY[key];
  const terms = currentTerms();
  const others = terms.filter((term) => !isFilter(term, key));
  const own = terms.filter((term) => isFilter(term, key));
  const chosen = own.flatMap(({ meanings }) => meanings.map(([, value]) => value + separator));
  const candidates = ignoring(key);
  const totals = tally(candidates, key === "schema" ? schemaBranches : tableFacets.filters[key]);
  // The separator sorts before any letter, so that a branch comes directly before its children.
  const sortable = new Map([...totals.keys()].map((value) => [value.replaceAll(separator, "\0"), value]));
  const branches = [...sortable.keys()].sort().map((each) => sortable.get(each) ?? each);

  /**
   * @param {string} label
   * @param {string} filter
   * @param {number} total
   * @param {boolean} isChosen
   */
  const entry = (label, filter, total, isChosen, depth = 0) => {
    const href = changedAddress({ q: `${queryText(others)} ${filter}`.trim() });
    const attributes = {
      href,
      style: `--depth: ${depth}`,
      "aria-current": isChosen && "true",
      "data-focus": `branch ${filter}`,
      title: label,
    };
    return h("li", {}, h("a", attributes, h("span", {}, label), h("span", { class: "note" }, number(total))));
  };
  const entries = branches.map((value) => {
    const parts = value.split(separator);
    const depth = parts.length - 1;
    const parent = value.slice(0, value.lastIndexOf(separator) + 1);
    const isOpen = branches.length <= OPEN_WHOLE_UP_TO || !parent || chosen.some((each) => each.startsWith(parent));
    const isChosen = own.some((term) => isFilter(term, key, value));
    return isOpen && entry(parts[depth], filterText(key, value), totals.get(value) ?? 0, isChosen, depth);
  });
  const options = Object.entries(BROWSE_BY).map(([value, { label }]) =>
    h("option", { value, selected: value === key }, label),
  );
  const onchange = () => navigate(changedAddress({ by: menu.value }));
  const menu = h("select", { "aria-label": "Browse by", "data-focus": "browse", onchange }, options);
  const all = entry("All", "", candidates.length, !own.length);
  return h("nav", { class: "tree", "aria-label": "Browse tables" }, menu, h("ul", {}, all, entries));
}

/** @param {Table} table */
function schemaBranches({ database, schema }) {
  return (database && schema ? [database, `${database}.${schema}`] : [database || schema]).filter(Boolean);
}
