/** @import { Route } from "../route.js" */
/** @import { Test, TestDetail } from "../types.js" */
import { h } from "../dom.js";
import { duration, number } from "../format.js";
import { detailOf, historyOf, moment, project } from "../project.js";
import { ticketButton } from "../ticket.js";
import {
  aboutCard,
  card,
  facts,
  filterPills,
  nameLinks,
  pills,
  sqlCard,
  stateMark,
  statusLabel,
  titleContent,
} from "../widgets.js";
import { acknowledgeButton, acknowledgementNote } from "./acknowledgements.js";
import { adviceCard } from "./advice.js";
import { anomalyCard, freshnessCard, partsCard, sampleCard } from "./evidence.js";
import { crumbs, missingView, twoColumns, viewHeading } from "./frame.js";
import { incidentsCard } from "./incidents.js";
import { historyCard, resultCallout } from "./result.js";
import { testMarks } from "./tests.js";

/** @type {Record<string, string>} */
const TEST_KINDS = {
  data: "Data test",
  unit: "Unit test",
  anomaly: "Anomaly test",
  schema: "Schema test",
  freshness: "Source freshness",
};

/**
 * @param {Test} test
 * @param {TestDetail} detail
 */
function caveats({ status, lastVerdict, flaky, noise, overdue, at }, { lastVerdictAt }) {
  const last = lastVerdict
    ? `Last verdict: ${statusLabel(lastVerdict).toLowerCase()}, on ${moment(lastVerdictAt)}.`
    : "It has no verdict in this report.";
  return [
    (status === "skipped" || status === "unknown") && last,
    status === "error" && "The test itself could not run, so it says nothing about the data.",
    overdue &&
      `It is overdue: it has not run for ${duration(project.asOf - (at ?? 0))}, over three times its usual gap.`,
    flaky && "It is flaky: three or more incidents within its last 30 verdicts.",
    noise && "It is only noise: it has warned on nearly every run for two weeks.",
  ].map((sentence) => sentence && h("p", {}, sentence));
}

/**
 * @param {Test} test
 * @param {TestDetail} detail
 */
function testFacts(test, { severity, path, name, amount, failedRows, detailAt }) {
  const counted = test.kind !== "freshness" && (test.status === "warn" || test.status === "fail");
  const hasOtherCount = counted && detailAt === test.at && failedRows !== amount;
  return facts([
    [test.tables.length > 1 ? "Tables" : "Table", nameLinks(test.tables)],
    ["Project", test.project && filterPills("tests", "project", [test.project])],
    ["Column", test.column],
    ["Source", test.source],
    ["Suite", test.suite && filterPills("tests", "suite", [test.suite])],
    ["Owner", filterPills("tests", "owner", test.owners)],
    ["Tags", filterPills("tests", "tag", test.tags)],
    ["Dimension", filterPills("tests", "dimension", [test.dimension])],
    ["Severity", severity],
    ["Failures", counted && amount !== null && number(amount)],
    ["Rows affected", hasOtherCount && failedRows !== null && number(failedRows)],
    ["Last run", test.run && h("a", { href: test.run.href }, moment(test.at))],
    ["Usually takes", duration(test.medianSeconds)],
    ["Defined in", path],
    [test.suite ? "Id" : "Name in dbt", name !== test.label && test.kind !== "freshness" && name],
  ]);
}

/** @param {Route} route */
export async function testView({ id }) {
  const test = project.tests.find((each) => each.id === id);
  if (!test) return missingView("test");
  /** @type {TestDetail} */
  const detail = await detailOf(test);
  const main = [
    resultCallout(test, detail.parts && test.status !== "error" ? "" : detail.message, caveats(test, detail)),
    acknowledgementNote(detail),
    await adviceCard(test),
    freshnessCard(test, detail),
    sampleCard(test, detail),
    anomalyCard(test, detail),
    partsCard(test, detail),
    sqlCard("SQL", detail.sql),
    historyCard(test, await historyOf(test)),
    incidentsCard(test.incidents),
  ];
  const side = [
    aboutCard(detail.description, testFacts(test, detail)),
    detail.settings.length > 0 && card("Settings", facts(detail.settings)),
  ];
  return [
    crumbs(test.suite ? "Check" : TEST_KINDS[test.kind]),
    viewHeading(
      titleContent(test),
      [stateMark(test), ...pills(testMarks(test))],
      [ticketButton(test), acknowledgeButton("test", test, test.incident, test.incident?.story?.title ?? test.title)],
    ),
    twoColumns(main, side),
  ];
}
