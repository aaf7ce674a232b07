/** @import { Box, Drawing } from "./neighbourhood.js" */

/**
 * A slot is a box, or the point where an edge crosses a column.
 * @typedef {{width: number, height: number}} Size
 * @typedef {{box?: Box, size: Size, column: number, y: number, before: Slot[], after: Slot[]}} Slot
 */

const COLUMN_GAP = 48;
const SWEEPS = 6;

/**
 * Each box goes right of its parents, and then as close to its children as it can.
 * @param {Drawing} drawing
 */
function assignColumns({ boxes, edges }) {
  const parents = Map.groupBy(edges, ([, to]) => to);
  const children = Map.groupBy(edges, ([from]) => from);
  /** @type {Map<Box, number>} */
  const columns = new Map();
  /** @type {(box: Box) => number} */
  const columnOf = (box) => {
    if (!columns.has(box)) {
      // The column is set before the recursion, so that a cycle ends.
      columns.set(box, 0);
      columns.set(box, Math.max(-1, ...(parents.get(box) ?? []).map(([from]) => columnOf(from))) + 1);
    }
    return columns.get(box) ?? 0;
  };
  for (const box of boxes.toSorted((a, b) => columnOf(b) - columnOf(a))) {
    const next = (children.get(box) ?? []).map(([, to]) => columnOf(to));
    if (next.length && next.length >= (parents.get(box)?.length ?? 0))
      columns.set(box, Math.max(columnOf(box), Math.min(...next) - 1));
  }
  return columnOf;
}

/** @param {Slot} slot */
function slotHeight({ box, size }) {
  return box ? size.height + 20 : 12;
}

/**
 * Moves each slot as close to the mean height of its neighbours as it can get without overlapping another.
 * @param {Slot[]} slots
 * @param {(slot: Slot) => Slot[]} neighbours
 */
function settleColumn(slots, neighbours) {
  for (const slot of slots) {
    const near = neighbours(slot);
    if (near.length) slot.y = near.reduce((sum, { y }) => sum + y, 0) / near.length;
  }
  slots.sort((a, b) => a.y - b.y);
  // Slots that would overlap form a stack, which moves as one.
  /** @type {{slots: Slot[], top: number, height: number}[]} */
  const stacks = [];
  for (const slot of slots) {
    let stack = { slots: [slot], top: slot.y - slotHeight(slot) / 2, height: slotHeight(slot) };
    for (let above = stacks.at(-1); above && above.top + above.height > stack.top; above = stacks.at(-1)) {
      const joined = [...above.slots, ...stack.slots];
      const top = (above.top * above.slots.length + (stack.top - above.height) * stack.slots.length) / joined.length;
      stack = { slots: joined, top, height: above.height + stack.height };
      stacks.pop();
    }
    stacks.push(stack);
  }
  for (const stack of stacks) {
    let { top } = stack;
    for (const slot of stack.slots) {
      slot.y = top + slotHeight(slot) / 2;
      top += slotHeight(slot);
    }
  }
}

/**
 * Places boxes left to right, and leads long edges between the boxes of the columns that they cross.
 * Each box is made as wide as the widest in its column.
 * @param {Drawing} drawing
 * @param {Size[]} sizes What each box needs.
 */
export function layOut(drawing, sizes) {
  const columnOf = assignColumns(drawing);
  /** @type {Slot[]} */
  const slots = drawing.boxes.map((box, index) => ({
    box,
    size: sizes[index],
    column: columnOf(box),
    y: 0,
    before: [],
    after: [],
  }));
  const slotOf = new Map(slots.map((slot) => [slot.box, slot]));
  // The edges that leave one box share their crossing points.
  /** @type {Map<string, Slot>} */
  const crossings = new Map();
  const routes = drawing.edges.map(([from, to]) => {
    const route = [/** @type {Slot} */ (slotOf.get(from))];
    for (let column = columnOf(from) + 1; column < columnOf(to); column++) {
      const key = `${column} ${from.id}`;
      const crossing = crossings.get(key) ?? { size: { width: 0, height: 0 }, column, y: 0, before: [], after: [] };
      crossings.set(key, crossing);
      route.push(crossing);
    }
    route.push(/** @type {Slot} */ (slotOf.get(to)));
    for (const [index, slot] of route.slice(1).entries()) {
      slot.before.push(route[index]);
      route[index].after.push(slot);
    }
    return route;
  });
  const all = [...slots, ...crossings.values()];
  const columns = [...Map.groupBy(all, (slot) => slot.column)].sort(([a], [b]) => a - b).map(([, column]) => column);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const column of columns) settleColumn(column, (slot) => slot.before);
    for (const column of columns.toReversed()) settleColumn(column, (slot) => slot.after);
  }
  for (const column of columns) settleColumn(column, (slot) => [...slot.before, ...slot.after]);

  const top = Math.min(...all.map(({ y, size }) => y - size.height / 2));
  /** @type {{left: number, right: number}[]} */
  const spans = [];
  let width = -COLUMN_GAP;
  for (const column of columns) {
    const left = width + COLUMN_GAP;
    width = left + Math.max(...column.map(({ size }) => size.width));
    spans[column[0].column] = { left, right: width };
  }
  const curve = (/** @type {Slot} */ from, /** @type {Slot} */ to) => {
    const { left, right } = spans[to.column];
    const middle = (spans[from.column].right + left) / 2;
    return `C${middle} ${from.y - top} ${middle} ${to.y - top} ${left} ${to.y - top}${to.box ? "" : `H${right}`}`;
  };
  return {
    width,
    height: Math.max(...all.map(({ y, size }) => y + size.height / 2)) - top,
    places: slots.map(({ column, y, size: { height } }) => {
      const { left, right } = spans[column];
      return { left, top: y - top - height / 2, width: right - left, height };
    }),
    paths: routes.map((route) => {
      const curves = route.slice(1).map((slot, index) => curve(route[index], slot));
      return `M${spans[route[0].column].right} ${route[0].y - top}${curves.join("")}`;
    }),
  };
}
