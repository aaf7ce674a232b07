/** @import { Column } from "../list.js" */
/** @import { Content } from "../types.js" */
import { h } from "../dom.js";
import { copyLink, csvButton } from "../export.js";
import { list, listAsRows } from "../list.js";
import { address, currentRoute } from "../route.js";
import { emptyNote, note } from "../widgets.js";

// Each group of views shares a tab, and each view has a label.
const VIEW_GROUPS = [
  { incidents: "Incidents", stories: "Stories" },
  { tables: "Scores", coverage: "Coverage" },
  { runs: "Runs", builds: "Models", slowest: "Slowest tests" },
];

/**
 * @param {Content} title
 * @param {Content} marks
 * @param {Content} [action]
 */
export function viewHeading(title, marks, action) {
  const copy = h("button", { class: "copy-link", onclick: () => copyLink() }, "Copy link");
  const tools = h("div", { class: "row push" }, siblingViews(), copy, action);
  return h("div", { class: "heading" }, h("h1", {}, title), marks, tools);
}

/**
 * Returns the heading and the rows of a list view separately, so that the caller can put more between them.
 * @template Item
 * @param {string} title
 * @param {string} size
 * @param {Item[]} items
 * @param {Column<Item>[]} columns
 * @param {{whenEmpty: string, rowHeight?: number}} options
 */
export function listParts(title, size, items, columns, options) {
  const sizeNote = h("span", { id: "list-size", role: "status" }, note(size));
  const csv = csvButton(title.toLowerCase().replaceAll(" ", "-"), () => listAsRows(items, columns));
  return { heading: viewHeading(title, sizeNote, csv), rows: plainCard(list(items, columns, options)) };
}

/** @param {Content} kind */
export function crumbs(kind) {
  return h("p", { class: "crumbs" }, kind);
}

/** Returns links to the views that share a tab with the current one, if any do. The links keep the search. */
function siblingViews() {
  const { view, query } = currentRoute();
  const labels = VIEW_GROUPS.find((group) => view in group);
  if (!labels) return null;
  const links = Object.entries(labels).map(([name, label]) =>
    h("a", { href: address(name, { q: query }), "aria-current": name === view && "page" }, label),
  );
  return h("nav", { class: "segments", "aria-label": "Lists" }, links);
}

/** @param {{label: string, value: string, href?: string, detail?: string}[]} figures */
export function figureTiles(figures) {
  const tiles = figures.map(({ label, value, href, detail }) =>
    h("li", {}, h(href ? "a" : "div", { href }, note(label), h("b", {}, value, " ", detail && note(detail)))),
  );
  return h("ul", { class: "card tiles" }, tiles);
}

/**
 * @param {Content[]} main
 * @param {Content[]} side
 */
export function twoColumns(main, side) {
  return h("div", { class: "split" }, h("div", { class: "stack" }, ...main), h("div", { class: "stack" }, ...side));
}

/** @param {Content} content */
export function plainCard(content) {
  return h("section", { class: "card" }, content);
}

/** @param {string} noun */
export function missingView(noun) {
  const why = `This report has no such ${noun}. It may have been renamed or removed, or lie outside the report's selection or days.`;
  return [h("h1", {}, "Not in this report"), plainCard(emptyNote(why))];
}
