/** @import { Route } from "./route.js" */
/** @import { Execution, Incident, Project, Run, Story, StoryDetail, Subject, Test } from "./types.js" */
import { chunk } from "./chunks.js";
import { timeFormats } from "./format.js";
import { filterText } from "./query.js";
import { address, incidentAddress, itemAddress } from "./route.js";
import { referrers, toRows } from "./rows.js";

/**
 * Turns columns into objects, and replaces each index by the object that it refers to.
 * @param {any} core
 * @returns {Project}
 */
function linkProject(core) {
  /** @typedef {NonNullable<Parameters<typeof toRows>[1]>} Fields */
  /** @type {Fields[string]} */
  const nodesAt = (_, indexes) => indexes.map((/** @type {number} */ index) => nodes[index]);
  /** @type {Fields[string]} */
  const incidentOrNull = (_, index) => incidents[index] ?? null;
  /** @type {Fields[string]} */
  const runOrNull = (_, index) => runs[index] ?? null;
  /** @type {Fields} */
  const stateFields = {
    isTable: () => false,
    run: runOrNull,
    incident: incidentOrNull,
    stoppedBy: incidentOrNull,
    incidents: referrers(
      () => incidents,
      ({ subject }) => [subject],
    ),
    searchText: ({ title, id, owners, tags, summary }) => `${title} ${id} ${owners} ${tags} ${summary}`.toLowerCase(),
  };
  /** @type {Fields} */
  const nodeFields = {
    href: ({ id }) => itemAddress("table", id),
    detailIndex: (node) => tests.length + nodes.indexOf(node),
    parents: nodesAt,
    children: referrers(
      () => nodes,
      ({ parents }) => parents,
    ),
  };
  const tests = toRows(core.tests, {
    ...stateFields,
    title: ({ label, place }) => (place ? `${label} on ${place}` : label),
    href: ({ id }) => itemAddress("test", id),
    detailIndex: ({ position }) => position,
    tables: nodesAt,
  });
  const tables = toRows(core.tables, {
    ...stateFields,
    ...nodeFields,
    isTable: () => true,
    title: ({ name }) => name,
    tests: referrers(
      () => tests,
      (test) => (test.removed ? [] : test.tables),
    ),
  });
  const jobs = toRows(core.jobs, {
    ...stateFields,
    kind: () => "job",
    title: ({ label }) => label,
    href: ({ label }) => address("runs", { q: filterText("job", label) }),
  });
  const exposures = toRows(core.exposures, {
    ...nodeFields,
    reachedBy: referrers(
      () => incidents,
      (incident) => (incident.closedAt ? [] : incident.exposures),
    ),
  });
  const storiesOf = referrers(
    () => stories,
    (story) => story.incidents,
  );
  const incidents = toRows(core.incidents, {
    subject: (_, index) => subjects[index],
    href: ({ subject, openedAt }) => incidentAddress(subject.id, openedAt),
    reachHref: ({ subject, openedAt }) => incidentAddress(subject.id, openedAt, "reach"),
    run: runOrNull,
    stopped: (_, indexes) => indexes.map((/** @type {number} */ index) => subjects[index]),
    cause: incidentOrNull,
    exposures: nodesAt,
    story: (incident) => storiesOf(incident).at(-1),
  });
  const stories = toRows(core.stories, {
    href: ({ id }) => itemAddress("story", id),
    incidents: (_, indexes) => indexes.map((/** @type {number} */ index) => incidents[index]),
    causes: nodesAt,
    tables: nodesAt,
    exposures: nodesAt,
  });
  const runs = toRows(core.runs, { href: ({ id }) => itemAddress("run", id) });
  const nodes = tables.concat(exposures);
  const subjects = tests.concat(tables, jobs);
  return { ...core, subjects, nodes, tests, tables, jobs, exposures, incidents, stories, runs };
}

export const project = linkProject(await chunk("core"));
export const { localTime, moment } = timeFormats(project.zone);
export const URGENCY = project.urgency;

/**
 * @param {Subject} subject
 * @returns {subject is Test}
 */
export function isTest(subject) {
  return !subject.isTable && subject.kind !== "job";
}

/** @param {Subject} subject */
export function tablesOf(subject) {
  if (subject.kind === "job") return [];
  return subject.isTable ? [subject] : subject.tables;
}

/**
 * Returns the tables that dbt skipped because of this incident.
 * @param {Incident} incident
 */
export function unbuiltBy({ stopped }) {
  return stopped.filter(({ isTable }) => isTable);
}

/**
 * An address may name any time within the incident, so that it still works once the start has left the window.
 * @param {Route} route
 */
export function incidentAt({ id, settings }) {
  const instant = Date.parse(settings.get("at") ?? "") / 1000;
  return project.incidents.find(
    ({ subject, openedAt, closedAt, atLeast }) =>
      subject.id === id && (atLeast || openedAt <= instant) && instant < (closedAt ?? Infinity),
  );
}

/**
 * @param {{detailIndex: number}} item
 * @returns {Promise<any>}
 */
export async function detailOf({ detailIndex }) {
  const details = await chunk(`details-${Math.floor(detailIndex / project.detailsPerChunk)}`);
  return details[detailIndex % project.detailsPerChunk];
}

/**
 * @param {Story} story
 * @returns {Promise<StoryDetail>}
 */
export async function evidenceOf({ id }) {
  return (await chunk("stories"))[id];
}

/**
 * Returns the incident's story, unless that names no cause but the incident's own subject.
 * @param {Incident | null | undefined} incident
 */
export function knownCause(incident) {
  const story = incident?.story;
  return story && story.title !== incident.subject.title ? story : null;
}

/** Each column is a chunk, and they are unpacked in turn, so that none of it is a long task. */
export async function executionColumns() {
  const columns = await chunk("executions");
  for (const name of ["run", "status", "offset", "duration", "amount", "message"])
    columns[name] ??= await chunk(`executions-${name}`);
  return columns;
}

/**
 * @param {any} columns
 * @param {Subject} subject
 * @param {number} row
 * @returns {Execution}
 */
function executionAt(columns, subject, row) {
  const run = project.runs[columns.run[row]];
  const status = project.statusNames[columns.status[row]];
  return {
    subject,
    run,
    status,
    at: run.startedAt + columns.offset[row] / 10,
    seconds: columns.duration[row] < 0 || status === "skipped" ? null : columns.duration[row] / 100,
    amount: columns.amount[row] < 0 ? null : columns.amount[row],
    message: columns.messages[columns.message[row]],
  };
}

/**
 * Returns the subject's latest executions, oldest first.
 * @param {Subject} subject
 */
export async function historyOf(subject, most = Infinity) {
  const columns = await executionColumns();
  const length = Math.min(subject.drawnRows, most);
  const first = subject.firstRow + subject.drawnRows - length;
  return Array.from({ length }, (_, index) => executionAt(columns, subject, first + index));
}

/** @param {Run} run */
export async function resultsOf(run) {
  const columns = await executionColumns();
  const position = project.runs.indexOf(run);
  const results = [];
  for (const subject of project.subjects) {
    const { firstRow, drawnRows } = subject;
    for (let row = firstRow; row < firstRow + drawnRows; row++)
      if (columns.run[row] === position) results.push(executionAt(columns, subject, row));
  }
  return results;
}
