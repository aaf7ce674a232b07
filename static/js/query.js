/**
 * The search box's text: words, and `key:value` filters. A leading minus excludes.
 * @typedef {{key: string, value: string, negated: boolean, typed: string}} Token
 */

/**
 * Describes how a list is searched.
 * @template Item
 * @typedef {object} Facets
 * @property {(item: Item, word: string) => boolean} has Whether the item contains a lower-cased word.
 * @property {Record<string, (item: Item) => string[]>} filters The item's values for each key.
 * @property {Record<string, (item: Item) => unknown>} conditions The test for each value of `is:`.
 */

const FILTER_KEYS =
  "status is owner tag layer dimension badge type kind table column cause folder schema job source suite project on".split(
    " ",
  );
// Repeating a word, `is:` or `tag:` requires all of the values. Repeating any other key requires one of them.
const NARROWING_KEYS = ["", "is", "tag"];

/**
 * @param {string} query
 * @returns {Token[]}
 */
export function parseQuery(query) {
  const pattern = new RegExp(String.raw`(-?)(?:(${FILTER_KEYS.join("|")}):)?(?:"((?:\\.|[^"])*)"?|(\S*))`, "gi");
  return [...query.matchAll(pattern)]
    .map(([typed, minus, key = "", quoted, bare]) => ({
      key: key.toLowerCase(),
      value: quoted?.replace(/\\(.)/g, "$1") ?? bare,
      negated: minus === "-",
      typed,
    }))
    .filter((token) => token.value);
}

/**
 * @param {string} key
 * @param {string} value
 */
export function filterText(key, value) {
  return `${key}:${/[\s"\\]/.test(value) ? `"${value.replace(/["\\]/g, "\\$&")}"` : value}`;
}

/** @param {string} value */
function normalised(value) {
  return value.toLowerCase().replace(/^@/, "");
}

/**
 * @param {Token} token
 * @param {string} key
 * @param {string} value
 */
export function isFilter(token, key, value) {
  return !token.negated && token.key === key && normalised(token.value) === normalised(value);
}

/** @param {Token[]} tokens */
export function queryText(tokens) {
  return tokens.map((token) => token.typed).join(" ");
}

/**
 * Returns the query with one filter switched on or off.
 * @param {string} query
 * @param {string} key
 * @param {string} value
 */
export function toggled(query, key, value) {
  const tokens = parseQuery(query);
  const others = tokens.filter((token) => !isFilter(token, key, value));
  return `${queryText(others)} ${others.length < tokens.length ? "" : filterText(key, value)}`.trim();
}

/**
 * Returns a function that tests an item against the token, ignoring any minus. An unknown filter gives undefined.
 * @template Item
 * @param {Pick<Token, "key" | "value">} token
 * @param {Facets<Item>} facets
 * @returns {((item: Item) => unknown) | undefined}
 */
export function predicate({ key, value }, { has, filters, conditions }) {
  const wanted = normalised(value);
  if (!key) return (item) => has(item, wanted);
  if (key === "is") return Object.hasOwn(conditions, wanted) ? conditions[wanted] : undefined;
  return filters[key] && ((item) => filters[key](item).some((each) => normalised(each) === wanted));
}

/**
 * Filters that the list does not know are ignored, so that one query serves every view.
 * @template Item
 * @param {Item[]} items
 * @param {Token[]} tokens
 * @param {Facets<Item>} facets
 */
export function matching(items, tokens, facets) {
  /** @type {Map<string, ((item: Item) => unknown)[]>} */
  const alternatives = new Map();
  for (const [index, { key, value, negated }] of tokens.entries()) {
    const has = predicate({ key, value }, facets);
    if (!has) continue;
    const group = negated || NARROWING_KEYS.includes(key) ? String(index) : key;
    alternatives.set(group, [...(alternatives.get(group) ?? []), negated ? (item) => !has(item) : has]);
  }
  const groups = [...alternatives.values()];
  return items.filter((item) => groups.every((group) => group.some((holds) => holds(item))));
}
