/** @import { Column } from "../list.js" */
/** @import { Table } from "../types.js" */
import { h } from "../dom.js";
import { tableFacets } from "../facets.js";
import { filtered, unlessRemoved } from "../filters.js";
import { count, inWords, number } from "../format.js";
import { project } from "../project.js";
import { filterText } from "../query.js";
import { address } from "../route.js";
import { dayStrip, note, scoreBadge, skippedTests, titleLink } from "../widgets.js";
import { groupTree } from "./browse.js";
import { OWNER_COLUMN, stateColumn, twoLines } from "./columns.js";
import { listParts } from "./frame.js";

const BADGES = ["red", "yellow", "green", "grey"];

/** @param {Table} table */
export function tableKind({ kind, materialization }) {
  return inWords(kind === "model" && materialization ? `${materialization} model` : kind);
}

/** @param {Table} table */
export function testsAddress(table) {
  return address("tests", { q: `${filterText("table", table.name)} is:scored` });
}

/** @param {Table} table */
export function testedColumnsText({ testedColumns, columnCount, listsAllColumns }) {
  return `${number(testedColumns)} of ${listsAllColumns ? "" : "at least "}${number(columnCount)}`;
}

/** @param {Table} table */
function tableNote(table) {
  return [tableKind(table), table.layers[0] !== "other" && table.layers[0], table.heldBack].filter(Boolean).join(" · ");
}

/** @type {Column<Table>[]} */
const TABLE_COLUMNS = [
  {
    name: "Score",
    width: 124,
    kind: "score",
    value: ({ passed, total }) => (total ? passed / total : null),
    cell: scoreBadge,
    exported: (table) => table.score,
  },
  { name: "Table", value: (table) => table.name, cell: (table) => twoLines(titleLink(table), tableNote(table)) },
  { name: "Passed", exportOnly: true, value: (table) => table.passed },
  {
    name: "Tests",
    width: 92,
    kind: "wide",
    value: (table) => table.total,
    cell: (table) =>
      table.total
        ? twoLines(
            h("a", { href: testsAddress(table) }, `${number(table.passed)} of ${number(table.total)}`),
            skippedTests(table),
          )
        : note("Untested"),
  },
  { ...stateColumn("Build"), width: 124 },
  { ...OWNER_COLUMN, width: 132 },
  { name: "Score by day", width: 180, kind: "wider number", cell: dayStrip },
  { name: "Id", exportOnly: true, value: (table) => table.id },
  { name: "Badge", exportOnly: true, value: (table) => project.labels.badge[table.badge] },
  { name: "Note", exportOnly: true, value: tableNote },
  { name: "Skipped", exportOnly: true, value: skippedTests },
];

const TABLE_CHIPS = [
  ...BADGES.map((badge) => ({
    key: "badge",
    value: badge,
    label: h("span", { class: `badge plain ${badge}` }, project.labels.badge[badge]),
  })),
  { key: "is", value: "unbuilt", label: "Not built" },
  { key: "is", value: "untested", label: "Untested" },
];

/** @type {Table[] | undefined} */
let tablesByBadge;

export function tablesView() {
  const share = (/** @type {Table} */ { passed, total }) => passed / (total || 1);
  tablesByBadge ??= project.tables.toSorted(
    (a, b) => BADGES.indexOf(a.badge) - BADGES.indexOf(b.badge) || share(a) - share(b),
  );
  const tables = unlessRemoved(tablesByBadge, (table) => table.stored);
  const { shown, bar, ignoring } = filtered(tables, tableFacets, TABLE_CHIPS, ["owner", "layer", "tag", "kind"]);
  const whenEmpty = project.tables.length ? "No table matches the search." : "This report has no tables.";
  const { heading, rows } = listParts("Tables", count(shown.length, "table"), shown, TABLE_COLUMNS, { whenEmpty });
  return [heading, bar, h("div", { class: "browse" }, groupTree(ignoring), rows)];
}
