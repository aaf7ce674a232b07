/** @import { Term, Token } from "./query.js" */
import { daysNamed } from "./dates.js";
import { filterText, parseQuery } from "./query.js";
import { folded } from "./spelling.js";

/**
 * The values that a key has in the report, and the values that each folded spelling stands for.
 * @typedef {{values: string[], spellings: Map<string, string[]>}} Names
 * @typedef {(key: string) => Names} Vocabulary
 */

const FAILED = "fail, fails, failed, failing, failure, broken";
/**
 * Other words for a value, which include the labels that the page shows. Plurals need no entry.
 * @type {Record<string, Record<string, string>>}
 */
const SYNONYMS = {
  status: {
    pass: "passed, passing, ok, success, successful, succeeded, built",
    warn: "warned, warning",
    fail: `${FAILED}, partly built`,
    error: "errored, erroring, broken, could not run, couldn't run, cannot run, had errors, runtime error, stopped",
    build_failed: FAILED,
    skipped: "skip, skipping, skipped some",
    not_run: "never run, never ran, did not run, didn't run, no build, no results",
  },
  is: {
    new: "newly",
    fixed: "just fixed, recovered",
    open: "still open, ongoing, unresolved",
    closed: "resolved",
    flaky: "flakey, flake, flapping",
    noise: "noisy",
    removed: "deleted",
    known: "acknowledged",
    slower: "slow",
    missed: "miss, breached",
    down: "down now",
    untested: "not tested, no tests",
    partial: "some columns untested",
    unbuilt: "not built",
    suspect: "passed but look",
    fixable: "has yaml",
    droppable: "can be dropped",
    broken: "do not rely on it, do not rely",
    warning: "use with care",
    ok: "fine",
  },
  kind: { anomaly: "anomalous", freshness: "fresh, stale" },
  badge: { green: "good", yellow: "needs care, amber", red: "poor", grey: "gray, no score" },
};
// A word may be a value of any of these keys. People also mix the keys up, as in status:flaky or type:anomaly.
export const WORD_KEYS = ["status", "is", "kind", "layer", "dimension", "badge"];
const MIXED_UP_KEYS = ["status", "is", "kind", "type"];
// These words add nothing to a search such as "failed tests".
const FILLER = /^(and|&&?|tests?|tables|incidents|runs|dashboards|stories)$/i;
const MOST_WORDS_IN_A_VALUE = 5;

/**
 * @param {string} key
 * @param {Iterable<string>} found
 * @returns {Names}
 */
export function namesOf(key, found) {
  const values = [...new Set(found)].filter(Boolean);
  const spellings = new Map();
  for (const value of values) {
    const synonyms = Object.hasOwn(SYNONYMS[key] ?? {}, value) ? SYNONYMS[key][value].split(", ") : [];
    for (const spelling of new Set([value, ...synonyms].map(folded)))
      spellings.set(spelling, [...(spellings.get(spelling) ?? []), value]);
  }
  return { values, spellings };
}

/**
 * Returns the values that a text spells, in the singular or the plural.
 * @param {string} text
 * @param {Names} names
 */
function spelled(text, { spellings }) {
  const word = folded(text);
  const forms = [word, word.replace(/s$/, ""), word.replace(/es$/, ""), word.replace(/ies$/, "y")];
  return spellings.get(forms.find((form) => spellings.has(form)) ?? word) ?? [];
}

/**
 * Returns the values that a name stands for once its qualifiers are dropped, as in dbt_utils.accepted_range.
 * @param {string} text
 * @param {Names} names
 * @returns {string[]}
 */
function unqualified(text, names) {
  if (!text.includes(".")) return [];
  const rest = text.slice(text.indexOf(".") + 1);
  return names.spellings.get(folded(rest)) ?? unqualified(rest, names);
}

/**
 * Returns the values that start with a text, or that fit it if it has a star.
 * @param {string} text
 * @param {Names} names
 */
function completed(text, { spellings }) {
  const [start, ...parts] = text.split("*").map(folded);
  const fits = (/** @type {string} */ spelling) => {
    let end = spelling.startsWith(start) ? start.length : -1;
    for (const part of parts)
      end = end < 0 || !spelling.includes(part, end) ? -1 : spelling.indexOf(part, end) + part.length;
    return end >= 0;
  };
  return [...new Set([...spellings.keys()].filter(fits).flatMap((spelling) => spellings.get(spelling) ?? []))];
}

/**
 * @param {string} key
 * @param {string[]} values
 * @returns {Term["meanings"]}
 */
function meaningsOf(key, values) {
  return values.map((value) => [key, value]);
}

/**
 * Returns what a whole text names under a key, or as a word if the key is empty.
 * @param {string} key
 * @param {string} text
 * @param {Vocabulary} vocabulary
 */
function named(key, text, vocabulary) {
  const under = (/** @type {string} */ each) => meaningsOf(each, spelled(text, vocabulary(each)));
  const days = (!key || key === "on") && daysNamed(text, vocabulary("on").values);
  if (days) return meaningsOf("on", days);
  if (!key) return WORD_KEYS.flatMap(under);
  const plain = (/** @type {string} */ value) => value.toLowerCase().replace(/^@/, "");
  const own = text.includes("*") && !vocabulary(key).values.includes(text) ? [] : under(key);
  const exact = own.filter(([, value]) => plain(value) === plain(text));
  if (exact.length) return exact;
  return MIXED_UP_KEYS.includes(key) && !own.length ? WORD_KEYS.concat("type").flatMap(under) : own;
}

/**
 * @param {Token} token
 * @param {Vocabulary} vocabulary
 * @returns {Term["meanings"]}
 */
function meaningsFor({ key, value }, vocabulary) {
  const whole = named(key, value, vocabulary);
  if (key) {
    if (whole.length) return whole;
    const values = ["type", "table", "column"].includes(key) ? unqualified(value, vocabulary(key)) : [];
    return meaningsOf(key, values.length ? values : completed(value, vocabulary(key)));
  }
  const word = value
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/^\*+|\*+$/g, "");
  if (!word.includes(".")) return [...whole, ["", word]];
  const inSchema = spelled(word.slice(0, word.lastIndexOf(".")), vocabulary("schema")).length > 0;
  const qualifiedKey = inSchema ? "table" : "type";
  // A test's id has its package and type with an underscore between them.
  const words = meaningsOf("", [word, word.replace(".", "_")]);
  return [...whole, ...words, ...meaningsOf(qualifiedKey, unqualified(word, vocabulary(qualifiedKey)))];
}

/**
 * Joins the first token with the words after it, if together they are one value such as "could not run" or "13 Dec".
 * @param {Token[]} tokens
 * @param {Vocabulary} vocabulary
 * @returns {[Token, number]} The token, and how many it is made of.
 */
function longestValue(tokens, vocabulary) {
  const [first] = tokens;
  for (let size = Math.min(tokens.length, MOST_WORDS_IN_A_VALUE); size > 1; size--) {
    const rest = tokens.slice(1, size);
    if (rest.some(({ key, negated }) => key || negated)) continue;
    const tail = rest.map(({ typed, afterComma }) => `${afterComma ? "," : ""} ${typed}`).join("");
    const value = first.value + tail;
    const isDate = ["", "on"].includes(first.key) && daysNamed(value, []);
    // The word in "table:orders daily" is no part of a name, even if there is a table named orders_daily.
    const isPhrase = (/** @type {string[]} */ [key, name]) => key in SYNONYMS || key === "type" || /[\s,]/.test(name);
    if (isDate || named(first.key, value, vocabulary).some(isPhrase))
      return [{ ...first, value, typed: first.typed + tail }, size];
  }
  return [first, 1];
}

/**
 * Reads a search as it was meant. A filter whose value is not in the report has no meanings.
 * @param {string} query
 * @param {Vocabulary} vocabulary
 */
export function readQuery(query, vocabulary) {
  const tokens = parseQuery(query).map((token) => (/^-?@/.test(token.typed) ? { ...token, key: "owner" } : token));
  /** @type {Term[]} */
  const terms = [];
  let isAlternative = false;
  while (tokens.length) {
    const previous = terms.at(-1);
    // In "layer:gold, silver" the word is a second value of the filter.
    if (previous?.key && tokens[0].key === "" && (tokens[0].afterComma || isAlternative)) {
      const { key, negated } = previous;
      const [{ value }, size] = longestValue([{ ...tokens[0], key }, ...tokens.slice(1)], vocabulary);
      const typed = (negated ? "-" : "") + filterText(key, value);
      if (!tokens[0].negated && named(key, value, vocabulary).length)
        tokens.splice(0, size, { ...tokens[0], key, value, negated, typed });
    }
    const [token, size] = longestValue(tokens, vocabulary);
    tokens.splice(0, size);
    const [next] = tokens;
    if (FILLER.test(token.typed) && (previous || next)) continue;
    if (/^(or|\|\|?)$/i.test(token.typed) && previous) {
      isAlternative = true;
      continue;
    }
    // "not flaky" excludes, while "not null" is text.
    if (/^not$/i.test(token.typed) && next && !next.negated && (next.key || named("", next.value, vocabulary).length)) {
      tokens[0] = { ...next, negated: true, typed: `-${next.typed}` };
      continue;
    }
    const term = { ...token, meanings: meaningsFor(token, vocabulary), clause: terms.length };
    // A status word that stands beside another word may be part of a pasted message.
    if (!term.key && term.meanings[0][0] === "status") {
      const phrases = [previous?.key === "" && [previous, term], next?.key === "" && [term, next]];
      for (const pair of phrases)
        if (pair) term.meanings.push(["", pair.map(({ value }) => value.toLowerCase()).join(" ")]);
    }
    const isListed = term.afterComma && term.meanings[0]?.[0] === previous?.meanings[0]?.[0];
    if (previous && !previous.negated && !term.negated && (isAlternative || isListed)) term.clause = previous.clause;
    terms.push(term);
    isAlternative = false;
  }
  return terms;
}
