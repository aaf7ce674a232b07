/** @import { Drawing, Side, Vertex } from "./neighbourhood.js" */
import { countOffPath } from "./paths.js";

/**
 * Counts, for each box, the inputs and outputs that are neither drawn nor in a fold of that box.
 * Without them, a part of the graph would be taken for the whole.
 * @param {Drawing} drawing
 * @returns {Record<Side, number>[]}
 */
export function undrawnNeighbours({ boxes }) {
  const drawn = new Set(boxes);
  const folds = boxes.filter((box) => box.kind === "fold");
  /** @type {(node: Vertex, side: Side) => number} */
  const undrawn = (node, side) => {
    const folded = new Set(folds.filter((fold) => fold.node === node).flatMap((fold) => fold.hidden));
    const left = /** @type {Vertex[]} */ (node[side]).filter((next) => !drawn.has(next) && !folded.has(next));
    return left.length + (node.kind === "step" ? countOffPath(node, side) : 0);
  };
  return boxes.map((box) =>
    box.kind === "fold"
      ? { parents: 0, children: 0 }
      : { parents: undrawn(box, "parents"), children: undrawn(box, "children") },
  );
}
