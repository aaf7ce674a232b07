/** @import { ColumnLink, Content, LinkKind, Table, TableColumn, TableDetail, Test } from "../types.js" */
import { h, separated } from "../dom.js";
import { number } from "../format.js";
import { loadColumns } from "../lineage/flow.js";
import { consumersOf } from "../lineage/paths.js";
import {
  card,
  emptyNote,
  lineageAddress,
  note,
  pills,
  plainTable,
  prose,
  skippedTests,
  statusLabel,
} from "../widgets.js";
import { testedColumnsText, testsAddress } from "./tables.js";
import { failuresFirst } from "./tests.js";

const COLUMN_HEADINGS = ["Column", "Tests", "Comes from", "Feeds"];
const LINKS_PER_CELL = 4;
/** @type {Record<LinkKind, string>} */
const LINK_NOTES = { copy: "", derived: "derived", rows: "rows", possible: "possibly" };

/** @param {TableColumn} column */
function columnAddress({ table, name }) {
  return lineageAddress(table, { column: name });
}

/** @param {TableColumn} column */
function columnLink(column) {
  const { table, name } = column;
  if (!name) return h("a", { href: table.href }, table.name);
  return h("a", { href: columnAddress(column) }, `${table.name}.`, h("wbr"), name);
}

/**
 * @param {TableColumn} column
 * @param {ColumnLink[]} links
 * @param {Content} last
 */
function linkList(column, links, last) {
  const shown = links.length > LINKS_PER_CELL + 1 ? links.slice(0, LINKS_PER_CELL) : links;
  const items = shown.map((link) => h("li", {}, columnLink(link.column), " ", note(LINK_NOTES[link.kind])));
  const rest = links.length - shown.length;
  const more = rest > 0 && h("li", {}, h("a", { href: columnAddress(column) }, `and ${number(rest)} more`));
  return (items.length > 0 || last) && h("ul", {}, items, more, last && h("li", {}, last));
}

/** @param {Test[]} tests */
function testLinks(tests) {
  const links = failuresFirst(tests).map(({ href, status, label }) =>
    h("a", { href, class: `status ${status}` }, label, status !== "pass" && note(statusLabel(status).toLowerCase())),
  );
  return links.length ? h("div", { class: "column-tests" }, links) : note("No tests");
}

/**
 * @param {TableColumn} column
 * @param {{type: string, description: string} | undefined} declared
 */
function columnRow(column, declared) {
  const exposures = column.table.children.filter((child) => child.kind === "exposure");
  const exposureLinks = exposures.map(({ href, name }) => h("a", { href }, name));
  return [
    [
      h("a", { href: columnAddress(column), title: "Show its lineage" }, h("code", {}, column.name)),
      " ",
      note(declared?.type),
      " ",
      ...pills(column.isPersonal ? ["personal"] : []),
      h("div", { class: "note" }, prose(declared?.description ?? "")),
    ],
    testLinks(column.tests),
    linkList(column, column.origins, column.hasOutsideOrigin && note("A table outside this report")),
    linkList(
      column,
      consumersOf(column),
      exposures.length > 0 && [...separated(exposureLinks, ", "), " ", note(LINK_NOTES.possible)],
    ),
  ];
}

/**
 * @param {Table} table
 * @param {TableDetail} detail
 */
function columnNotes(table, { whyUntraced }) {
  const deciding = table.whole.origins.filter(({ kind }) => kind === "rows").map(({ column }) => columnLink(column));
  const unknown = table.whole.origins.filter(({ kind }) => kind === "possible").map(({ column }) => columnLink(column));
  const known = ["model", "snapshot"].includes(table.kind) ? "its SQL, tests or YAML" : "YAML, tests or other models";
  const sentences = [
    whyUntraced && `Its columns were not traced, because ${whyUntraced}. Each may depend on all of each parent.`,
    !table.listsAllColumns && `It may have more columns: only those named in ${known} are listed.`,
    deciding.length > 0 && ["Its joins, filters and groups use ", ...separated(deciding, ", "), "."],
    !whyUntraced && unknown.length > 0 && ["Its rows may depend on all of ", ...separated(unknown, ", "), "."],
  ].filter(Boolean);
  const paragraphs = sentences.map((sentence) => h("p", { class: "note" }, sentence));
  return sentences.length > 0 && h("div", { class: "body column-notes" }, paragraphs);
}

/**
 * @param {Table} table
 * @param {TableDetail} detail
 */
export async function columnsCard(table, detail) {
  await loadColumns();
  // Such a test is of the whole table, of an expression, or of a column that the table's SQL does not give.
  const others = table.tests.filter((test) => !test.columns?.some((column) => column.table === table));
  const rows = [
    ...[...Map.groupBy(others, (test) => test.column)].map(([text, tests]) => [
      text ? h("code", {}, text) : "Whole table",
      testLinks(tests),
      null,
      null,
    ]),
    ...table.columns.map((column, position) => columnRow(column, detail.declared[position])),
  ];
  // On a phone the cells of a row are stacked, so each repeats its heading.
  const named = rows.map((row) =>
    row.map((cell, index) =>
      index && cell ? [h("span", { class: "cell-name note" }, COLUMN_HEADINGS[index]), cell].flat() : cell,
    ),
  );
  const passes = `${number(table.passed)} of ${number(table.total)} tests pass`;
  const figures = [
    table.columnCount > 0 && `${testedColumnsText(table)} tested`,
    table.total > 0 && h("a", { href: testsAddress(table) }, [passes, skippedTests(table)].filter(Boolean).join(", ")),
  ].filter(Boolean);
  const content = rows.length
    ? plainTable(COLUMN_HEADINGS, named, "plain-table by-column")
    : emptyNote("It has no tests and no known columns.");
  return card("Columns", [content, columnNotes(table, detail)], note(separated(figures, " · ")));
}
