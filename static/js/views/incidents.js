/** @import { Column } from "../list.js" */
/** @import { Route } from "../route.js" */
/** @import { Incident, Subject } from "../types.js" */
import { h } from "../dom.js";
import { incidentFacets, trueNames } from "../facets.js";
import { filtered, statusChip } from "../filters.js";
import { count, duration, number } from "../format.js";
import { shortList } from "../list.js";
import { historyOf, incidentAt, isTest, localTime, moment, project, URGENCY, unbuiltBy } from "../project.js";
import { address } from "../route.js";
import { PHONE } from "../screen.js";
import { ticketButton } from "../ticket.js";
import {
  card,
  codeBlock,
  facts,
  filterPills,
  mixedLabel,
  nameLinks,
  reachLinks,
  statusMark,
  titleContent,
  titleLink,
  windowText,
} from "../widgets.js";
import { dayAxis, timeColumn, twoLines, wordsColumn } from "./columns.js";
import { crumbs, figureTiles, listParts, missingView, twoColumns, viewHeading } from "./frame.js";
import { callout, historyCard, storyParagraph } from "./result.js";

const MAX_PHASES = 6;

/** @param {Incident} incident */
function incidentSeconds({ openedAt, closedAt }) {
  return (closedAt ?? project.asOf) - openedAt;
}

/** @param {Incident} incident */
function incidentLength(incident) {
  return `${incident.atLeast ? "at least " : ""}${duration(incidentSeconds(incident))}`;
}

/** @param {Incident} incident */
function incidentMark({ status, label }) {
  return statusMark(status, label);
}

/** @param {Incident} incident */
function ending({ closedAt, removed }) {
  if (!closedAt) return "still open";
  return removed ? "removed" : "closed";
}

/**
 * Returns an instant's place on the timeline, from 0 to 1. On an even scale, last night would be a sliver.
 * @param {number} instant
 */
function placeOf(instant) {
  const span = Math.max(project.asOf - project.dayBounds[0], 1);
  return 1 - Math.sqrt(Math.min(Math.max(project.asOf - instant, 0) / span, 1));
}

/** @param {Incident} incident */
function timelineBar({ openedAt, closedAt, status }) {
  const [start, end] = [placeOf(openedAt), placeOf(closedAt ?? project.asOf)];
  // An open incident is anchored at its right end, so that a very short bar stays inside the track.
  const style = `${closedAt ? `left: ${100 * start}%` : "right: 0"}; width: ${100 * (end - start)}%`;
  const title = `${moment(openedAt)} to ${closedAt ? moment(closedAt) : "now"}`;
  return h("span", { class: "track", title }, h("i", { class: `${status}${closedAt ? "" : " open"}`, style }));
}

/** @type {Column<Incident>} */
const LENGTH_COLUMN = {
  name: "Lasted",
  width: 124,
  kind: "number",
  value: incidentSeconds,
  cell: (incident) => [
    // A phone has no room for the column of dates.
    PHONE.matches && h("span", { class: "line note" }, moment(incident.openedAt)),
    ...twoLines(incidentLength(incident), ending(incident)),
  ],
};

/** @type {Column<Incident>} */
const OUTCOME_COLUMN = {
  name: "Status",
  width: 140,
  kind: "compact",
  value: (incident) => URGENCY.indexOf(incident.status),
  cell: incidentMark,
  exported: ({ label }) => label,
};

/** @type {Column<Incident>} */
const INCIDENT_COLUMN = {
  name: "Incident",
  kind: "titled",
  value: ({ subject }) => subject.title,
  cell: (incident) => {
    const { subject, href, summary, cause, story } = incident;
    const why = story ? story.incidents.length > 1 && story.title : cause && `Likely cause: ${cause.subject.title}`;
    return twoLines(titleLink(subject, href), why || summary);
  },
};

const OPENED_COLUMN = timeColumn("Opened", (/** @type {Incident} */ incident) => incident.openedAt);

/** @type {Column<Incident>[]} */
const INCIDENT_COLUMNS = [
  OUTCOME_COLUMN,
  INCIDENT_COLUMN,
  OPENED_COLUMN,
  { name: "Closed", exportOnly: true, value: ({ closedAt }) => closedAt && localTime(closedAt) },
  LENGTH_COLUMN,
  {
    name: "Timeline",
    width: 340,
    kind: "wider",
    heading: () => dayAxis((day) => placeOf(project.dayBounds[day]), 0.16),
    cell: timelineBar,
  },
  { name: "Owner", exportOnly: true, value: ({ subject }) => subject.owners.join(", ") },
  { name: "Likely cause", exportOnly: true, value: ({ cause }) => cause?.subject.title ?? "" },
  { name: "Story", exportOnly: true, value: ({ story }) => story?.title ?? "" },
  { name: "Tables reached", exportOnly: true, value: ({ reachedTables }) => reachedTables },
  {
    name: "Exposures reached",
    exportOnly: true,
    value: ({ exposures }) => exposures.map(({ name }) => name).join(", "),
  },
  { name: "Message", exportOnly: true, value: ({ message, summary }) => message || summary },
  { name: "Summary", exportOnly: true, value: ({ summary }) => summary },
  { name: "State", exportOnly: true, value: ending },
  wordsColumn("Marks", ({ isNew, atLeast, subject }) =>
    trueNames({ new: isNew, flaky: isTest(subject) && subject.flaky, "at least this long": atLeast }),
  ),
  wordsColumn("Not built", (incident) => unbuiltBy(incident).map(({ title }) => title)),
];

const INCIDENT_CHIPS = [
  { key: "is", value: "open", label: "Open" },
  { key: "is", value: "closed", label: "Closed" },
  { key: "is", value: "new", label: "New" },
  { key: "is", value: "fixed", label: "Just fixed" },
  { key: "is", value: "build", label: "Builds" },
  statusChip("fail"),
  statusChip("error", mixedLabel("error")),
  statusChip("warn"),
];

/**
 * Open incidents come first, the most urgent at the top. Otherwise the order is kept.
 * @param {Incident[]} incidents
 */
function openFirst(incidents) {
  const rank = (/** @type {Incident} */ { closedAt, status }) => (closedAt ? URGENCY.length : URGENCY.indexOf(status));
  return incidents.toSorted((a, b) => rank(a) - rank(b));
}

/** @param {ReturnType<typeof filtered<Incident>>["narrowed"]} narrowed */
function incidentTiles(narrowed) {
  const open = narrowed("open", "closed");
  const closed = narrowed("closed", "open");
  const fixed = closed.found.filter(({ removed }) => !removed);
  const recoveries = Float64Array.from(fixed, incidentSeconds).sort();
  const middle = (recoveries.length - 1) / 2;
  const median = (recoveries[Math.floor(middle)] + recoveries[Math.ceil(middle)]) / 2;
  return figureTiles([
    { label: "Open", value: number(open.found.length), href: open.href },
    { label: "Closed", value: number(closed.found.length), href: closed.href },
    { label: "Median recovery", value: fixed.length ? duration(median) : "–" },
    {
      label: "Longest recovery",
      value: duration(recoveries.at(-1) ?? null) || "–",
      href: fixed.length ? address("incidents", { q: closed.q, sort: "-Lasted" }) : undefined,
    },
  ]);
}

/** @type {Incident[] | undefined} */
let incidentsByUrgency;

export function incidentsView() {
  incidentsByUrgency ??= openFirst(project.incidents);
  const { shown, bar, narrowed } = filtered(incidentsByUrgency, incidentFacets, INCIDENT_CHIPS, [
    "owner",
    "layer",
    "tag",
  ]);
  const whenEmpty = project.incidents.length
    ? "No incident matches the search."
    : `No test or build went wrong in ${windowText()}.`;
  const { heading, rows } = listParts("Incidents", count(shown.length, "incident"), shown, INCIDENT_COLUMNS, {
    whenEmpty,
  });
  const scale = shown.length > 0 && h("p", { class: "note wider" }, "The timeline gives recent days more room.");
  return [heading, incidentTiles(narrowed), bar, rows, scale];
}

/** @param {Incident[]} incidents */
export function incidentsCard(incidents) {
  const columns = [OUTCOME_COLUMN, INCIDENT_COLUMN, OPENED_COLUMN, LENGTH_COLUMN];
  return incidents.length > 0 && card("Incidents", shortList(openFirst(incidents), columns));
}

/**
 * Lists a story's incidents with what each one found, as the page already names their cause.
 * @param {string} heading
 * @param {Incident[]} incidents
 */
export function failuresCard(heading, incidents) {
  /** @type {Column<Incident>} */
  const found = { ...INCIDENT_COLUMN, cell: ({ subject, summary }) => twoLines(titleLink(subject), summary) };
  const tally = h("span", { class: "tally" }, number(incidents.length));
  return (
    incidents.length > 0 && card([heading, " ", tally], shortList(incidents, [OUTCOME_COLUMN, found, OPENED_COLUMN]))
  );
}

/** @param {Subject[]} stopped */
function skippedCard(stopped) {
  const { Tables = [], Tests = [] } = Object.groupBy(stopped, ({ isTable }) => (isTable ? "Tables" : "Tests"));
  const names = facts([
    ["Tables", nameLinks(Tables, 60)],
    ["Tests", nameLinks(Tests, 30)],
  ]);
  return stopped.length > 0 && card("Skipped, likely because of this", names);
}

/** @param {Route} route */
export async function incidentView(route) {
  const incident = incidentAt(route);
  if (!incident) return missingView("incident");
  const { subject, openedAt, closedAt, cause, stopped, run } = incident;
  const removal = incident.removed ? ", and ended by removal, not by a fix" : "";
  const lead = closedAt
    ? `It lasted ${incidentLength(incident)}, from ${moment(openedAt)} to ${moment(closedAt)}${removal}.`
    : `It has been open for ${incidentLength(incident)}, since ${moment(openedAt)}.`;
  // An incident's times are whole seconds, so its first and last results are matched with a margin.
  const during = (await historyOf(subject)).filter(({ at }) => at >= openedAt - 1 && at <= (closedAt ?? Infinity) + 2);
  const phases = incident.phases
    .slice(-MAX_PHASES)
    .flatMap(({ label, at, message }) => [h("p", {}, `${label} from ${moment(at)}`), codeBlock(message)]);
  const main = [
    callout(
      incident.status,
      lead,
      storyParagraph(incident),
      phases.length ? phases : codeBlock(incident.message || incident.summary),
    ),
    skippedCard(stopped),
    historyCard(subject, during, "Results during the incident"),
  ];
  const about = facts([
    [subject.isTable ? "Table" : subject.kind === "job" ? "Job" : "Test", nameLinks([subject])],
    ["Owner", filterPills("incidents", "owner", subject.owners)],
    ["Likely cause", !incident.story && cause && h("a", { href: cause.href }, cause.subject.title)],
    ["Reaches", reachLinks(incident)],
    ["Opened in", run && h("a", { href: run.href }, run.job)],
  ]);
  const marks = [incidentMark(incident), h("span", { class: "pill" }, closedAt ? ending(incident) : "open")];
  return [
    crumbs("Incident"),
    viewHeading(titleContent(subject), marks, ticketButton(subject, incident)),
    twoColumns(main, [card("About", about)]),
  ];
}
