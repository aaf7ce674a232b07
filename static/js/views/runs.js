/** @import { Column } from "../list.js" */
/** @import { Route } from "../route.js" */
/** @import { Execution, Job, Run, Status } from "../types.js" */
import { h } from "../dom.js";
import { csvButton } from "../export.js";
import { executionFacets, runFacets } from "../facets.js";
import { filtered, statusChip } from "../filters.js";
import { count, duration, number } from "../format.js";
import { list, listAsRows } from "../list.js";
import { moment, project, resultsOf, URGENCY } from "../project.js";
import { address } from "../route.js";
import { card, facts, mixedLabel, note, statusMark, titleLink, windowText } from "../widgets.js";
import { durationColumn, MESSAGE_COLUMN, RESULT_COLUMN, timeColumn, twoLines } from "./columns.js";
import { crumbs, listParts, missingView, plainCard, viewHeading } from "./frame.js";
import { threadsCard } from "./threads.js";

/** @type {Record<Status, string>} */
const OUTCOMES = {
  pass: "Succeeded",
  warn: "Warned",
  fail: "Failed",
  error: "Had errors",
  skipped: "Skipped some",
  unknown: "Unknown",
  not_run: "No results",
};

/** @param {Run} run */
function outcomeMark({ status, rowLimit, isMissed }) {
  if (isMissed) return statusMark("not_run", "Missed");
  if (rowLimit && (status === "pass" || status === "not_run")) return statusMark("not_run", "Not counted");
  return statusMark(status, OUTCOMES[status]);
}

/** @param {Run} run */
function typedCommand({ command, selection, fullRefresh, rowLimit, recorded, isMissed }) {
  if (isMissed) return "It was due, and did not run";
  if (!recorded) return "This run's command was not recorded";
  if (selection.startsWith("suite:")) return `dqreport check --suite ${selection.slice("suite:".length)}`;
  const chosen = selection && `--select ${selection}`.replace("--select selector:", "--selector ");
  const subcommand = command === "freshness" ? "source freshness" : command;
  return ["dbt", subcommand, chosen, fullRefresh && "--full-refresh", rowLimit].filter(Boolean).join(" ");
}

/** @param {Run} run */
function runCounts(run) {
  const links = URGENCY.filter((status) => run.counts[status]).map((status) => {
    const total = number(run.counts[status]);
    const label = `${total} ${mixedLabel(status).toLowerCase()}`;
    const href = `${run.href}?q=status:${status}`;
    return h("a", { class: `status ${status}`, href, title: label, "aria-label": label }, total);
  });
  return h("span", { class: "run-counts" }, links);
}

/** @param {Run} run */
function jobLink({ url }) {
  return url && h("a", { href: url, target: "_blank", rel: "noopener" }, "Open job");
}

/** @type {Column<Run>[]} */
const RUN_COLUMNS = [
  { name: "Outcome", width: 136, kind: "compact", value: (run) => outcomeMark(run).textContent, cell: outcomeMark },
  {
    name: "Run",
    value: (run) => run.job,
    cell: (run) => {
      const details = [typedCommand(run), run.target].filter((words) => words && words !== run.job);
      return twoLines(h("a", { class: "title", href: run.href }, run.job), details.join(" · "));
    },
  },
  { name: "Command", exportOnly: true, value: typedCommand },
  { name: "Target", exportOnly: true, value: (run) => run.target },
  timeColumn("Started", (run) => run.startedAt, ""),
  durationColumn("Took", (run) => run.seconds, "wide"),
  {
    name: "Results",
    width: 270,
    kind: "wide spaced",
    cell: runCounts,
    exported: (run) => Array.from(runCounts(run).querySelectorAll("a"), ({ title }) => title).join(", "),
  },
  {
    name: "Commit",
    width: 84,
    kind: "wider",
    value: (run) => run.gitSha,
    cell: (run) => h("code", {}, run.gitSha.slice(0, 7)),
  },
  { name: "Job", width: 92, kind: "wider", value: (run) => run.url, cell: jobLink },
];

const RUN_CHIPS = [
  ...URGENCY.map((status) => statusChip(status, OUTCOMES[status])),
  { key: "is", value: "missed", label: "Missed" },
];

/**
 * Returns a row for each run that the job missed. It leads to the incident.
 * @param {Job} job
 * @returns {Run[]}
 */
function missedRuns(job) {
  return job.missed.map((due) => ({
    ...{ id: "", command: "", selection: "", rowLimit: "", target: "", url: "", gitSha: "", dbtVersion: "" },
    ...{ recorded: false, fullRefresh: false, seconds: null, status: "not_run", counts: {} },
    isMissed: true,
    job: job.title,
    project: job.project,
    startedAt: due,
    href: job.incidents.find(({ openedAt }) => openedAt <= due)?.href ?? job.href,
  }));
}

export function runsView() {
  const runs = [...project.runs, ...project.jobs.flatMap(missedRuns)].sort((a, b) => a.startedAt - b.startedAt);
  const { shown, bar } = filtered(runs.reverse(), runFacets, RUN_CHIPS, ["job"]);
  const missed = shown.filter(({ isMissed }) => isMissed).length;
  const ran = count(shown.length - missed, "run");
  const size = !missed
    ? ran
    : missed === shown.length
      ? count(missed, "missed run")
      : `${ran}, and ${number(missed)} missed`;
  const whenEmpty = runs.length ? "No run matches the search." : `dbt did not run in ${windowText()}.`;
  const { heading, rows } = listParts("Runs", size, shown, RUN_COLUMNS, { whenEmpty });
  return [heading, bar, rows];
}

/** @type {Column<Execution>[]} */
const RESULT_COLUMNS = [
  RESULT_COLUMN,
  { name: "Item", kind: "titled", value: ({ subject }) => subject.title, cell: ({ subject }) => titleLink(subject) },
  MESSAGE_COLUMN,
  durationColumn("Took", ({ seconds }) => seconds),
];

const RESULT_CHIPS = [
  ...URGENCY.map((status) => statusChip(status, mixedLabel(status))),
  { key: "is", value: "build", label: "Builds" },
];

/**
 * The last run's parts are kept, so that typing a search does not make them again.
 * @type {{run: Run, results: Execution[], timeline: HTMLElement} | undefined}
 */
let openedRun;

/** @param {Run} run */
async function runParts(run) {
  if (openedRun?.run !== run) {
    const byStatus = Map.groupBy(await resultsOf(run), ({ status }) => status);
    const results = URGENCY.flatMap((status) => byStatus.get(status) ?? []);
    openedRun = { run, results, timeline: await threadsCard(run) };
  }
  return openedRun;
}

/** @param {Route} route */
export async function runView({ id }) {
  const run = project.runs.find((each) => each.id === id);
  if (!run) return missingView("run");
  const { results, timeline } = await runParts(run);
  const { shown, bar } = filtered(results, executionFacets, RESULT_CHIPS, ["owner", "layer"]);
  const total = Object.values(run.counts).reduce((sum, each) => sum + each, 0);
  const about = facts([
    ["Command", h("code", {}, typedCommand(run))],
    ["Target", run.target],
    ["Started", moment(run.startedAt)],
    ["Took", duration(run.seconds)],
    ["Commit", run.gitSha && h("code", {}, run.gitSha.slice(0, 12))],
    ["dbt", run.dbtVersion],
    ["Job", jobLink(run)],
  ]);
  about.classList.add("across");
  const whenEmpty = results.length ? "No result matches the search." : "This run has no result in the report.";
  const trimmed =
    total > results.length &&
    note(`${number(total - results.length)} older results are left out by --executions-limit.`);
  const title = [run.job, h("span", { class: "on" }, ` ${moment(run.startedAt)}`)];
  const csv = csvButton("run", () => listAsRows(shown, RESULT_COLUMNS));
  return [
    crumbs(h("a", { href: address("runs") }, "Runs")),
    viewHeading(title, outcomeMark(run), csv),
    plainCard(about),
    timeline,
    bar,
    card(`Results: ${number(shown.length)}`, list(shown, RESULT_COLUMNS, { whenEmpty, rowHeight: 38 }), trimmed),
  ];
}
