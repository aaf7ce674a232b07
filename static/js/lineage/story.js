/** @import { GraphNode, Story } from "../types.js" */
import { h } from "../dom.js";
import { number } from "../format.js";
import { lineageAddress, note } from "../widgets.js";
import { lineagePicture } from "./picture.js";

const MAX_STORY_BOXES = 24;
const LEADING_CAUSES = 3;

/**
 * Returns the nodes and all that lies on one side of them, nearest first.
 * @param {GraphNode[]} nodes
 * @param {"parents" | "children"} side
 */
function withAllOn(nodes, side) {
  const found = new Set(nodes);
  // A loop over a set also visits what is added during the loop.
  for (const node of found) for (const next of node[side]) found.add(next);
  return found;
}

/**
 * Draws the paths from a story's cause to its failures, and on to the exposures that it affects.
 * @param {Story} story
 */
export function storyPicture({ causes, tables: failing, exposures }) {
  const focus = causes.length ? causes : failing;
  const above = withAllOn([...failing, ...exposures], "parents");
  const below = (/** @type {GraphNode[]} */ nodes) =>
    [...withAllOn(nodes, "children")].filter((node) => above.has(node) || nodes.includes(node));
  // Many causes would fill the picture by themselves, so the first few come with their paths before the others.
  const all = [...new Set([...below(focus.slice(0, LEADING_CAUSES)), ...below(focus), ...failing])];
  const boxes = all.slice(0, MAX_STORY_BOXES);
  if (boxes.length < 2) return null;
  const edges = boxes.flatMap((node) =>
    node.parents
      .filter((parent) => boxes.includes(parent))
      .map((parent) => /** @type {[GraphNode, GraphNode]} */ ([parent, node])),
  );
  const share = all.length > boxes.length && note(`${boxes.length} of ${number(all.length)} shown`);
  const header = h(
    "header",
    {},
    h("h2", {}, "Lineage ", share),
    h("a", { href: lineageAddress(focus[0]) }, "Show graph"),
  );
  const picture = lineagePicture({ boxes, edges }, focus, (box) => ("href" in box ? box.href : ""));
  picture.classList.add("small");
  picture.prepend(header);
  return picture;
}
