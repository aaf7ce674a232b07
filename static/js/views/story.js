/** @import { Route } from "../route.js" */
/** @import { Change, Content, Span, Story, StoryDetail } from "../types.js" */
import { h, separated } from "../dom.js";
import { markdownBlock, markdownCode, markdownText } from "../escape.js";
import { count, duration, HOUR, number } from "../format.js";
import { storyPicture } from "../lineage/story.js";
import { evidenceOf, moment, project } from "../project.js";
import { address } from "../route.js";
import { copyTicket, markdownButton, sqlBlock } from "../ticket.js";
import { card, cardBody, emptyNote, facts, filterPills, nameLinks, note, pills, statusMark } from "../widgets.js";
import { acknowledgeButton, acknowledgementNote } from "./acknowledgements.js";
import { crumbs, plainCard, twoColumns, viewHeading } from "./frame.js";
import { failuresCard } from "./incidents.js";
import { callout } from "./result.js";
import { storyMarks, unbuiltIn } from "./stories.js";

const MAX_NAMES = 12;
const MAX_OPEN_CHANGES = 3;
const MAX_REACHED = 60;
const MAX_COPIED_FAILURES = 30;
/** @type {Record<string, "del" | "ins">} */
const DIFF_TAGS = { "-": "del", "+": "ins" };

/** @typedef {{at: number, status: string, text: Content[]}} Step */

/** @param {Span[]} spans */
function linkedText(spans) {
  return spans.map(([text, href]) => (href && href !== location.hash ? h("a", { href }, text) : text));
}

/** @param {Span[][]} sentences */
function sentenceParagraph(sentences) {
  return sentences.length > 0 && h("p", {}, ...separated(sentences.map(linkedText), " "));
}

/** @param {string[]} names */
function firstNames(names, most = MAX_NAMES) {
  const rest = names.length - most;
  return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${number(rest)} more` : "");
}

/** @param {Change} change */
function changeCard({ subject, name, columns, changesRows, diff }) {
  const item = project.subjects.find(({ id }) => id === subject);
  const lines = diff.map(([sign, before, differing, after]) =>
    h(DIFF_TAGS[sign] ?? "span", {}, `${sign} ${before}`, differing && h("mark", {}, differing), after),
  );
  const changed = [changesRows && "its rows", firstNames(columns)].filter(Boolean).join("; ");
  return card(
    item ? nameLinks([item]) : name,
    lines.length ? h("pre", { class: "diff", tabindex: 0 }, lines) : emptyNote("Its lines are withheld or not stored."),
    changed && note(`Changed ${changed}`),
  );
}

/**
 * An edit to a macro can change many models alike, which would push the failures far down the page.
 * @param {Change[]} changes
 */
function changeCards(changes) {
  const cards = changes.map(changeCard);
  if (cards.length <= MAX_OPEN_CHANGES + 1) return cards;
  const rest = cards.splice(MAX_OPEN_CHANGES);
  const summary = h("summary", {}, count(rest.length, "more change"));
  return [...cards, h("details", { class: "more-changes" }, summary, h("div", { class: "stack" }, rest))];
}

/** @param {StoryDetail} detail */
function comparedCard({ compared }) {
  const pairs = Object.entries(compared);
  return pairs.length > 0 && card("Code upstream", facts(pairs.map(([what, names]) => [what, firstNames(names)])));
}

/**
 * @param {Story} story
 * @param {StoryDetail} detail
 */
function reachFacts(story, { reachedTables }) {
  return facts([
    ["Exposures", nameLinks(story.exposures, MAX_REACHED)],
    ["Downstream", reachedTables > 0 && count(reachedTables, "table")],
    ["Not built", nameLinks(unbuiltIn(story), MAX_REACHED)],
  ]);
}

/** @param {StoryDetail} detail */
function rowsCard({ chart }) {
  return chart && card("Rows by day", Object.assign(cardBody(), { innerHTML: chart }));
}

/**
 * Returns what happened, oldest first. Incidents that opened in one run, or closed within one hour, are one step.
 * @param {Story} story
 * @param {StoryDetail} detail
 */
function storySteps(story, { changes, closed, commit, earlierCommit, passedAt }) {
  const ended = closed.map((index) => project.incidents[index]);
  const incidents = [...story.incidents, ...ended].sort((a, b) => a.openedAt - b.openedAt);
  const atCommit = (/** @type {string} */ hash) => hash && ` at commit ${hash}`;
  const subjects = (/** @type {typeof incidents} */ group) =>
    nameLinks(
      group.map(({ subject }) => subject),
      group.length > 2 ? 1 : 2,
    );
  /** @type {Step[]} */
  const steps = [];
  if (passedAt) steps.push({ at: passedAt, status: "pass", text: ["Last passed", atCommit(earlierCommit)] });
  if (changes.length) {
    const text = [
      "New SQL ran",
      atCommit(commit),
      `: ${firstNames(
        changes.map(({ name }) => name),
        MAX_OPEN_CHANGES,
      )}`,
    ];
    steps.push({ at: Math.min(...changes.map(({ at }) => at)), status: "change", text });
  }
  for (const [index, group] of [...Map.groupBy(incidents, ({ run }) => run).values()].entries()) {
    const { openedAt, atLeast, status } = group[0];
    const verb = index ? "Spread to " : atLeast ? "Already failing when this report begins: " : "First failure: ";
    steps.push({ at: openedAt, status, text: [verb, ...subjects(group)] });
  }
  const worsened = story.incidents.filter(({ since, openedAt }) => since > openedAt);
  for (const group of Map.groupBy(worsened, ({ since, label }) => `${hourOf(since)} ${label}`).values())
    steps.push({
      at: group[0].since,
      status: group[0].status,
      text: [`Turned to ${group[0].label}: `, ...subjects(group)],
    });
  for (const group of Map.groupBy(ended, ({ closedAt }) => hourOf(closedAt ?? 0)).values())
    steps.push({ at: group[0].closedAt ?? 0, status: "pass", text: ["Closed: ", ...subjects(group)] });
  return steps.sort((a, b) => a.at - b.at);
}

/** @param {number} instant */
function hourOf(instant) {
  return Math.floor(instant / HOUR);
}

/**
 * @param {Story} story
 * @param {StoryDetail} detail
 */
function storyTimeline(story, detail) {
  const still = `${count(story.incidents.length, "incident")} still open`;
  const steps = [...storySteps(story, detail), { at: project.asOf, status: "not_run", text: [still] }];
  const items = steps.map(({ at, status, text }) =>
    h("li", { class: status }, note(moment(at)), h("div", {}, ...text)),
  );
  return card("Timeline", h("ol", { class: "steps" }, items));
}

function endedView() {
  const links = [
    h("a", { href: address("stories") }, "The open stories"),
    h("a", { href: address("incidents", { q: "is:closed" }) }, "Closed incidents"),
  ];
  const why = "None of its incidents is open in this report, or they lie outside the report's selection.";
  return [
    crumbs("Story"),
    h("h1", {}, "This story has ended"),
    plainCard(cardBody(h("p", {}, why), h("p", {}, separated(links, " · ")))),
  ];
}

/**
 * Returns the parts of the view that a ticket repeats.
 * @param {Story} story
 * @param {StoryDetail} detail
 */
function storyParts(story, detail) {
  const run = project.runs[detail.run ?? -1];
  return {
    marks: [statusMark(story.status, story.label), ...pills(storyMarks(story))],
    callouts: [
      callout(story.status, story.failures, sentenceParagraph(detail.evidence), sentenceParagraph(detail.impact)),
      acknowledgementNote(detail),
    ],
    about: facts([
      ["Owner", filterPills("stories", "owner", story.owners)],
      ["Since", `${moment(story.since)} (${duration(project.asOf - story.since)})`],
      ["Came with", detail.commits && linkedText([detail.commits])],
      ["First shown in", run && h("a", { href: run.href }, run.job)],
    ]),
    reach: reachFacts(story, detail),
  };
}

/**
 * Copies a story as Markdown for a ticket. A lone failure also gives its message and SQL.
 * @param {Story} story
 */
export async function copyStory(story) {
  const { marks, callouts, about, reach } = storyParts(story, await evidenceOf(story));
  const terms = [about, reach].flatMap((list) => [...list.querySelectorAll("dt")]);
  const failures = story.incidents
    .slice(0, MAX_COPIED_FAILURES)
    .map(({ label, subject, summary }) =>
      `- ${label}: ${markdownCode(subject.title)}. ${markdownText(summary)}`.trim(),
    );
  const leftOut = story.incidents.length - failures.length;
  const more = [["Failures:", ...failures, ...(leftOut ? [`- ${number(leftOut)} more`] : [])].join("\n")];
  const [{ subject, message, summary }] = story.incidents;
  if (failures.length === 1)
    more.push(markdownBlock(message === summary ? "" : message, "text"), await sqlBlock(subject));
  return copyTicket(story, { marks, callouts, terms }, story, more);
}

/** @param {Route} route */
export async function storyView({ id }) {
  const story = project.stories.find((each) => each.id === id);
  if (!story) return endedView();
  const detail = await evidenceOf(story);
  const { marks, callouts, about, reach } = storyParts(story, detail);
  const main = [
    ...callouts,
    ...changeCards(detail.changes),
    rowsCard(detail),
    failuresCard("Failures", story.incidents),
    reach.children.length > 0 && card("Reach", reach),
  ];
  const worst = story.incidents.find(({ status }) => status === "error") ?? story;
  const copy = markdownButton(() => copyStory(story));
  return [
    crumbs("Story"),
    viewHeading(story.title, marks, [copy, acknowledgeButton("story", story, worst, story.title)]),
    twoColumns(main, [storyTimeline(story, detail), card("About", about), comparedCard(detail)]),
    storyPicture(story),
  ];
}
