/** @import { Box, Drawing, Vertex } from "../lineage/neighbourhood.js" */
/** @import { Route } from "../route.js" */
/** @import { GraphNode, LinkKind, Table, TableColumn } from "../types.js" */
import { chunk } from "../chunks.js";
import { h, separated, svg } from "../dom.js";
import { tableFacets } from "../facets.js";
import { filtered } from "../filters.js";
import { count, number } from "../format.js";
import { columnNamed, LINK_KINDS, loadColumns } from "../lineage/flow.js";
import { neighbourhood } from "../lineage/neighbourhood.js";
import { pathsOf } from "../lineage/paths.js";
import { lineagePicture } from "../lineage/picture.js";
import { nodeState, testsState } from "../lineage/state.js";
import { incidentAt, project, tablesOf, URGENCY } from "../project.js";
import { changedAddress, navigate } from "../route.js";
import { prepared } from "../rows.js";
import { isTypingSearch, redrawAfterTyping } from "../typing.js";
import { currentTerms } from "../vocabulary.js";
import { emptyNote, lineageAddress, note } from "../widgets.js";
import { missingView, plainCard, viewHeading } from "./frame.js";

const MAX_FOCUSED = 8;
// A cause is usually near, while a failure may affect everything downstream.
const USUAL_DEPTHS = { parents: 2, children: Infinity };
const WHOLE_PATH = { parents: Infinity, children: Infinity };
const WHOLE_PROJECT_UP_TO = 60;
/** @type {Record<string, ("parents" | "children")[]>} */
const DIRECTIONS = { "": ["parents", "children"], up: ["parents"], down: ["children"] };
/** @type {Record<LinkKind, string>} */
const LINK_LABELS = { copy: "Copied", derived: "Derived", rows: "Decides rows", possible: "May depend on it" };

/** @param {Vertex} node */
function nodeUrgency(node) {
  // A table's many join keys must not fold away the columns that a value comes from.
  const decidesRows = node.kind === "step" && !node.parents.length && node.children[0]?.links.get(node) === "rows";
  return URGENCY.indexOf(nodeState(node).status) + (decidesRows ? URGENCY.length : 0);
}

/**
 * The view opens on the first of these that any table has.
 * @type {[string, (node: GraphNode) => boolean][]}
 */
const TROUBLES = [
  ["with failures", (node) => nodeUrgency(node) <= URGENCY.indexOf("error")],
  ["with warnings", (node) => nodeUrgency(node) <= URGENCY.indexOf("warn")],
  ["with overdue tests", (node) => node.kind !== "exposure" && node.tests.some((test) => test.overdue)],
];

const hasNewIncident = prepared(
  (/** @type {GraphNode} */ node) =>
    node.kind !== "exposure" && [node, ...node.tests].some((state) => state.incident?.isNew),
);

/**
 * @param {string} name
 * @param {string} setting
 * @param {string} chosen
 * @param {[string, string][]} choices Values and labels.
 */
function segmented(name, setting, chosen, choices) {
  const links = choices.map(([value, label]) => {
    const href = changedAddress({ [setting]: value });
    return h("a", { href, "aria-current": value === chosen && "true", "data-focus": `${setting} ${value}` }, label);
  });
  return h("div", { class: "row" }, note(name), h("nav", { class: "segments", "aria-label": name }, links));
}

/**
 * Returns the nodes to focus on when none is chosen, with a caption that says why.
 * @param {GraphNode[]} candidates
 * @param {boolean} isSearch
 */
function openingFocus(candidates, isSearch) {
  let [nodes, what] = [candidates, isSearch ? "matching the search" : "in the project, none with a failure"];
  for (const [words, isTroubled] of isSearch ? [] : TROUBLES) {
    const troubled = candidates.filter(isTroubled);
    if (!troubled.length) continue;
    [nodes, what] = [troubled, words];
    break;
  }
  if (nodes === candidates && nodes.length <= WHOLE_PROJECT_UP_TO)
    return { nodes, caption: `${count(nodes.length, "table")} ${what}` };
  const ranked = nodes
    .map((node) => ({ node, isNew: hasNewIncident(node), urgency: nodeUrgency(node), feeds: node.children.length }))
    .sort((a, b) => Number(b.isNew) - Number(a.isNew) || a.urgency - b.urgency || b.feeds - a.feeds);
  const share = nodes.length > MAX_FOCUSED ? `${number(MAX_FOCUSED)} of ` : "";
  return {
    nodes: ranked.slice(0, MAX_FOCUSED).map(({ node }) => node),
    caption: `${share}${count(nodes.length, "table")} ${what}`,
  };
}

/**
 * @param {URLSearchParams} settings
 * @param {Record<string, number>} usualDepths
 */
function chosenView(settings, usualDepths) {
  const direction = ["up", "down"].find((each) => each === settings.get("direction")) ?? "";
  const depth = ["1", "2", "3", "all"].find((each) => each === settings.get("depth")) ?? "";
  const steps = depth === "all" ? Infinity : Number(depth);
  const depths = depth ? { parents: steps, children: steps } : usualDepths;
  const unfolded = (settings.get("unfold") ?? "").split("|").filter(Boolean);
  return { direction, depth, sides: DIRECTIONS[direction], depths, unfolded };
}

/**
 * A box leads to its own lineage, and the box that the view is about leads to its details.
 * @param {ReturnType<typeof chosenView>} view
 * @param {Vertex | undefined} chosen
 * @returns {(box: Box) => string}
 */
function boxAddresses({ direction, depth, unfolded }, chosen) {
  return (box) => {
    if (box.kind === "fold") return changedAddress({ unfold: [...unfolded, box.id].join("|") });
    const [node, column = ""] = box.kind === "step" ? [box.node, box.column?.name] : [box];
    return box === chosen ? node.href : lineageAddress(node, { column, direction, depth });
  };
}

/**
 * @param {Table} table
 * @param {TableColumn | undefined} chosen
 */
function columnMenu(table, chosen) {
  const options = table.columns.map((column) => {
    const { status, label } = testsState(column.tests, "");
    const text = ["pass", "not_run"].includes(status) ? column.name : `${column.name} (${label})`;
    return h("option", { value: column.name, selected: column === chosen }, text);
  });
  const onchange = () => navigate(changedAddress({ column: menu.value, unfold: "" }));
  const whole = h("option", { value: "" }, "Whole table");
  const menu = h("select", { "aria-label": "Column", "data-focus": "column", onchange }, whole, options);
  return h("div", { class: "row column-menu" }, note("Column"), menu);
}

/** @param {Drawing} drawing */
function linkLegend({ edges }) {
  const drawn = new Set(edges.map(([from, to]) => to.kind === "step" && to.links.get(from)));
  const entries = LINK_KINDS.filter((kind) => drawn.has(kind)).map((kind) => {
    const line = svg(
      "svg",
      { width: 28, height: 8, "aria-hidden": "true" },
      svg("path", { d: "M1 4h26", class: kind }),
    );
    return h("li", {}, line, LINK_LABELS[kind]);
  });
  const none = h("li", {}, "No column in this report is known to feed it or to be made from it.");
  return h("ul", { class: "link-legend note", "aria-label": "Kinds of link" }, entries.length ? entries : none);
}

/** @param {Route} route */
export async function lineageView({ id, query, settings }) {
  const chosen = id ? project.nodes.find((node) => node.id === id) : undefined;
  if (id && !chosen) return missingView("table");
  const table = chosen && chosen.kind !== "exposure" && chosen.columnCount > 0 && chosen;
  if (table) await loadColumns();
  const tables = project.tables.filter((each) => !each.removed);
  const { shown, bar, isSearch } = filtered(tables, tableFacets, [], []);
  const { nodes, caption } = chosen ? { nodes: [chosen], caption: "" } : openingFocus(shown, isSearch);
  const wanted = chosen ? (settings.get("column") ?? "") : "";
  const column = table ? columnNamed(table, wanted) : undefined;
  const searched = currentTerms().flatMap(({ key, negated, meanings }) =>
    key === "column" && !negated ? meanings : [],
  );
  const found = (/** @type {GraphNode} */ node) =>
    searched.flatMap(([, value]) => (node.kind !== "exposure" && columnNamed(node, value)) || []);
  const columns = chosen ? (column ? [column] : []) : [...new Set(nodes.flatMap(found))];

  const name = column ? `${column.table.name}.${column.name}` : chosen?.name;
  const title = name ? ["Lineage", h("span", { class: "on" }, " of "), name] : "Lineage";
  const details = chosen && h("a", { class: "button", href: chosen.href }, "Open details");
  const missing = wanted && !column && `It has no known column named ${wanted}.`;
  const heading = viewHeading(title, note(missing || caption), details);
  if (!nodes.length)
    return [heading, bar, plainCard(emptyNote(query ? "No table matches the search." : "This report has no tables."))];
  const view = chosenView(settings, columns.length ? WHOLE_PATH : USUAL_DEPTHS);
  const controls = h(
    "div",
    { class: "controls" },
    table && columnMenu(table, column),
    segmented("Direction", "direction", view.direction, [
      ["up", "Upstream"],
      ["", "Both"],
      ["down", "Downstream"],
    ]),
    segmented("Depth", "depth", view.depth, [
      ["", "Auto"],
      ["1", "1"],
      ["2", "2"],
      ["3", "3"],
      ["all", "All"],
    ]),
    !chosen && bar,
  );
  // A new drawing for each letter would lag and flicker, so the last one stays until the search is typed.
  const lastPicture = document.querySelector("#view > .lineage");
  if (lastPicture && isTypingSearch()) {
    redrawAfterTyping();
    return [heading, controls, document.querySelector("#view > .link-legend"), lastPicture];
  }
  const focus = columns.length ? pathsOf(columns) : nodes;
  const drawing = neighbourhood(focus, view, nodeUrgency);
  const picture = lineagePicture(drawing, focus, boxAddresses(view, chosen && focus[0]));
  return [heading, controls, columns.length > 0 && linkLegend(drawing), picture];
}

/**
 * Draws what an incident reaches. Where that was traced from columns, the report names the nodes.
 * @param {Route} route
 */
export async function reachView(route) {
  const incident = incidentAt(route);
  const own = incident ? tablesOf(incident.subject) : [];
  if (!incident || !own.length) return missingView("incident");
  const { ofIncident, traced } = await chunk("reaches");
  /** @type {{columns: string[], nodes: number[]} | undefined} */
  const reach = traced[ofIncident[project.incidents.indexOf(incident)]];
  /** @type {Set<Vertex> | undefined} */
  const only = reach && new Set([...own, ...reach.nodes.map((index) => project.nodes[index])]);
  // No drawn edge leads to a table that reads another without ref(), or through one outside the selection.
  const starts = only ? [...only].filter((node) => !node.parents.some((parent) => only.has(parent))) : [];
  const view = { ...chosenView(route.settings, WHOLE_PATH), sides: DIRECTIONS.down, only };
  const drawing = neighbourhood([...new Set([...own, ...starts])], view, nodeUrgency);

  const columns = reach?.columns.map((column) => h("a", { href: lineageAddress(own[0], { column }) }, column));
  const size = `${count(incident.reachedTables, "table")} and ${count(incident.exposures.length, "exposure")}`;
  const how = columns ? ["traced from ", ...separated(columns, ", ")] : ["all that is downstream"];
  const title = ["Reach", h("span", { class: "on" }, " of "), incident.subject.title];
  const details = h("a", { class: "button", href: incident.href }, "Open incident");
  return [
    viewHeading(title, note(`${size}, `, how), details),
    lineagePicture(drawing, own, boxAddresses(view, undefined)),
  ];
}
