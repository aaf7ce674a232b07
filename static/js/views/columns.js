/** @import { Column } from "../list.js" */
/** @import { Content, Execution, Subject } from "../types.js" */
import { h } from "../dom.js";
import { dayName, duration } from "../format.js";
import { localTime, moment, project, URGENCY } from "../project.js";
import { hasNoBuild, note, stateMark, statusLabel, statusMark } from "../widgets.js";

/**
 * @param {Content} first
 * @param {string} second
 */
export function twoLines(first, second) {
  return [h("span", { class: "line" }, first), h("span", { class: "line note", title: second }, second)];
}

/**
 * @param {string} name
 * @returns {Column<Subject>}
 */
export function stateColumn(name) {
  return {
    name,
    width: 140,
    kind: "compact",
    value: (state) => URGENCY.indexOf(state.status),
    cell: (state) => !hasNoBuild(state) && stateMark(state),
    exported: (state) => (hasNoBuild(state) ? "" : stateMark(state).textContent),
  };
}

/**
 * Returns a column of a CSV file, for the words that the screen puts beside or below a name.
 * @template Item
 * @param {string} name
 * @param {(item: Item) => string[]} words
 * @returns {Column<Item>}
 */
export function wordsColumn(name, words) {
  return { name, exportOnly: true, value: (item) => words(item).join(", ") };
}

/** @type {Column<{owners: string[]}>} */
export const OWNER_COLUMN = { name: "Owner", width: 160, kind: "wide", value: ({ owners }) => owners.join(", ") };

/** @type {Column<Execution>} */
export const RESULT_COLUMN = {
  name: "Result",
  width: 140,
  kind: "compact",
  value: ({ status, subject }) => statusLabel(status, subject.isTable),
  cell: ({ status, subject }) => statusMark(status, statusLabel(status, subject.isTable)),
};

// dbt's first line repeats the item's name and path, and would fill the cell.
const ERROR_HEADING = /^\w+ Error in .*\n/;

/** @type {Column<{message: string}>} */
export const MESSAGE_COLUMN = {
  name: "Message",
  kind: "wide",
  value: ({ message }) => message,
  cell: ({ message }) => h("span", { class: "note", title: message }, message.replace(ERROR_HEADING, "")),
};

/**
 * @template Item
 * @param {string} name
 * @param {(item: Item) => number | null} value
 * @returns {Column<Item>}
 */
export function timeColumn(name, value, kind = "wide") {
  const exported = (/** @type {Item} */ item) => (value(item) === null ? "" : localTime(value(item) ?? 0));
  return { name, width: 120, kind, value, exported, cell: (item) => note(moment(value(item))) };
}

/**
 * Returns a column of durations, which a CSV file holds as seconds.
 * @template Item
 * @param {string} name
 * @param {(item: Item) => number | null} value
 * @returns {Column<Item>}
 */
export function durationColumn(name, value, kind = "") {
  return { name, width: 92, kind: `number ${kind}`, value, cell: (item) => duration(value(item)) };
}

/**
 * Returns date labels for the heading of a column that is drawn along time.
 * @param {(day: number) => number} placeOf Where a day of the report begins, from 0 to 1.
 * @param {number} room The share of the width that a label needs.
 */
export function dayAxis(placeOf, room) {
  const labels = [];
  let free = 1;
  for (const [day, date] of [...project.days.entries()].reverse()) {
    const place = placeOf(day);
    if (place < 0 || place > free - room) continue;
    labels.unshift(h("span", { style: `left: ${100 * place}%` }, dayName(date)));
    free = place;
  }
  return h("span", { class: "day-axis", "aria-hidden": "true" }, labels);
}
