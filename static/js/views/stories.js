/** @import { Column } from "../list.js" */
/** @import { Story, Table } from "../types.js" */
import { h } from "../dom.js";
import { storyFacets } from "../facets.js";
import { filtered, statusChip } from "../filters.js";
import { count } from "../format.js";
import { shortList } from "../list.js";
import { project, URGENCY } from "../project.js";
import { card, mixedLabel, statusMark } from "../widgets.js";
import { OWNER_COLUMN, timeColumn, twoLines, wordsColumn } from "./columns.js";
import { listParts } from "./frame.js";

/** @param {Story} story */
export function storyMarks({ isKnown, isNew }) {
  return isKnown ? ["known"] : isNew ? ["new"] : [];
}

/** @param {Story} story */
export function unbuiltIn(story) {
  return project.tables.filter(({ stoppedBy }) => stoppedBy?.story === story);
}

/** @type {Column<Story>[]} */
const STORY_COLUMNS = [
  {
    name: "Status",
    width: 140,
    kind: "compact",
    value: ({ status }) => URGENCY.indexOf(status),
    cell: ({ status, label }) => statusMark(status, label),
    exported: ({ label }) => label,
  },
  {
    name: "Story",
    kind: "titled",
    value: ({ title }) => title,
    cell: ({ title, href, failures, isKnown }) =>
      twoLines(h("a", { class: "title sentence", href, title }, title), isKnown ? `Known. ${failures}` : failures),
  },
  { name: "Failures", exportOnly: true, value: ({ incidents }) => incidents.length },
  {
    name: "Affects",
    width: 220,
    kind: "wider",
    value: ({ exposures }) => exposures.map(({ name }) => name).join(", "),
  },
  OWNER_COLUMN,
  timeColumn("Since", (/** @type {Story} */ story) => story.since),
  { name: "Summary", exportOnly: true, value: ({ failures }) => failures },
  wordsColumn("Marks", storyMarks),
  wordsColumn("Not built", (story) => unbuiltIn(story).map(({ name }) => name)),
];

const STORY_CHIPS = [
  { key: "is", value: "new", label: "New" },
  statusChip("fail"),
  statusChip("error", mixedLabel("error")),
  statusChip("warn"),
];

export function storiesView() {
  const { shown, bar } = filtered(project.stories, storyFacets, STORY_CHIPS, ["owner", "layer", "tag"]);
  const whenEmpty = project.stories.length ? "No story matches the search." : "No incident is open.";
  const size = `${count(shown.length, "story", "stories")}, most urgent first`;
  const { heading, rows } = listParts("Stories", size, shown, STORY_COLUMNS, { whenEmpty });
  return [heading, bar, rows];
}

/**
 * Lists the stories that begin at a table or lie in it.
 * @param {Table} table
 */
export function storiesCard(table) {
  const involved = project.stories.filter(({ causes, tables }) => [...causes, ...tables].includes(table));
  return involved.length > 0 && card("Stories", storyList(involved));
}

/** @param {Story[]} stories */
export function storyList(stories) {
  const columns = STORY_COLUMNS.filter(({ name }) => ["Status", "Story", "Since"].includes(name));
  return shortList(stories, columns);
}
