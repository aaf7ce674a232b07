/**
 * Returns an object for each row of the columns. Its fields read the columns, because copying the values of a large
 * project would delay the page's start.
 * @param {Record<string, any[] | {values: any[], codes: number[]}>} columns
 * @param {Record<string, (row: any, stored: any) => unknown>} [derived] Fields that are computed when they are first
 * read. One that has a column's name is given the column's value.
 * @returns {any[]}
 */
export function toRows(columns, derived = {}) {
  const ids = /** @type {any[]} */ (Object.values(columns)[0]);
  class Row {
    /** @param {number} position */
    constructor(position) {
      this.position = position;
    }
  }
  for (const name of Object.keys({ ...columns, ...derived })) {
    const [column, derive] = [columns[name], derived[name]];
    const stored = column && "codes" in column ? column.codes.map((code) => column.values[code]) : column;
    const values = name in derived ? new Array(ids.length) : stored;
    Object.defineProperty(Row.prototype, name, {
      get() {
        const { position } = this;
        if (values[position] === undefined) values[position] = derive(this, stored?.[position]);
        return values[position];
      },
    });
  }
  return ids.map((_, position) => new Row(position));
}

/**
 * Returns a function that finds the items which refer to a row, in their order.
 * @param {() => any[]} getItems It is called once, when the first row is asked for.
 * @param {(item: any) => unknown[]} targetsOf
 * @returns {(row: unknown) => any[]}
 */
export function referrers(getItems, targetsOf) {
  /** @type {Map<unknown, any[]> | undefined} */
  let byTarget;
  return (row) => {
    if (!byTarget) {
      byTarget = new Map();
      for (const item of getItems())
        for (const target of targetsOf(item)) byTarget.get(target)?.push(item) ?? byTarget.set(target, [item]);
    }
    return byTarget.get(row) ?? [];
  };
}

/**
 * Returns a function that computes its result only once for each item, which keeps typing quick.
 * @template {object} Item
 * @template Result
 * @param {(item: Item) => Result} compute
 * @returns {(item: Item) => Result}
 */
export function prepared(compute) {
  const results = new WeakMap();
  return (item) => results.get(item) ?? results.set(item, compute(item)).get(item);
}
