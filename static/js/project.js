/** @import { Route } from "./route.js" */
/** @import { Execution, Incident, Project, Run, Story, StoryDetail, Subject, Test } from "./types.js" */
import { chunk } from "./chunks.js";
import { timeFormats } from "./format.js";
import { filterText } from "./query.js";
import { address, incidentAddress, itemAddress } from "./route.js";

/**
 * @param {Record<string, any[]>} columns
 * @returns {any[]}
 */
export function toRows(columns) {
  const names = Object.keys(columns);
  // Rows are copied from one blank object, because browsers are slower with objects that were built key by key.
  const blank = { ...Object.fromEntries(names.map((name) => [name, null])) };
  const rows = Object.values(columns)[0].map(() => /** @type {any} */ ({ ...blank }));
  for (const name of names) {
    const column = columns[name];
    for (let index = 0; index < rows.length; index++) rows[index][name] = column[index];
  }
  return rows;
}

/**
 * Turns columns into objects, and replaces each index by the object that it refers to.
 * @param {any} core
 * @returns {Project}
 */
function linkProject(core) {
  const tests = toRows(core.tests);
  const tables = toRows(core.tables);
  const jobs = toRows(core.jobs);
  const exposures = toRows(core.exposures);
  const incidents = toRows(core.incidents);
  const stories = toRows(core.stories);
  const runs = toRows(core.runs);
  const nodes = [...tables, ...exposures];
  const subjects = [...tests, ...tables, ...jobs];
  const nodeAt = (/** @type {number} */ index) => nodes[index];
  for (const [index, item] of [...tests, ...nodes].entries()) item.detailIndex = index;
  for (const node of nodes) {
    node.href = itemAddress("table", node.id);
    node.children = [];
    node.parents = node.parents.map(nodeAt);
  }
  for (const node of nodes) for (const parent of node.parents) parent.children.push(node);
  for (const table of tables) {
    table.isTable = true;
    table.title = table.name;
    table.tests = [];
  }
  for (const test of tests) {
    test.isTable = false;
    test.title = test.place ? `${test.label} on ${test.place}` : test.label;
    test.href = itemAddress("test", test.id);
    test.tables = test.tables.map(nodeAt);
    if (!test.removed) for (const table of test.tables) table.tests.push(test);
  }
  for (const job of jobs) {
    job.isTable = false;
    job.kind = "job";
    job.title = job.label;
    job.href = address("runs", { q: filterText("job", job.label) });
  }
  for (const run of runs) run.href = itemAddress("run", run.id);
  for (const exposure of exposures) exposure.reachedBy = [];
  for (const state of subjects) {
    state.run = runs[state.run] ?? null;
    state.incident = incidents[state.incident] ?? null;
    state.stoppedBy = incidents[state.stoppedBy] ?? null;
    state.incidents = [];
    state.searchText = `${state.title} ${state.id} ${state.owners} ${state.tags} ${state.summary}`.toLowerCase();
  }
  for (const incident of incidents) {
    incident.subject = subjects[incident.subject];
    incident.href = incidentAddress(incident.subject.id, incident.openedAt);
    incident.reachHref = incidentAddress(incident.subject.id, incident.openedAt, "reach");
    incident.run = runs[incident.run] ?? null;
    incident.stopped = incident.stopped.map((/** @type {number} */ index) => subjects[index]);
    incident.subject.incidents.push(incident);
    incident.cause = incidents[incident.cause] ?? null;
    incident.exposures = incident.exposures.map(nodeAt);
    if (!incident.closedAt) for (const exposure of incident.exposures) exposure.reachedBy.push(incident);
  }
  for (const story of stories) {
    story.href = itemAddress("story", story.id);
    story.incidents = story.incidents.map((/** @type {number} */ index) => incidents[index]);
    for (const key of ["causes", "tables", "exposures"]) story[key] = story[key].map(nodeAt);
    for (const incident of story.incidents) incident.story = story;
  }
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
 * Returns the subject's executions, oldest first.
 * @param {Subject} subject
 */
export async function historyOf(subject) {
  const columns = await chunk("executions");
  return Array.from({ length: subject.drawnRows }, (_, index) =>
    executionAt(columns, subject, subject.firstRow + index),
  );
}

/** @param {Run} run */
export async function resultsOf(run) {
  const columns = await chunk("executions");
  const position = project.runs.indexOf(run);
  const results = [];
  for (const subject of project.subjects) {
    const end = subject.firstRow + subject.drawnRows;
    for (let row = subject.firstRow; row < end; row++)
      if (columns.run[row] === position) results.push(executionAt(columns, subject, row));
  }
  return results;
}
