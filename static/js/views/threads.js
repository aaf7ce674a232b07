/** @import { Run, Status, Subject } from "../types.js" */
import { chunk } from "../chunks.js";
import { h, separated } from "../dom.js";
import { duration } from "../format.js";
import { isTest, moment, project, URGENCY } from "../project.js";
import { card, cardBody, nameLinks, note, statusLabel } from "../widgets.js";

/** @typedef {{subject: Subject, thread: number, start: number, seconds: number, status: Status, critical: boolean}} Step */

// A lane is cut into this many slices. Of the steps that are narrower than a slice, only the worst is drawn.
const SLICES = 300;
const NAMED_STEPS = 40;

/**
 * @param {Step[]} steps The steps of one thread.
 * @param {number} length
 */
function threadLane(steps, length) {
  const slice = length / SLICES;
  const rank = (/** @type {Step} */ step) => (step.critical ? -1 : URGENCY.indexOf(step.status));
  // Each slice keeps one narrow step and one wide step that start in it.
  /** @type {Map<number, Step>} */
  const drawn = new Map();
  for (const step of steps) {
    const key = 2 * Math.floor(step.start / slice) + Number(step.seconds >= slice);
    const kept = drawn.get(key);
    if (!kept || rank(step) < rank(kept)) drawn.set(key, step);
  }
  const bars = [...drawn.values()].map((step) => {
    const { subject, start, seconds, status, critical } = step;
    const attributes = {
      class: `${status}${critical ? " critical" : ""}`,
      style: `left: ${(100 * Math.min(start, length - slice)) / length}%; width: ${(100 * Math.max(seconds, slice)) / length}%`,
      title: `${subject.title}: ${statusLabel(status, subject.isTable).toLowerCase()}, ${duration(seconds)}`,
      onclick: () => location.assign(subject.href),
    };
    return h("i", attributes, seconds > length / 20 && (isTest(subject) ? subject.label : subject.title));
  });
  return h("div", { class: "lane" }, bars);
}

/**
 * @param {Run} run
 * @param {Record<string, unknown>} timelines
 */
function whyNoTimeline(run, timelines) {
  const latest = project.runs.findLast(({ job }) => job === run.job) ?? run;
  if (!run.recorded) return "This run has no timeline, because its job is not known.";
  if (latest === run) return "This run has no timeline, because the threads and times of its steps were not stored.";
  const link = latest.id in timelines && h("a", { href: latest.href }, `See the run of ${moment(latest.startedAt)}.`);
  return ["To keep the report small, only the latest run of each job has a timeline. ", link];
}

/** @param {Run} run */
export async function threadsCard(run) {
  const timelines = await chunk("timelines");
  const timeline = timelines[run.id];
  if (!timeline) return h("p", { class: "note", id: "no-timeline" }, whyNoTimeline(run, timelines));
  /** @type {Step[]} */
  const steps = timeline.subject.map((/** @type {number} */ subject, /** @type {number} */ index) => ({
    subject: project.subjects[subject],
    thread: timeline.thread[index],
    start: timeline.start[index] / 1000,
    seconds: timeline.duration[index] / 1000,
    status: project.statusNames[timeline.status[index]],
    critical: timeline.critical.includes(index),
  }));
  const length = steps.reduce((most, { start, seconds }) => Math.max(most, start + seconds), 0.001);
  const threads = [...Map.groupBy(steps, (step) => step.thread)].sort(([a], [b]) => a - b);
  const lanes = threads.flatMap(([, own], index) => [note(`Thread ${index + 1}`), threadLane(own, length)]);
  const ticks = [...new Set([0, 0.5, 1].map((share) => duration(share * length)))].map((label) => note(label));
  const drawing = h(
    "div",
    { class: "lanes", role: "img", "aria-label": "The run's steps by thread" },
    lanes,
    h("span"),
    h("div", { class: "ticks" }, ticks),
  );
  const path = steps.filter((step) => step.critical);
  const names = path
    .slice(0, NAMED_STEPS)
    .map(({ subject, seconds }) => h("span", {}, nameLinks([subject]), " ", note(duration(seconds))));
  const criticalPath = h(
    "p",
    { id: "critical-path" },
    h("b", {}, `Critical path, ${duration(timeline.criticalSeconds)}: `),
    separated(names, " → "),
    path.length > NAMED_STEPS && " …",
  );
  return card(
    "Timeline",
    cardBody(drawing, criticalPath),
    note("The critical path is the longest chain of dependent steps."),
  );
}
