/** @import { Facets } from "./query.js" */
/** @import { Execution, Exposure, Incident, Job, Run, Status, Story, Subject, Table, Test } from "./types.js" */
import { isTest, project } from "./project.js";
import { prepared } from "./rows.js";

/**
 * Returns the names of the conditions that are true.
 * @param {Record<string, unknown>} conditions
 */
export function trueNames(conditions) {
  return Object.keys(conditions).filter((name) => conditions[name]);
}

/**
 * A failed build has the status error, but it must also be found by "failed".
 * @param {Status} status
 * @param {boolean} isBuild
 */
function statusValues(status, isBuild) {
  return isBuild && status === "error" ? [status, "build_failed"] : [status];
}

const foldersOf = prepared((/** @type {Table} */ { path }) => {
  const folders = path.split("/").slice(0, -1);
  return folders.map((_, depth) => folders.slice(0, depth + 1).join("/"));
});
const schemasOf = prepared((/** @type {Table} */ { database, schema }) => [`${database}.${schema}`, database, schema]);

/**
 * Returns the filters that match an item by the tables that it belongs to.
 * @template {object} Item
 * @param {(item: Item) => Table[]} getTables
 * @returns {Facets<Item>["filters"]}
 */
function tableFilters(getTables) {
  return {
    table: prepared((item) => getTables(item).map((table) => table.name)),
    badge: (item) => getTables(item).map((table) => table.badge),
    folder: prepared((item) => getTables(item).flatMap(foldersOf)),
    schema: prepared((item) => getTables(item).flatMap(schemasOf)),
  };
}

/** @type {Facets<Subject>["filters"]} */
const stateFilters = {
  project: (state) => [state.project],
  owner: (state) => state.owners,
  tag: (state) => state.tags,
  layer: (state) => state.layers,
  kind: (state) => [state.kind],
  cause: (state) => [state.stoppedBy?.subject.id ?? "none"],
};

/** @type {Facets<Subject>["conditions"]} */
const stateConditions = {
  new: (state) => state.incident?.isNew,
  fixed: (state) => state.incidents.some((incident) => incident.fixed),
  open: (state) => state.incident,
  flaky: (state) => isTest(state) && state.flaky,
  noise: (state) => isTest(state) && state.noise,
  overdue: (state) => isTest(state) && state.overdue,
};

/**
 * Returns conditions that are true of an item when they are true of any of its tests or builds.
 * @template Item
 * @param {string[]} names
 * @param {(item: Item) => Subject[]} statesOf
 * @returns {Facets<Item>["conditions"]}
 */
export function conditionsThrough(names, statesOf) {
  return Object.fromEntries(names.map((name) => [name, (item) => statesOf(item).some(stateConditions[name])]));
}

const nameText = prepared((/** @type {{title: string}} */ { title }) => title.toLowerCase());

/** @type {Facets<Test>} */
export const testFacets = {
  name: nameText,
  has: (test, word) => test.searchText.includes(word),
  filters: {
    ...stateFilters,
    ...tableFilters((/** @type {Test} */ test) => test.tables),
    status: (test) => [test.status],
    dimension: (test) => [test.dimension],
    type: (test) => [test.type || "singular"],
    source: (test) => [test.source],
    suite: (test) => [test.suite],
    column: (test) => [test.column, ...(test.columns ?? []).map(({ name }) => name)],
  },
  conditions: { ...stateConditions, removed: (test) => test.removed, scored: (test) => test.status !== "not_run" },
};

/** @type {Facets<Table>} */
export const tableFacets = {
  name: nameText,
  has: (table, word) => table.searchText.includes(word) || table.materialization === word,
  filters: {
    ...stateFilters,
    ...tableFilters((/** @type {Table} */ table) => [table]),
    status: prepared((table) => [
      ...new Set([...statusValues(table.status, true), ...table.tests.map((test) => test.status)]),
    ]),
    column: (table) => table.columns.map(({ name }) => name),
    dimension: prepared((table) => [
      ...new Set(table.tests.filter((test) => test.results).map((test) => test.dimension)),
    ]),
  },
  conditions: {
    ...conditionsThrough(Object.keys(stateConditions), (/** @type {Table} */ table) => [table, ...table.tests]),
    removed: (table) => table.removed,
    slower: (table) => table.slower,
    met: (table) => table.slo?.met,
    missed: (table) => table.slo && !table.slo.met,
    down: (table) => table.slo?.isDown,
    tested: (table) => table.total,
    untested: (table) => !table.total,
    partial: (table) => table.total && table.testedColumns < table.columnCount,
    unbuilt: (table) => ["fail", "error", "skipped"].includes(table.status),
  },
};

/** @type {Facets<Job>["filters"]} */
const jobFilters = { ...stateFilters, status: (job) => [job.status] };

/**
 * Returns a subject's values for a filter, or none if the filter does not apply to its kind.
 * @param {Subject} subject
 * @param {string} key
 */
function filterValues(subject, key) {
  // A build is about no one column.
  if (subject.isTable && key === "column") return [];
  if (subject.isTable) return tableFacets.filters[key]?.(subject) ?? [];
  if (subject.kind === "job") return jobFilters[key]?.(subject) ?? [];
  return testFacets.filters[key](subject);
}

/**
 * These filters match an item by the test, table or job that it is about.
 * @type {Facets<{subject: Subject | null}>["filters"]}
 */
export const subjectFilters = Object.fromEntries(
  Object.keys(testFacets.filters).map((key) => [key, ({ subject }) => (subject ? filterValues(subject, key) : [])]),
);

const messageText = prepared((/** @type {Incident | Execution} */ { message }) => message.toLowerCase());

/**
 * @param {Incident | Execution} item
 * @param {string} word
 */
function hasWord(item, word) {
  return item.subject.searchText.includes(word) || messageText(item).includes(word);
}

/**
 * Returns the days of the report that a span of time touches, such as "2027-01-31".
 * @param {number} start
 * @param {number} end
 */
function daysBetween(start, end) {
  const { days, dayBounds } = project;
  return days.filter((_, day) => start < dayBounds[day + 1] && (end > dayBounds[day] || start >= dayBounds[day]));
}

/** @type {Facets<Incident>} */
export const incidentFacets = {
  name: ({ subject }) => nameText(subject),
  has: hasWord,
  filters: {
    ...subjectFilters,
    status: ({ status, isBuild }) => statusValues(status, isBuild),
    job: (incident) => [incident.run?.job ?? incident.subject.title],
    on: prepared(({ openedAt, closedAt }) => daysBetween(openedAt, closedAt ?? Infinity)),
  },
  conditions: {
    ...conditionsThrough(["flaky", "noise", "overdue"], (/** @type {Incident} */ incident) => [incident.subject]),
    open: (incident) => !incident.closedAt,
    closed: (incident) => incident.closedAt,
    new: (incident) => incident.isNew,
    fixed: (incident) => incident.fixed,
    removed: (incident) => incident.removed,
    build: (incident) => incident.isBuild,
  },
};

/**
 * A story matches by any of its incidents, and by its own status and owners.
 * @type {Facets<Story>}
 */
export const storyFacets = {
  name: (story) => story.incidents.map(({ subject }) => nameText(subject)).join(" "),
  has: (story, word) => story.title.toLowerCase().includes(word) || story.incidents.some((each) => hasWord(each, word)),
  filters: {
    ...Object.fromEntries(
      Object.entries(incidentFacets.filters).map(([key, values]) => [
        key,
        (/** @type {Story} */ story) => story.incidents.flatMap(values),
      ]),
    ),
    status: ({ status, incidents }) =>
      statusValues(
        status,
        incidents.some((each) => each.isBuild && each.status === status),
      ),
    owner: (story) => story.owners,
  },
  conditions: { open: () => true, new: (story) => story.isNew, known: (story) => story.isKnown },
};

/** @type {Facets<Exposure>} */
export const exposureFacets = {
  has: ({ name, id }, word) => `${name} ${id.split(".").at(-1)}`.toLowerCase().includes(word),
  filters: {
    status: ({ verdict }) => [project.labels.verdict[verdict].status],
    owner: ({ owners, onIt }) => [...owners, ...onIt],
    tag: ({ tags }) => tags,
    type: ({ type }) => [type],
    table: ({ parents }) => parents.map(({ name }) => name),
  },
  conditions: Object.fromEntries(
    Object.keys(project.labels.verdict).map((name) => [name, ({ verdict }) => verdict === name]),
  ),
};

/** @type {Facets<Execution>} */
export const executionFacets = {
  name: ({ subject }) => nameText(subject),
  has: hasWord,
  filters: { ...subjectFilters, status: ({ status, subject }) => statusValues(status, subject.isTable) },
  conditions: { build: ({ subject }) => subject.isTable },
};

/** @type {Facets<Run>} */
export const runFacets = {
  has: (run, word) =>
    `${run.job} ${run.command} ${run.selection} ${run.target} ${run.gitSha} ${run.id}`.toLowerCase().includes(word),
  filters: {
    status: (run) => (run.isMissed ? [] : statusValues(run.status, true)),
    job: (run) => [run.job],
    project: (run) => [run.project],
    on: prepared(({ startedAt }) => daysBetween(startedAt, startedAt)),
  },
  conditions: { missed: (run) => run.isMissed },
};
