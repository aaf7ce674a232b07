/** @import { Column } from "../list.js" */
/** @import { Table } from "../types.js" */
import { h } from "../dom.js";
import { tableFacets } from "../facets.js";
import { filtered, tally } from "../filters.js";
import { count, inWords, number } from "../format.js";
import { project, URGENCY } from "../project.js";
import { filterText, selected } from "../query.js";
import { address, changedAddress } from "../route.js";
import { NARROW, PHONE } from "../screen.js";
import { currentTerms } from "../vocabulary.js";
import { note, statusLabel, titleLink } from "../widgets.js";
import { twoLines } from "./columns.js";
import { figureTiles, listParts } from "./frame.js";
import { testedColumnsText } from "./tables.js";

/**
 * @param {string} dimension
 * @returns {Column<Table>}
 */
function dimensionColumn(dimension) {
  const testsOf = (/** @type {Table} */ table) =>
    table.tests.filter((test) => test.dimension === dimension && test.results);
  return {
    name: inWords(dimension),
    width: 108,
    kind: "wider",
    value: (table) => testsOf(table).length,
    cell: (table) => {
      const tests = testsOf(table);
      const worst = URGENCY.find((status) => tests.some((test) => test.status === status));
      if (!worst) return note("–");
      const q = `${filterText("table", table.name)} ${filterText("dimension", dimension)} is:scored`;
      const title = `${count(tests.length, "test")}; the worst: ${statusLabel(worst)}`;
      return h("a", { href: address("tests", { q }), class: `status ${worst}`, title }, number(tests.length));
    },
  };
}

/** @type {Table[] | undefined} */
let tablesByCoverage;

export function coverageView() {
  const { dimensions } = project;
  const dimensionsOf = tableFacets.filters.dimension;
  const covered = (/** @type {Table} */ table) => dimensionsOf(table).length;
  tablesByCoverage ??= project.tables.filter((table) => table.stored).sort((a, b) => covered(a) - covered(b));
  const chips = [
    { key: "is", value: "untested", label: "Untested" },
    { key: "is", value: "partial", label: "Some columns untested" },
  ];
  const { shown, bar, ignoring } = filtered(tablesByCoverage, tableFacets, chips, [
    "owner",
    "layer",
    "tag",
    "dimension",
  ]);
  /** @type {Column<Table>[]} */
  const columns = [
    {
      name: "Table",
      value: (table) => table.name,
      cell: (table) => (PHONE.matches ? twoLines(titleLink(table), dimensionsOf(table).join(", ")) : titleLink(table)),
    },
    {
      name: "Columns tested",
      width: 132,
      value: ({ testedColumns, columnCount }) => (columnCount ? testedColumns / columnCount : null),
      cell: (table) => (table.columnCount ? testedColumnsText(table) : note("None known")),
      exported: (table) => (table.columnCount ? testedColumnsText(table) : ""),
    },
    {
      name: "Dimensions",
      // It stands in for the columns of the dimensions where they do not fit.
      exportOnly: !NARROW.matches,
      kind: "wide",
      width: 116,
      value: covered,
      cell: (table) => (covered(table) ? `${covered(table)} of ${dimensions.length}` : note("Untested")),
    },
    ...dimensions.map(dimensionColumn),
  ];
  const { heading, rows } = listParts("Coverage", count(shown.length, "table"), shown, columns, {
    whenEmpty: "No table matches the search.",
    rowHeight: PHONE.matches ? 54 : 40,
  });
  const candidates = ignoring("dimension");
  const totals = tally(candidates, dimensionsOf);
  const terms = currentTerms();
  const tiles = dimensions.map((dimension) => ({
    label: inWords(dimension),
    value: number(totals.get(dimension) ?? 0),
    detail: `of ${count(candidates.length, "table")}`,
    href: changedAddress({ q: selected(terms, "dimension", dimension) }),
  }));
  return [heading, figureTiles(tiles), bar, rows];
}
