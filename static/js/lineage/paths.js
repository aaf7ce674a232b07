/** @import { ColumnLink, Exposure, LinkKind, Step, TableColumn } from "../types.js" */

/**
 * Returns what a column feeds directly, which includes whatever may depend on any column of its table.
 * @param {TableColumn} column
 * @returns {ColumnLink[]}
 */
export function consumersOf(column) {
  const { whole, unlisted, columns } = column.table;
  if (column === whole) {
    // Other rows show in every table that reads this one, whichever columns it takes.
    const readers = [whole, unlisted, ...columns].flatMap((each) => each.consumers.map((link) => link.column.table));
    const children = column.table.children
      .filter((child) => child.kind !== "exposure")
      .filter((child) => !child.removed);
    return [...new Set([...children, ...readers])].map((table) => ({ column: table.whole, kind: "rows" }));
  }
  // A table that may depend on it as a whole is named once, and not column by column.
  const readers = new Set(whole.consumers.map((link) => link.column));
  const possible = whole.consumers.filter(
    ({ column: each }) => each === each.table.whole || !readers.has(each.table.whole),
  );
  return [...column.consumers, ...possible];
}

/**
 * @param {TableColumn} column
 * @returns {ColumnLink[]}
 */
function originsOf(column) {
  if (column !== column.table.whole) return column.origins;
  return column.table.parents.map((parent) => ({ column: parent.whole, kind: "possible" }));
}

/**
 * Counts what a step is made from, or what it feeds, beside the steps that it is linked to.
 * @param {Step} step
 * @param {"parents" | "children"} side
 */
export function countOffPath(step, side) {
  const { node, column } = step;
  const links = column ? (side === "parents" ? originsOf : consumersOf)(column) : [];
  // Any step of a table stands for a link to that table as a whole.
  const columns = links.map(({ column: each }) => (each === each.table.whole ? each.table : each));
  const nodes = column ? node[side].filter((next) => next.kind === "exposure") : node[side];
  const onPath = new Set([step, ...step[side]].flatMap((each) => [each.node, each.column]));
  return [...new Set([...columns, ...nodes])].filter((next) => !onPath.has(next)).length;
}

/**
 * Returns a step for each of the columns, linked to all that it is made from and all that it feeds.
 * @param {TableColumn[]} columns
 */
export function pathsOf(columns) {
  /** @type {Map<TableColumn | Exposure, Step>} */
  const steps = new Map();
  const stepOf = (/** @type {TableColumn | Exposure} */ item) => {
    const [node, column] = "table" in item ? [item.table, item] : [item, null];
    const id = `${node.id} ${column?.name || (column === column?.table.unlisted ? "?" : "*")}`;
    /** @type {Step} */
    const step = steps.get(item) ?? { kind: "step", id, node, column, parents: [], children: [], links: new Map() };
    steps.set(item, step);
    return step;
  };
  /** @type {(from: TableColumn, to: TableColumn | Exposure, kind: LinkKind) => void} */
  const join = (from, to, kind) => {
    const [parent, child] = [stepOf(from), stepOf(to)];
    if (parent === child || child.links.has(parent)) return;
    child.links.set(parent, kind);
    child.parents.push(parent);
    parent.children.push(child);
  };

  // A loop over a set also visits what is added during the loop.
  const upstream = new Set(columns);
  for (const column of upstream) {
    for (const { column: origin, kind } of originsOf(column)) {
      join(origin, column, kind);
      upstream.add(origin);
    }
  }
  // What decides the rows further upstream would be most of the graph, so only the table's own joins and filters show.
  if (columns.length === 1)
    for (const { column, kind } of columns[0].table.whole.origins) join(column, columns[0], kind);
  const downstream = new Set(columns);
  for (const column of downstream) {
    for (const { column: consumer, kind } of consumersOf(column)) {
      join(column, consumer, kind);
      downstream.add(consumer);
    }
    for (const child of column.table.children) if (child.kind === "exposure") join(column, child, "possible");
  }
  return columns.map(stepOf);
}
