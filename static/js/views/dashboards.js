/** @import { Column } from "../list.js" */
/** @import { Route } from "../route.js" */
/** @import { Exposure } from "../types.js" */
import { h } from "../dom.js";
import { exposureFacets } from "../facets.js";
import { filtered } from "../filters.js";
import { count, inWords } from "../format.js";
import { detailOf, moment, project } from "../project.js";
import { matching, queryText } from "../query.js";
import { address } from "../route.js";
import { currentTerms } from "../vocabulary.js";
import { aboutCard, card, facts, hasNoBuild, nameLinks, note, plainTable, stateMark, statusMark } from "../widgets.js";
import { timeColumn, twoLines } from "./columns.js";
import { crumbs, listParts, twoColumns, viewHeading } from "./frame.js";
import { incidentsCard } from "./incidents.js";
import { storyList } from "./stories.js";

const MAX_FOUND = 3;
const VERDICTS = Object.keys(project.labels.verdict);

/** @param {{verdict: string}} exposure */
function verdictMark({ verdict }) {
  const { status, label } = project.labels.verdict[verdict];
  return statusMark(status, label);
}

/** @type {Column<Exposure>[]} */
const DASHBOARD_COLUMNS = [
  {
    name: "Verdict",
    width: 170,
    kind: "compact",
    value: ({ verdict }) => VERDICTS.indexOf(verdict),
    cell: verdictMark,
    exported: ({ verdict }) => project.labels.verdict[verdict].label,
  },
  {
    name: "Dashboard",
    value: ({ name }) => name,
    cell: ({ name, href, reasons }) => twoLines(h("a", { class: "title", href, title: name }, name), reasons.join(" ")),
  },
  { name: "Why", exportOnly: true, value: ({ reasons }) => reasons.join(" ") },
  { name: "Who is on it", width: 200, kind: "wider", value: ({ onIt }) => onIt.join(", ") },
  timeColumn("Since", (/** @type {Exposure} */ exposure) => exposure.since),
  timeColumn("Refreshed", (/** @type {Exposure} */ exposure) => exposure.refreshedAt, "wider"),
];

export function dashboardsView() {
  const exposures = project.exposures.toSorted(
    (a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) || a.name.localeCompare(b.name, "en"),
  );
  const chips = VERDICTS.map((value) => ({ key: "is", value, label: verdictMark({ verdict: value }) }));
  const { shown, bar } = filtered(exposures, exposureFacets, chips, ["owner", "tag", "type"]);
  const whenEmpty = exposures.length
    ? "No dashboard matches the search."
    : "This report has no dashboards. Declare each as an exposure in the dbt project, and it gets a verdict here.";
  const size = `${count(shown.length, "dashboard")}, worst first`;
  const { heading, rows } = listParts("Dashboards", size, shown, DASHBOARD_COLUMNS, { whenEmpty });
  return [heading, bar, rows];
}

/**
 * Returns a line of the dashboards whose names have the searched words, for the views that list other things.
 * @param {Route} route
 */
export function foundDashboards({ view }) {
  const words = currentTerms().filter(({ key }) => !key);
  if (view === "dashboards" || words.every(({ negated }) => negated)) return null;
  const found = matching(project.exposures, words, { ...exposureFacets, filters: {}, conditions: {} });
  const links = found
    .slice(0, MAX_FOUND)
    .map((each) => h("span", { class: "row" }, h("a", { href: each.href }, each.name), verdictMark(each)));
  const href = address("dashboards", { q: queryText(words) });
  const all = found.length > MAX_FOUND && h("a", { href }, `All ${count(found.length, "dashboard")}`);
  return found.length > 0 && h("p", { id: "found-dashboards", class: "card row" }, note("Dashboards"), links, all);
}

/** @param {Exposure} exposure */
function verdictCallout({ verdict, headline, reasons, factRows }) {
  const { status } = project.labels.verdict[verdict];
  const known = facts(factRows);
  known.classList.add("across");
  const why = h("p", {}, reasons.join(" "));
  return h("section", { class: `callout verdict ${status}` }, h("h2", {}, headline), why, factRows.length > 0 && known);
}

/** @param {Exposure} exposure */
function causesCard({ storyIds }) {
  const shown = project.stories.filter(({ id }) => storyIds.includes(id));
  const hidden = storyIds.length - shown.length;
  const outside = hidden > 0 && `${count(hidden, "story lies", "stories lie")} outside this report's selection.`;
  if (!shown.length) return outside && h("p", { class: "note" }, outside);
  return card("Stories", storyList(shown), outside && note(outside));
}

/**
 * @param {Exposure} exposure
 * @param {HTMLElement} neighbours
 */
export async function exposureView(exposure, neighbours) {
  const { description } = await detailOf(exposure);
  const about = facts([
    ["Owner", exposure.owners.join(", ")],
    ["Address", exposure.url && h("a", { href: exposure.url }, exposure.url)],
  ]);
  const sources = exposure.parents.map((table) => [
    nameLinks([table]),
    !hasNoBuild(table) && stateMark(table),
    !hasNoBuild(table) && note(moment(table.at)),
  ]);
  const main = [
    causesCard(exposure),
    sources.length > 0 && card("Reads", plainTable(["Table", "Latest build", "When"], sources)),
    incidentsCard(exposure.reachedBy),
  ];
  return [
    crumbs(exposure.type ? `Exposure · ${inWords(exposure.type)}` : "Exposure"),
    viewHeading(exposure.name, verdictMark(exposure)),
    verdictCallout(exposure),
    twoColumns(main, [aboutCard(description, about), neighbours]),
  ];
}
