/**
 * The search box's text: words, and `key:value` filters. A leading minus excludes.
 * @typedef {object} Token
 * @property {string} key Empty for a word.
 * @property {string} value
 * @property {boolean} negated
 * @property {string} typed
 * @property {boolean} afterComma
 */

/**
 * One or more tokens, with what they stand for in this report.
 * @typedef {object} TermFields
 * @property {[key: string, value: string][]} meanings It matches by any of them. An empty key stands for text.
 * @property {number} clause Terms that were joined by "or" or a comma share this number.
 * @typedef {Token & TermFields} Term
 */

/**
 * Describes how a list is searched.
 * @template Item
 * @typedef {object} Facets
 * @property {(item: Item, word: string) => unknown} has Whether the item contains a lower-cased word.
 * @property {(item: Item) => string} [name] Its lower-cased name, for a list whose messages mention statuses.
 * @property {Record<string, (item: Item) => string[]>} filters The item's values for each key.
 * @property {Record<string, (item: Item) => unknown>} conditions The test for each value of `is:`.
 */

export const FILTER_KEYS =
  "status is owner tag layer dimension badge type kind table column cause folder schema job source suite project on".split(
    " ",
  );
/** @type {Record<string, string>} */
const KEY_ALIASES = { state: "status", result: "status", model: "table", date: "on", day: "on", test: "", name: "" };
// Repeating a word, `is:` or `tag:` requires all of the values. Repeating any other key requires one of them.
const NARROWING_KEYS = ["", "is", "tag"];

const ANY_KEY = [...FILTER_KEYS, ...Object.keys(KEY_ALIASES)].join("|");
const TOKEN_PATTERN = new RegExp(
  [
    String.raw`(?<comma>[,;]\s*)?(?<typed>(?<minus>[-–—−])?`,
    // A space may follow the colon, unless the next thing is a filter or an exclusion of its own.
    String.raw`(?:(?<key>${ANY_KEY})(?:e?s)?(?<sign>\s*:[!-]?|!?=)(?:\s+(?![\s-]|(?:${ANY_KEY})s?:))?)?`,
    String.raw`(?:"(?<quoted>(?:\\.|[^"])*)"?|[“”„](?<curly>[^“”"]*)[“”"]?|['‘’](?<single>[^'‘’]*)['‘’]?`,
    // The comma in a number such as 1,200 separates nothing.
    String.raw`|(?<bare>(?:[^\s,;]|(?<=\d),(?=\d{3}\b))*)))`,
  ].join(""),
  "gi",
);

/**
 * @param {string} query
 * @returns {Token[]}
 */
export function parseQuery(query) {
  const tokens = [...query.matchAll(TOKEN_PATTERN)].map(({ groups = {} }) => {
    const { comma, typed, minus, key = "", sign = "", quoted, curly, single, bare } = groups;
    return {
      key: KEY_ALIASES[key.toLowerCase()] ?? key.toLowerCase(),
      value: quoted?.replace(/\\(.)/g, "$1") ?? curly ?? single ?? bare,
      negated: Boolean(minus) || /[!-]/.test(sign),
      typed,
      afterComma: Boolean(comma),
    };
  });
  return tokens.filter((token) => token.value);
}

/**
 * @param {string} key Empty for a word.
 * @param {string} value
 */
export function filterText(key, value) {
  const text = /[\s"\\,;]|^[-!'‘’“”„]/.test(value) ? `"${value.replace(/["\\]/g, "\\$&")}"` : value;
  return key ? `${key}:${text}` : text;
}

/** @param {Term[]} terms */
export function queryText(terms) {
  return terms
    .map(({ typed, clause }, index) => (terms[index - 1]?.clause === clause ? `or ${typed}` : typed))
    .join(" ");
}

/**
 * Returns whether the term asks for this value of the key, or for any value if none is given.
 * @param {Term} term
 * @param {string} key
 * @param {string} [value]
 */
export function isFilter({ negated, meanings, key: typedKey }, key, value) {
  if (negated) return false;
  if (value === undefined) return typedKey === key || meanings[0]?.[0] === key;
  return meanings.some((meaning) => meaning[0] === key && meaning[1] === value);
}

/**
 * Returns the query with one filter switched on or off.
 * @param {Term[]} terms
 * @param {string} key
 * @param {string} value
 */
export function toggled(terms, key, value) {
  const others = terms.filter((term) => !isFilter(term, key, value));
  return `${queryText(others)} ${others.length < terms.length ? "" : filterText(key, value)}`.trim();
}

/**
 * Returns the query with this as the key's only value. An empty value clears the key.
 * @param {Term[]} terms
 * @param {string} key
 * @param {string} value
 */
export function selected(terms, key, value) {
  return `${queryText(terms.filter((term) => !isFilter(term, key)))} ${value && filterText(key, value)}`.trim();
}

/**
 * Returns the meanings of a term that a list can test.
 * @param {Term} term
 * @param {Facets<any>} facets
 */
export function meaningsIn({ meanings, negated }, { filters, conditions }) {
  const known = meanings.filter(([key, value]) =>
    key === "is" ? Object.hasOwn(conditions, value) : !key || filters[key],
  );
  // Excluding "pass" must not hide a failing test of a column named passenger_id.
  return negated && known[0]?.[0] ? known.filter(([key]) => key) : known;
}

/**
 * Returns whether a list heeds the term. A value that does not exist is heeded, and matches nothing.
 * @param {Term} term
 * @param {Facets<any>} facets
 */
export function applies(term, facets) {
  return term.meanings.length ? meaningsIn(term, facets).length > 0 : term.key in facets.filters;
}

/**
 * @template Item
 * @param {Term} term
 * @param {Facets<Item>} facets
 * @returns {(item: Item) => unknown}
 */
function predicate(term, facets) {
  const byKey = Map.groupBy(meaningsIn(term, facets), ([key]) => key);
  /** @type {((item: Item) => unknown)[]} */
  const checks = [...byKey].map(([key, meanings]) => {
    const values = meanings.map(([, value]) => value);
    // The word "fail" must not find a warning that says "2 rows fail", but that phrase must.
    const name = byKey.has("status") && facets.name;
    if (!key)
      return anyOf(
        values.map((text, index) =>
          name && !index ? (item) => name(item).includes(text) : (item) => facets.has(item, text),
        ),
      );
    if (key === "is") return anyOf(values.map((name) => facets.conditions[name]));
    const wanted = new Set(values);
    const [valuesOf, isWanted] = [facets.filters[key], (/** @type {string} */ value) => wanted.has(value)];
    return (item) => valuesOf(item).some(isWanted);
  });
  const holds = anyOf(checks);
  return term.negated ? (item) => !holds(item) : holds;
}

/**
 * Most lists of checks have one, which is then called for each row with nothing around it.
 * @template Item
 * @param {((item: Item) => unknown)[]} checks
 * @returns {(item: Item) => unknown}
 */
function anyOf(checks) {
  return checks.length === 1 ? checks[0] : (item) => checks.some((check) => check(item));
}

/**
 * Filters that the list does not know are ignored, so that one query serves every view.
 * @template Item
 * @param {Item[]} items
 * @param {Term[]} terms
 * @param {Facets<Item>} facets
 */
export function matching(items, terms, facets) {
  const heeded = terms.filter((term) => applies(term, facets));
  const keyOf = (/** @type {Term} */ term) => (term.negated ? "" : (meaningsIn(term, facets)[0]?.[0] ?? term.key));
  const alternatives = Map.groupBy(heeded, (term) => {
    const key = keyOf(term);
    const isMixed = heeded.some((other) => other.clause === term.clause && keyOf(other) !== key);
    return isMixed || NARROWING_KEYS.includes(key) ? term.clause : key;
  });
  const groups = [...alternatives.values()].map((group) => anyOf(group.map((term) => predicate(term, facets))));
  return groups.reduce((kept, holds) => kept.filter((item) => holds(item)), [...items]);
}
