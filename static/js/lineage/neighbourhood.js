/** @import { GraphNode, Step } from "../types.js" */

/**
 * A fold is a box that stands for the neighbours on one side of a node that are not drawn.
 * @typedef {{kind: "fold", id: string, node: Vertex, hidden: Vertex[]}} Fold
 * @typedef {"parents" | "children"} Side
 * @typedef {GraphNode | Step} Vertex
 * @typedef {Vertex | Fold} Box
 * @typedef {{node: Vertex, side: Side, distance: number, room?: number}} Branch
 * @typedef {{boxes: Box[], edges: [Box, Box][]}} Drawing
 */

const NEIGHBOURS_PER_SIDE = 7;
const NODES_PER_UNFOLD = 25;
// Beyond this many nodes, more are shown only when the reader unfolds them.
const NODE_LIMIT = 90;

/**
 * Returns the nodes around the focus. Where a node has many neighbours, the least urgent ones are folded away.
 * Opening a fold only ever adds to what was drawn before.
 * @param {Vertex[]} focus
 * @param {{sides: Side[], depths: Record<string, number>, unfolded: string[], only?: Set<Vertex>}} view
 * `unfolded` lists a fold's id once for each time that it was opened. With `only`, no other nodes are drawn.
 * @param {(node: Vertex) => number} urgency
 * @returns {Drawing}
 */
export function neighbourhood(focus, { sides, depths, unfolded, only }, urgency) {
  const shown = new Set(focus);
  /**
   * The sides of nodes from which the drawing goes on, nearest first, by the id that their fold would have.
   * @type {Map<string, Branch>}
   */
  const branches = new Map();
  /** @type {(node: Vertex, side: Side, distance: number) => void} */
  const addBranch = (node, side, distance) => {
    const id = `${side === "parents" ? "-" : "+"}${node.id}`;
    if (distance < depths[side] && !branches.has(id)) branches.set(id, { node, side, distance });
  };
  const notShown = (/** @type {Branch} */ { node, side }) =>
    /** @type {Vertex[]} */ (node[side]).filter((next) => !shown.has(next) && (only?.has(next) ?? true));
  const grow = () => {
    const before = shown.size;
    // A loop over a map also visits what is added during the loop.
    for (const branch of branches.values()) {
      const { node, side, distance, room = shown.size < NODE_LIMIT ? NEIGHBOURS_PER_SIDE : 0 } = branch;
      const unshown = notShown(branch);
      // A fold for one node would take as much room as the node.
      if (unshown.length <= room + 1) for (const next of unshown) shown.add(next);
      else if (room) for (const next of unshown.sort((a, b) => urgency(a) - urgency(b)).slice(0, room)) shown.add(next);
      branch.room = 0;
      for (const next of node[side]) if (shown.has(next)) addBranch(next, side, distance + 1);
    }
    // What a later branch showed may have left an earlier one with a single hidden node.
    if (shown.size > before) grow();
  };
  for (const side of sides) for (const node of focus) addBranch(node, side, 0);
  grow();
  for (const id of unfolded) {
    const branch = branches.get(id);
    if (branch) branch.room = NODES_PER_UNFOLD;
    grow();
  }

  /** @type {Drawing} */
  const drawing = { boxes: [...shown], edges: [] };
  for (const node of shown)
    for (const parent of node.parents) if (shown.has(parent)) drawing.edges.push([parent, node]);
  for (const [id, branch] of branches) {
    const { node, side } = branch;
    /** @type {Fold} */
    const fold = { kind: "fold", id, node, hidden: notShown(branch) };
    if (!fold.hidden.length) continue;
    drawing.boxes.push(fold);
    drawing.edges.push(side === "parents" ? [fold, node] : [node, fold]);
  }
  return drawing;
}
