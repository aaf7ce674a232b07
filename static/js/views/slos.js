/** @import { Column } from "../list.js" */
/** @import { Slo, Table } from "../types.js" */
import { h } from "../dom.js";
import { tableFacets } from "../facets.js";
import { filtered } from "../filters.js";
import { count, DAY, dayName, duration, HOUR, number } from "../format.js";
import { project } from "../project.js";
import { address } from "../route.js";
import { NARROW } from "../screen.js";
import { note, statusMark, titleLink, windowText } from "../widgets.js";
import { dayAxis, twoLines } from "./columns.js";
import { figureTiles, listParts } from "./frame.js";

/** @typedef {Table & {slo: Slo}} SloTable */

const HEAT_MAP_DAYS = 120;
const HEAT_STEPS = [
  { label: "Up", upTo: 0 },
  { label: "Down under 1 h", upTo: HOUR },
  { label: "Up to 12 h", upTo: DAY / 2 },
  { label: "Longer", upTo: Infinity },
];
const heatMapDays = project.days.slice(-HEAT_MAP_DAYS);

/** @param {SloTable} table */
function heatRow({ slo }) {
  const skipped = project.days.length - heatMapDays.length;
  const cells = heatMapDays.map((day, index) => {
    const down = slo.downByDay[skipped + index] ?? 0;
    const isKnown = skipped + index >= slo.firstDay;
    const step = HEAT_STEPS.findIndex(({ upTo }) => down <= upTo);
    const state = !isKnown ? "no results yet" : down ? `down for ${duration(down)}` : "up";
    return h("i", { class: isKnown && `heat-${step}`, title: `${dayName(day)}: ${state}` });
  });
  const label = `Down on ${count(Object.keys(slo.downByDay).length, "day")}`;
  return h("span", { class: "heat", role: "img", "aria-label": label }, cells);
}

/** @param {Slo} slo */
export function budgetText({ budgetLeft }) {
  return budgetLeft >= 0 ? `${duration(budgetLeft)} left` : `${duration(-budgetLeft)} over`;
}

/** @param {SloTable} table */
function budgetCell({ slo }) {
  const share = slo.budget ? Math.max(0, slo.budgetLeft) / slo.budget : Number(slo.met);
  const meter = h("span", { class: "meter pass" }, h("i", { style: `width: ${100 * share}%` }));
  return [h("span", { class: "line" }, budgetText(slo)), meter];
}

/** @param {SloTable} table */
function sloNote({ slo, total, owners }) {
  return [slo.isDown && "Down now", !total && "Builds only", ...owners].filter(Boolean).join(" · ");
}

/** @type {Column<SloTable>[]} */
const SLO_COLUMNS = [
  {
    name: "SLO",
    width: 104,
    kind: "compact",
    value: ({ slo }) => (slo.met ? "Met" : "Missed"),
    cell: ({ slo }) => (slo.met ? statusMark("pass", "Met") : statusMark("fail", "Missed")),
  },
  {
    name: "Table",
    value: (table) => table.name,
    cell: (table) => {
      return [...twoLines(titleLink(table), sloNote(table)), NARROW.matches && heatRow(table)];
    },
  },
  {
    name: "Uptime",
    width: 108,
    kind: "number",
    value: ({ slo }) => slo.uptime,
    cell: ({ slo }) => twoLines(`${slo.uptime}%`, `target ${slo.target}%`),
  },
  { name: "Target", exportOnly: true, value: ({ slo }) => slo.target },
  { name: "Error budget", width: 140, kind: "wide budget", value: ({ slo }) => slo.budgetLeft, cell: budgetCell },
  {
    name: "Days",
    width: 520,
    kind: "wider",
    heading: () => dayAxis(heatMapDays),
    cell: (table) => !NARROW.matches && heatRow(table),
  },
  { name: "Note", exportOnly: true, value: sloNote },
];

const SLO_CHIPS = [
  { key: "is", value: "missed", label: statusMark("fail", "Missed") },
  { key: "is", value: "met", label: statusMark("pass", "Met") },
  { key: "is", value: "down", label: "Down now" },
];

export function slosView() {
  const tables = /** @type {SloTable[]} */ (project.tables.filter((table) => table.slo));
  tables.sort((a, b) => Number(a.slo.met) - Number(b.slo.met) || a.slo.uptime - b.slo.uptime);
  const { shown, bar } = filtered(tables, tableFacets, SLO_CHIPS, ["owner", "layer", "tag"]);
  const whenEmpty = tables.length ? "No table matches the search." : `No table has a result in ${windowText()}.`;
  const { heading, rows } = listParts("SLOs", count(shown.length, "table"), shown, SLO_COLUMNS, {
    whenEmpty,
    rowHeight: 58,
  });
  const tile = (/** @type {string} */ label, /** @type {string} */ value) => ({
    label,
    value: number(tables.filter(tableFacets.conditions[value]).length),
    href: address("slos", { q: `is:${value}` }),
  });
  const legend = HEAT_STEPS.map(({ label }, step) => note(h("i", { class: `heat-${step}` }), label));
  bar.append(h("span", { class: "legend push wider" }, legend));
  const rule =
    "A table is down from a failed test, or one that could not run, until it passes, and from a failed or skipped build until the next success. Warnings do not count.";
  return [
    heading,
    figureTiles([tile("Meet their target", "met"), tile("Miss their target", "missed"), tile("Down now", "down")]),
    bar,
    rows,
    h("p", { class: "note" }, rule),
  ];
}
