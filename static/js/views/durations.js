/** @import { Column } from "../list.js" */
/** @import { Subject, Table, Test } from "../types.js" */
import { h } from "../dom.js";
import { tableFacets, testFacets } from "../facets.js";
import { filtered } from "../filters.js";
import { count, duration, number } from "../format.js";
import { historyOf, project } from "../project.js";
import { PHONE } from "../screen.js";
import { strip } from "../strips.js";
import { pills, titleLink, windowText } from "../widgets.js";
import { durationColumn, OWNER_COLUMN, stateColumn, twoLines } from "./columns.js";
import { listParts } from "./frame.js";
import { tableKind } from "./tables.js";
import { explanation } from "./tests.js";

const MOST_BARS = 30;

/** @param {Subject} state */
function durationBars(state) {
  const holder = h("span");
  historyOf(state, MOST_BARS).then((recent) => {
    const longest = Math.max(...recent.map(({ seconds }) => seconds ?? 0)) || 1;
    const bars = recent.map(({ seconds, status }) => ({
      tone: status === "pass" ? "timed" : status,
      height: Math.max(0.12, (seconds ?? 0) / longest),
    }));
    holder.append(strip(bars, "Recent durations"));
  });
  return holder;
}

/** @param {Table} table */
export function slowerPill({ slower }) {
  return pills(slower ? ["slower"] : []);
}

/** @param {Table} table */
export function changeText({ slowdown }) {
  if (slowdown === null) return "";
  if (slowdown >= 2) return `${number(Number(slowdown.toFixed(slowdown < 10 ? 1 : 0)))}× median`;
  const percent = Math.round(100 * (slowdown - 1));
  if (percent < 0) return `−${-percent}%`;
  return percent > 0 ? `+${percent}%` : "0%";
}

/** @type {Column<Subject>} */
const MEDIAN_COLUMN = durationColumn("Median", (state) => state.medianSeconds);
/** @type {Column<Subject>} */
const BARS_COLUMN = { name: "Recent durations", width: 190, kind: "wider number", cell: durationBars };

/** @param {Table} table */
function buildNote(table) {
  // A bare "likely cause" beside the times would seem to explain them.
  if (table.status === "skipped" && table.stoppedBy)
    return `Skipped, likely because of ${table.stoppedBy.subject.title}.`;
  return table.status === "skipped" ? "Skipped, with no cause found." : explanation(table) || tableKind(table);
}

/** @type {Column<Table>[]} */
const BUILD_COLUMNS = [
  stateColumn("Latest build"),
  {
    name: "Table",
    value: (table) => table.name,
    cell: (table) => twoLines([titleLink(table), ...(PHONE.matches ? [] : slowerPill(table))], buildNote(table)),
  },
  durationColumn("Last success", (table) => table.successSeconds, "wide"),
  { ...MEDIAN_COLUMN, kind: "number wide" },
  {
    name: "Change",
    width: 116,
    kind: "number",
    value: (table) => table.slowdown,
    exported: changeText,
    cell: (table) => {
      const change = h(table.slower ? "b" : "span", { class: !table.slower && "note" }, changeText(table));
      return PHONE.matches ? twoLines(change, duration(table.successSeconds)) : change;
    },
  },
  {
    name: "Rows",
    width: 104,
    kind: "number wider",
    value: (table) => table.amount,
    cell: ({ amount }) => amount !== null && number(amount),
  },
  BARS_COLUMN,
  { name: "Times the median", exportOnly: true, value: (table) => table.slowdown },
  { name: "Marks", exportOnly: true, value: (table) => (table.slower ? "slower" : "") },
  { name: "Note", exportOnly: true, value: buildNote },
];

const BUILD_CHIPS = [
  { key: "is", value: "slower", label: "Slower" },
  { key: "is", value: "unbuilt", label: "Not built" },
];

export function buildsView() {
  const built = project.tables.filter((table) => table.results && !table.removed);
  built.sort((a, b) => Number(b.slower) - Number(a.slower) || (b.successSeconds ?? 0) - (a.successSeconds ?? 0));
  const { shown, bar } = filtered(built, tableFacets, BUILD_CHIPS, ["owner", "layer", "tag", "kind"]);
  const whenEmpty = built.length ? "No model matches the search." : `No build was recorded in ${windowText()}.`;
  const size = count(shown.length, "model, seed or snapshot", "models, seeds and snapshots");
  const { heading, rows } = listParts("Models", size, shown, BUILD_COLUMNS, { whenEmpty });
  return [heading, bar, rows];
}

/** @type {Column<Test>[]} */
const SLOWEST_COLUMNS = [
  stateColumn("Status"),
  { name: "Test", kind: "titled", value: (test) => test.title, cell: (test) => titleLink(test) },
  { ...OWNER_COLUMN, kind: "wider" },
  durationColumn("Latest", (test) => test.seconds, "wide"),
  MEDIAN_COLUMN,
  BARS_COLUMN,
];

/** @type {Test[] | undefined} */
let testsByDuration;

export function slowestView() {
  testsByDuration ??= project.tests
    .filter((test) => test.medianSeconds !== null && !test.removed)
    .sort((a, b) => (b.medianSeconds ?? 0) - (a.medianSeconds ?? 0));
  const { shown, bar } = filtered(testsByDuration, testFacets, [], ["owner", "layer", "tag", "type"]);
  const whenEmpty = testsByDuration.length ? "No test matches the search." : "No test's duration was recorded.";
  const { heading, rows } = listParts("Slowest tests", count(shown.length, "test"), shown, SLOWEST_COLUMNS, {
    whenEmpty,
    rowHeight: 40,
  });
  return [heading, bar, rows];
}
