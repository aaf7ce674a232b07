/** @import { Column } from "../list.js" */
/** @import { Route } from "../route.js" */
/** @import { Downtime, Slo, Table } from "../types.js" */
import { h } from "../dom.js";
import { tableFacets } from "../facets.js";
import { filtered } from "../filters.js";
import { count, DAY, dayName, duration, HOUR, number } from "../format.js";
import { localTime, moment, project, tablesOf } from "../project.js";
import { address, itemAddress } from "../route.js";
import { NARROW, PHONE } from "../screen.js";
import { strip } from "../strips.js";
import { card, cardBody, emptyNote, note, statusMark, titleLink, windowText } from "../widgets.js";
import { dayAxis, twoLines } from "./columns.js";
import { crumbs, figureTiles, listParts, missingView, viewHeading } from "./frame.js";

/** @typedef {Table & {slo: Slo}} SloTable */

const HEAT_MAP_DAYS = 120;
const HEAT_STEPS = [
  { label: "Up", upTo: 0 },
  { label: "Down ≤ 1 h", upTo: HOUR },
  { label: "≤ 12 h", upTo: DAY / 2 },
  { label: "Longer", upTo: Infinity },
];
const RULE =
  "A table is down from a failed test, or one that could not run, until it passes, and from a failed or skipped build until the next success. Warnings do not count, and a day without a result changes nothing.";
const heatMapDays = [...project.days.keys()].slice(-HEAT_MAP_DAYS);

/** @param {Table} table */
export function sloAddress({ id }) {
  return itemAddress("slo", id);
}

/** @param {SloTable} table */
function heatRow({ slo }) {
  const downOn = (/** @type {number} */ day) => slo.downByDay[day] ?? 0;
  const isSilent = (/** @type {number} */ day) => !downOn(day) && slo.silentDays.includes(day);
  const cells = heatMapDays.map((day) => ({
    tone: `heat-${isSilent(day) ? "none" : HEAT_STEPS.findIndex(({ upTo }) => downOn(day) <= upTo)}`,
  }));
  const titleOf = (/** @type {number} */ index) => {
    const day = heatMapDays[index];
    const state = isSilent(day) ? "no result" : downOn(day) ? `down for ${duration(downOn(day))}` : "up";
    return `${dayName(project.days[day])}: ${state}`;
  };
  return strip(cells, `Down on ${count(Object.keys(slo.downByDay).length, "day")}`, titleOf, "heat");
}

/** @param {number} room The share of the width that a label needs. */
function heatAxis(room) {
  return dayAxis((day) => (day - heatMapDays[0]) / heatMapDays.length, room);
}

function heatLegend() {
  const keys = HEAT_STEPS.map(({ label }, step) => note(h("i", { class: `heat-${step}` }), label));
  return h("span", { class: "legend" }, keys, note(h("i", { class: "heat-none" }), "No result"));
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

/** @param {number} instant */
function dayOf(instant) {
  return dayName(localTime(instant));
}

/** @param {SloTable} table */
function sloNote({ slo, total, owners }) {
  const last = slo.downtimes.at(-1);
  const down = last && (slo.isDown ? `Down since ${dayOf(last.start)}` : `Last down ${dayOf(last.end)}`);
  return [down, !total && "Builds only", ...owners].filter(Boolean).join(" · ");
}

/** @param {SloTable} table */
function sloMark({ slo }) {
  return slo.met ? statusMark("pass", "Met") : statusMark("fail", "Missed");
}

/** @type {Column<SloTable>[]} */
const SLO_COLUMNS = [
  {
    name: "SLO",
    width: 104,
    kind: "compact",
    value: ({ slo }) => (slo.met ? "Met" : "Missed"),
    cell: sloMark,
  },
  {
    name: "Table",
    value: (table) => table.name,
    heading: () => NARROW.matches && heatAxis(PHONE.matches ? 0.28 : 0.16),
    cell: (table) => {
      return [...twoLines(titleLink(table, sloAddress(table)), sloNote(table)), NARROW.matches && heatRow(table)];
    },
  },
  {
    name: "Uptime",
    width: 116,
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
    heading: () => heatAxis(0.14),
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
  const { shown, bar, narrowed } = filtered(tables, tableFacets, SLO_CHIPS, ["owner", "layer", "tag"]);
  const whenEmpty = tables.length ? "No table matches the search." : `No table has a result in ${windowText()}.`;
  const { heading, rows } = listParts("SLOs", count(shown.length, "table"), shown, SLO_COLUMNS, {
    whenEmpty,
    rowHeight: NARROW.matches ? 70 : 58,
  });
  const tiles = [
    { label: "Meet target", ...narrowed("met", "missed") },
    { label: "Miss target", ...narrowed("missed", "met") },
    { label: "Down now", ...narrowed("down") },
  ].map(({ label, found, href }) => ({ label, value: number(found.length), href }));
  const legend = shown.length > 0 && heatLegend();
  if (legend && !NARROW.matches) bar.append(legend);
  return [heading, figureTiles(tiles), bar, NARROW.matches && legend, rows, h("p", { class: "note" }, RULE)];
}

/**
 * @param {Downtime} downtime
 * @param {SloTable} table
 */
function downtimeItem({ start, end, incidents }, table) {
  const until = end >= Math.floor(project.asOf) ? "now" : moment(end);
  const causes = incidents.map((position) => {
    const incident = project.incidents[position];
    const { subject, status, label, href, summary } = incident;
    const why = tablesOf(subject).includes(table) ? summary : "This is likely why dbt skipped the build.";
    return h("p", {}, statusMark(status, label), " ", titleLink(subject, href), h("br"), note(why));
  });
  const unexplained = h(
    "p",
    {},
    "dbt skipped ",
    h("a", { href: table.href }, "its build"),
    ", with no cause in this report.",
  );
  const when = h("p", {}, h("b", {}, `${moment(start)} to ${until}`), " ", note(duration(end - start)));
  return h("li", {}, when, causes.length ? causes : unexplained);
}

/** @param {Route} route */
export function sloView({ id }) {
  const table = /** @type {SloTable | undefined} */ (project.tables.find((each) => each.id === id && each.slo));
  if (!table) return missingView("table with an uptime");
  const { slo } = table;
  const downtimes = slo.downtimes.toReversed().map((downtime) => downtimeItem(downtime, table));
  const days = cardBody(h("div", {}, heatAxis(PHONE.matches ? 0.18 : 0.1), heatRow(table)), heatLegend());
  return [
    crumbs(h("a", { href: address("slos") }, "SLOs")),
    viewHeading(table.name, sloMark(table)),
    figureTiles([
      { label: "Uptime", value: `${slo.uptime}%` },
      { label: "Target", value: `${slo.target}%` },
      { label: "Error budget", value: budgetText(slo) },
    ]),
    card("Days", days, h("a", { href: table.href }, "Open the table")),
    card(
      "Downtime",
      downtimes.length
        ? h("ul", { class: "downtimes" }, downtimes)
        : emptyNote(`It was never down in ${windowText()}.`),
    ),
    h("p", { class: "note" }, RULE),
  ];
}
