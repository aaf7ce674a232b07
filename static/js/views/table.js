/** @import { Route } from "../route.js" */
/** @import { Execution, GraphNode, Table, TableDetail } from "../types.js" */
import { chart, durationFigure, trendFigure } from "../charts.js";
import { h } from "../dom.js";
import { count, duration, number } from "../format.js";
import { detailOf, historyOf, moment, project, tablesOf } from "../project.js";
import { ticketButton } from "../ticket.js";
import {
  aboutCard,
  card,
  cardBody,
  facts,
  filterPills,
  hasNoBuild,
  lineageAddress,
  nameLinks,
  note,
  scoreBadge,
  sqlCard,
  stateMark,
} from "../widgets.js";
import { acknowledgeButton, acknowledgementNote } from "./acknowledgements.js";
import { adviceCard } from "./advice.js";
import { exposureView } from "./dashboards.js";
import { changeText, slowerPill } from "./durations.js";
import { crumbs, missingView, twoColumns, viewHeading } from "./frame.js";
import { incidentsCard } from "./incidents.js";
import { historyCard, resultCallout } from "./result.js";
import { budgetText, sloAddress } from "./slos.js";
import { storiesCard } from "./stories.js";
import { columnsCard } from "./table-columns.js";
import { tableKind } from "./tables.js";

/** @param {TableDetail} detail */
function tableTrendCard({ passed, total }) {
  const points = total.map((ran, day) => ({
    score: ran ? (100 * passed[day]) / ran : null,
    text: `${number(passed[day])} of ${count(ran, "test")}`,
  }));
  return total.some(Boolean) && card("Score by day", cardBody(chart(trendFigure(points))));
}

/**
 * @param {Table} table
 * @param {Execution[]} history
 */
function durationCard(table, history) {
  const built = history.filter(({ status, seconds }) => status === "pass" && seconds !== null);
  if (built.length < 2 || table.medianSeconds === null) return null;
  const latest = note(
    `Latest ${duration(table.successSeconds)} (${changeText(table)}). The dotted line is the median, ${duration(table.medianSeconds)}.`,
  );
  return card(
    ["Build time ", ...slowerPill(table)],
    cardBody(chart(durationFigure(built, table.medianSeconds))),
    latest,
  );
}

/** @param {GraphNode} node */
function neighboursCard(node) {
  const sides = facts([
    ["Upstream", node.parents.length ? nameLinks(node.parents) : note("Nothing")],
    ["Downstream", node.children.length ? nameLinks(node.children) : note("Nothing")],
  ]);
  return card("Lineage", sides, h("a", { href: lineageAddress(node) }, "Show graph"));
}

/** @param {Route} route */
export async function tableView({ id }) {
  const table = project.nodes.find((each) => each.id === id);
  if (!table) return missingView("table");
  if (table.kind === "exposure") return exposureView(table, neighboursCard(table));
  /** @type {TableDetail} */
  const detail = await detailOf(table);
  const history = await historyOf(table);
  const isBuilt = !hasNoBuild(table) && table.materialization !== "ephemeral";
  const main = [
    ((isBuilt && table.status !== "pass") || table.removed) && resultCallout(table, detail.message),
    acknowledgementNote(detail),
    storiesCard(table),
    table.heldBack && h("p", { class: "callout warn" }, `Its badge is not green, because ${table.heldBack}.`),
    await columnsCard(table, detail),
    await adviceCard(table),
    tableTrendCard(detail),
    durationCard(table, history),
    sqlCard("Compiled SQL", detail.sql),
    historyCard(table, history),
    incidentsCard(
      project.incidents.filter(({ subject, stopped }) => tablesOf(subject).includes(table) || stopped.includes(table)),
    ),
  ];
  const about = facts([
    ["Owner", filterPills("tables", "owner", table.owners)],
    ["Project", table.project && filterPills("tables", "project", [table.project])],
    ["Layer", filterPills("tables", "layer", table.layers)],
    ["Tags", filterPills("tables", "tag", table.tags)],
    ["Stored as", [table.database, table.schema, detail.alias].filter(Boolean).join(".")],
    ["Defined in", table.path],
    ["Last build", table.run && h("a", { href: table.run.href }, moment(table.at))],
    ["Uptime", table.slo && h("a", { href: sloAddress(table) }, `${table.slo.uptime}%, target ${table.slo.target}%`)],
    ["Error budget", table.slo && budgetText(table.slo)],
  ]);
  const side = [aboutCard(detail.description, about), neighboursCard(table)];
  return [
    crumbs(tableKind(table)),
    viewHeading(
      table.name,
      [scoreBadge(table), isBuilt && stateMark(table)],
      isBuilt && [
        ticketButton(table),
        acknowledgeButton("test", table, table.incident, table.incident?.story?.title ?? table.title),
      ],
    ),
    twoColumns(main, side),
  ];
}
