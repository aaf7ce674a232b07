/** @import { Content } from "./types.js" */
import { fill, h } from "./dom.js";
import { number } from "./format.js";
import { changedAddress, currentRoute, navigate } from "./route.js";
import { PHONE } from "./screen.js";
import { isTyping, TYPING_PAUSE } from "./typing.js";
import { emptyNote, tableHead } from "./widgets.js";

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} name
 * @property {(item: Item) => string | number | null} [value] The value to sort by. A column of drawings has none.
 * @property {(item: Item) => Content} [cell] The cell's content, if it is not the value.
 * @property {(item: Item) => string | number | null} [exported] The value for a CSV file, if it differs.
 * @property {boolean} [exportOnly]
 * @property {() => Content} [heading] Drawn in place of the name, or below it if the column sorts.
 * @property {number} [width] In pixels. Columns without one share the rest.
 * @property {string} [kind] Its CSS classes. "wide" and "wider" columns are hidden on small screens, a "compact" one
 * shows only the status shape there, and a "titled" one holds test titles, which take two lines on a phone.
 */

const TITLE_LINE = 20;
const MAX_ROWS_DRAWN_AT_ONCE = 60;
const SHORT_LIST_ROWS = 6;
const SPARE_ROWS = 6;
// A short list stays unfolded, so that Back finds the row that was left.
const unfoldedLists = new Set();
/**
 * The last order that was worked out. Typing a search narrows a list, which then need not be sorted again.
 * @type {{name: string, ranks: Map<unknown, number>} | undefined}
 */
let lastOrder;

/**
 * @template Item
 * @param {Item[]} items
 * @param {Column<Item>[]} columns
 * @param {string} order A column's name, with a minus for descending.
 */
function sortedBy(items, columns, order) {
  const value = columns.find(({ name }) => name === order.replace(/^-/, ""))?.value;
  if (!value) return items;
  const name = `${currentRoute().view} ${order}`;
  if (lastOrder?.name !== name || !items.every((item) => lastOrder?.ranks.has(item))) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    const sign = order.startsWith("-") ? -1 : 1;
    const keyed = items.map((item) => ({ item, key: value(item) }));
    keyed.sort(({ key: a }, { key: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return sign * (typeof a === "number" && typeof b === "number" ? a - b : compare(String(a), String(b)));
    });
    lastOrder = { name, ranks: new Map(keyed.map(({ item }, rank) => [item, rank])) };
  }
  const { ranks } = lastOrder;
  const placed = new Array(ranks.size);
  for (const item of items) placed[ranks.get(item) ?? 0] = item;
  return /** @type {Item[]} */ (placed.filter(Boolean));
}

/**
 * @template Item
 * @param {Column<Item>} column
 * @param {string} order
 */
function headingCell({ name, width, value, heading, kind = "" }, order) {
  const direction = order === name ? "ascending" : order === `-${name}` ? "descending" : null;
  const cycle = kind.includes("number") ? [`-${name}`, name, ""] : [name, `-${name}`, ""];
  const onclick = () => navigate(changedAddress({ sort: cycle[(cycle.indexOf(order) + 1) % 3] }));
  const attributes = { scope: "col", class: kind, style: width && `width: ${width}px`, "aria-sort": direction };
  if (!value) return h("th", attributes, h("span", { class: heading && "visually-hidden" }, name), heading?.());
  return h("th", attributes, h("button", { "data-focus": `sort ${name}`, onclick }, name), heading?.());
}

/**
 * Returns a sortable table. A long one draws only the rows in view.
 * @template Item
 * @param {Item[]} items
 * @param {Column<Item>[]} allColumns
 * @param {{whenEmpty: string, rowHeight?: number}} options
 */
export function list(items, allColumns, { whenEmpty, rowHeight: usualHeight = 54 }) {
  if (!items.length) return emptyNote(whenEmpty);
  const order = currentRoute().settings.get("sort") ?? "";
  const columns = allColumns.filter((column) => !column.exportOnly);
  const rowHeight = usualHeight + (PHONE.matches && columns.some(({ kind }) => kind === "titled") ? TITLE_LINE : 0);
  const rows = sortedBy(items, columns, order);
  const body = h("tbody", { onclick: openClickedRow });

  /** @param {number} index */
  const drawRow = (index) => {
    const cells = columns.map(({ cell, value, kind }) => h("td", { class: kind }, (cell ?? value)?.(rows[index])));
    const isClickable = cells.some((cell) => cell.querySelector("a.title"));
    return h("tr", { "data-row": index, "aria-rowindex": index + 2, class: isClickable && "clickable" }, cells);
  };
  // After a key, even a list that is not long draws the rows in view first.
  if (rows.length <= (isTyping() ? SHORT_LIST_ROWS + 2 : MAX_ROWS_DRAWN_AT_ONCE))
    body.append(...rows.map((_, index) => drawRow(index)));
  else drawInView(body, rows.length, rowHeight, drawRow);

  const head = tableHead(columns.map((column) => headingCell(column, order)));
  const table = h("table", { "aria-rowcount": rows.length + 1 }, head, body);
  return h("div", { class: "list", style: `--row: ${rowHeight}px` }, table);
}

/**
 * Returns the headings and values of the whole list, in the order shown.
 * @template Item
 * @param {Item[]} items
 * @param {Column<Item>[]} columns
 */
export function listAsRows(items, columns) {
  const kept = columns.filter(({ value, exported }) => value ?? exported);
  const rows = sortedBy(items, columns, currentRoute().settings.get("sort") ?? "");
  return [
    kept.map(({ name }) => name),
    ...rows.map((item) => kept.map(({ value, exported }) => (exported ?? value)?.(item) ?? "")),
  ];
}

/**
 * Returns the first few rows, and a button for the rest.
 * @template Item
 * @param {Item[]} items
 * @param {Column<Item>[]} columns
 * @param {number} [rowHeight]
 */
export function shortList(items, columns, rowHeight) {
  const listOf = (/** @type {Item[]} */ rows) => list(rows, columns, { whenEmpty: "", rowHeight });
  const name = `${location.hash} ${columns.map((column) => column.name)} ${items.length}`;
  if (items.length <= SHORT_LIST_ROWS + 2 || currentRoute().settings.has("sort") || unfoldedLists.has(name))
    return listOf(items);
  const onclick = () => {
    unfoldedLists.add(name);
    fill(holder, listOf(items));
    /** @type {HTMLElement | null} */ (holder.querySelector(`[data-row="${SHORT_LIST_ROWS}"] a`))?.focus();
  };
  const showAll = h("button", { onclick }, `Show all ${number(items.length)}`);
  const holder = h("div", {}, listOf(items.slice(0, SHORT_LIST_ROWS)), h("p", { class: "more" }, showAll));
  return holder;
}

/** @param {MouseEvent} event */
function openClickedRow(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.closest("a, button") || getSelection()?.toString()) return;
  const link = /** @type {HTMLElement | null | undefined} */ (target.closest("tr")?.querySelector("a.title"));
  link?.focus({ preventScroll: true });
  link?.click();
}

/**
 * @param {HTMLElement} body
 * @param {number} total
 * @param {number} rowHeight
 * @param {(index: number) => HTMLElement} drawRow
 */
function drawInView(body, total, rowHeight, drawRow) {
  const above = h("tr", { class: "spacer", "aria-hidden": "true" });
  const below = h("tr", { class: "spacer", "aria-hidden": "true" });
  /** @type {Map<number, HTMLElement>} */
  const drawn = new Map();
  const listening = new AbortController();
  let spare = isTyping() ? 1 : SPARE_ROWS;
  fill(body, above, below);

  /** @param {number} scrolledPast */
  const draw = (scrolledPast) => {
    const rowAt = (/** @type {number} */ pixels) => Math.max(0, Math.min(total, Math.round(pixels / rowHeight)));
    const first = Math.max(0, rowAt(scrolledPast) - spare);
    const end = Math.min(total, rowAt(scrolledPast + innerHeight) + spare);
    // Rows that stay are not moved, so that one of them can keep the focus.
    for (const [index, row] of drawn) {
      if (index >= first && index < end) continue;
      drawn.delete(index);
      row.remove();
    }
    let previous = /** @type {HTMLElement} */ (above);
    for (let index = first; index < end; index++) {
      const row = drawn.get(index) ?? drawRow(index);
      if (!drawn.has(index)) previous.after(row);
      drawn.set(index, row);
      previous = row;
    }
    above.style.height = `${first * rowHeight}px`;
    below.style.height = `${(total - end) * rowHeight}px`;
  };
  const redraw = () => (body.isConnected ? draw(-body.getBoundingClientRect().top) : listening.abort());
  for (const event of ["scroll", "resize", "viewshown"]) addEventListener(event, redraw, { signal: listening.signal });
  // A list usually begins below its heading and filters. Its real place is known once it is on the page.
  draw(-innerHeight / 4);
  requestAnimationFrame(redraw);
  setTimeout(() => {
    spare = total <= MAX_ROWS_DRAWN_AT_ONCE ? total : SPARE_ROWS;
    redraw();
  }, TYPING_PAUSE);
}
