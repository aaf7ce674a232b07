/** @import { Column } from "../list.js" */
/** @import { Content, Execution, Incident, Subject } from "../types.js" */
import { h } from "../dom.js";
import { duration, number } from "../format.js";
import { shortList } from "../list.js";
import { knownCause, moment, project } from "../project.js";
import { strip } from "../strips.js";
import {
  card,
  cardBody,
  codeBlock,
  nameLinks,
  note,
  passTally,
  reachLinks,
  sinceText,
  statusLabel,
  windowText,
} from "../widgets.js";
import { durationColumn, MESSAGE_COLUMN, RESULT_COLUMN } from "./columns.js";

const STRIP_CELLS = 120;

/** @param {Subject} state */
function leadSentence({ status, at, removed, summary, isTable }) {
  if (removed) return `It has left the project, so it counts in no score. It last ran on ${moment(at)}.`;
  if (status === "not_run") return `It has no ${isTable ? "build" : "result"} in ${windowText()}.`;
  if (status === "pass") return `It ${isTable ? "was built" : "passed"} on ${moment(at)}.`;
  return status === "skipped" ? `dbt skipped it on ${moment(at)}.` : summary || `${statusLabel(status, isTable)}.`;
}

/**
 * @param {string} status
 * @param {string} lead
 * @param {...Content} content
 */
export function callout(status, lead, ...content) {
  return h("section", { class: `callout result ${status}` }, h("p", { class: "lead" }, h("b", {}, lead)), ...content);
}

/**
 * Returns a box that says what happened last, why, and what is affected.
 * @param {Subject} state
 * @param {string} message
 * @param {...Content} more
 */
export function resultCallout(state, message, ...more) {
  const { incident, stoppedBy, status, removed } = state;
  const cause = status === "skipped" ? stoppedBy : incident?.cause;
  return callout(
    removed || status === "not_run" ? "skipped" : status,
    leadSentence(state),
    ...more,
    // A skip has a cause of its own, whatever the story of an earlier failure is.
    cause && (status === "skipped" || !incident?.story) && causeParagraph(cause),
    storyParagraph(status === "skipped" ? (cause ?? incident) : incident),
    incident && openParagraph(incident, status === "skipped"),
    message !== state.summary && codeBlock(message),
  );
}

/** @param {Incident | null | undefined} incident */
export function storyParagraph(incident) {
  const story = incident?.story;
  if (!story) return null;
  const [lead, text] = knownCause(incident)
    ? ["Story: ", story.title]
    : ["No cause was found. ", "See what was ruled out"];
  const size = story.incidents.length > 1 ? ` ${story.failures}` : "";
  return h("p", {}, lead, h("a", { href: story.href }, text), ".", size);
}

/** @param {Incident} cause */
function causeParagraph(cause) {
  const outcome = cause.removed ? "removed" : "fixed";
  const when = cause.closedAt ? `${outcome} on ${moment(cause.closedAt)}` : `open since ${sinceText(cause)}`;
  return h("p", {}, "Likely cause: ", nameLinks([cause.subject]), `, ${when}.`);
}

/**
 * @param {Incident} incident
 * @param {boolean} isSkipped
 */
function openParagraph(incident, isSkipped) {
  const since = h("a", { href: incident.href }, sinceText(incident));
  const reached = reachLinks(incident);
  const unbuilt = project.tables.filter(({ stoppedBy }) => stoppedBy === incident);
  return h(
    "p",
    {},
    isSkipped ? `Apart from the skip, its earlier incident (${incident.label}) has been open since ` : "Open since ",
    since,
    ".",
    reached.length > 0 && [" Reaches ", ...reached, "."],
    unbuilt.length > 0 && [" Not built: ", ...nameLinks(unbuilt), "."],
  );
}

/**
 * @param {Subject} state
 * @returns {Column<Execution>}
 */
function amountColumn(state) {
  const isAge = state.kind === "freshness";
  return {
    name: state.isTable ? "Rows" : isAge ? "Age" : "Failures",
    width: 96,
    kind: "number",
    value: ({ amount }) => amount,
    cell: ({ amount }) => amount !== null && (isAge ? duration(amount) : number(amount)),
  };
}

/**
 * @param {Subject} state
 * @param {Execution[]} executions
 */
export function historyCard(state, executions, heading = "") {
  if (!executions.length) return null;
  const label = (/** @type {Execution} */ { status }) => statusLabel(status, state.isTable);
  const last = executions.slice(-STRIP_CELLS);
  const summary = passTally(
    executions.map(({ status }) => status),
    state.isTable,
  );
  /** @type {Column<Execution>[]} */
  const columns = [
    RESULT_COLUMN,
    {
      name: "When",
      width: 116,
      value: ({ at }) => at,
      cell: ({ at, run }) => h("a", { href: run.href, title: run.job }, moment(at)),
    },
    MESSAGE_COLUMN,
    amountColumn(state),
    durationColumn("Took", ({ seconds }) => seconds),
  ];
  const trimmed = !heading && state.results > executions.length ? `, the latest of ${number(state.results)}` : "";
  const titleOf = (/** @type {number} */ index) => `${moment(last[index].at)}: ${label(last[index])}`;
  const cells = strip(
    last.map(({ status }) => ({ tone: status })),
    summary,
    titleOf,
  );
  const rows = shortList(executions.toReversed(), columns, 34);
  return card(heading || (state.isTable ? "Builds" : "History"), [cardBody(cells), rows], note(summary + trimmed));
}
