/** @import { Column } from "../list.js" */
/** @import { Subject, Test } from "../types.js" */
import { h } from "../dom.js";
import { testFacets, trueNames } from "../facets.js";
import { filtered, statusChip, unlessRemoved } from "../filters.js";
import { count, inWords } from "../format.js";
import { project, URGENCY } from "../project.js";
import { address } from "../route.js";
import { prepared } from "../rows.js";
import { pills, recentStrip, titleLink, windowText } from "../widgets.js";
import { OWNER_COLUMN, stateColumn, timeColumn, twoLines, wordsColumn } from "./columns.js";
import { listParts } from "./frame.js";

/** @param {Test[]} tests */
export function failuresFirst(tests) {
  const rank = (/** @type {Test} */ { status, flaky }) => {
    // Among problems the flaky tests come last, and among passes they come first.
    const comesLast = status === "pass" ? !flaky : flaky;
    return URGENCY.indexOf(status) * 2 + Number(comesLast);
  };
  const keyed = tests.map((test) => ({ test, rank: rank(test), name: `${test.place} ${test.label}` }));
  return keyed.sort((a, b) => a.rank - b.rank || (a.name < b.name ? -1 : 1)).map(({ test }) => test);
}

/** @param {Test} test */
export function testMarks({ incident, suite, flaky, noise, overdue }) {
  return trueNames({ check: suite, new: incident?.isNew, flaky, noise, overdue });
}

/** @param {Subject} state */
export function explanation({ status, summary, stoppedBy }) {
  if (status === "not_run") return "No result in this report.";
  if (status !== "skipped") return summary;
  return stoppedBy ? `Likely cause: ${stoppedBy.subject.title}.` : "No cause found.";
}

/** @type {Column<Test>[]} */
const TEST_COLUMNS = [
  stateColumn("Status"),
  {
    name: "Test",
    kind: "titled",
    value: (test) => test.title,
    cell: (test) => twoLines([titleLink(test), ...pills(testMarks(test))], explanation(test)),
  },
  { name: "Summary", exportOnly: true, value: explanation },
  OWNER_COLUMN,
  timeColumn("Last run", (test) => test.at),
  { name: "Recent results", width: 190, kind: "wider number", cell: recentStrip },
  { name: "Source", exportOnly: true, value: (test) => test.source },
  { name: "Id", exportOnly: true, value: (test) => test.id },
  wordsColumn("Marks", testMarks),
];

const TEST_CHIPS = [
  ...URGENCY.map((status) => statusChip(status)),
  ...["new", "flaky", "noise", "overdue"].map((value) => ({ key: "is", value, label: inWords(value) })),
];

/**
 * Tests that did not run are in no total, so they are counted apart.
 * @param {Test[]} tests
 */
function testsSize(tests) {
  const notRun = tests.filter((test) => test.status === "not_run").length;
  const ran = notRun === tests.length && notRun ? "" : count(tests.length - notRun, "test");
  return [ran, notRun && `${count(notRun, "test")} not run`].filter(Boolean).join(", and ");
}

const describeTests = prepared((/** @type {Test[]} */ all) => ({
  byUrgency: failuresFirst(all),
  removed: all.filter((test) => test.removed).length,
}));

export function testsView() {
  const { byUrgency, removed } = describeTests(project.tests);
  const tests = unlessRemoved(byUrgency);
  const menus = ["owner", "layer", "tag", "dimension", "type"];
  if (tests.some((test) => test.suite)) menus.push("source", "suite");
  const { shown, bar } = filtered(tests, testFacets, TEST_CHIPS, menus);
  const whenEmpty = project.tests.length
    ? "No test matches the search."
    : `No test is defined or ran in ${windowText()}.`;
  const removedLink = h("a", { href: address("tests", { q: "is:removed" }) }, count(removed, "removed test"));
  const { heading, rows } = listParts("Tests", testsSize(shown), shown, TEST_COLUMNS, { whenEmpty });
  return [
    heading,
    bar,
    rows,
    removed > 0 &&
      tests.length < byUrgency.length &&
      h("p", { class: "note" }, "Not listed and not counted: ", removedLink, "."),
  ];
}
