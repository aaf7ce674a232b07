/** @import { Facets, Term } from "./query.js" */
/** @import { Content } from "./types.js" */
import { daysNamed } from "./dates.js";
import { h, separated } from "./dom.js";
import { dayName, number } from "./format.js";
import { project } from "./project.js";
import { applies, FILTER_KEYS, filterText, matching, queryText } from "./query.js";
import { address, changedAddress } from "./route.js";
import { nearest } from "./spelling.js";
import { WORD_KEYS } from "./terms.js";
import { vocabulary } from "./vocabulary.js";

const MOST_VALUES_NAMED = 12;
const MOST_TERMS_EXPLAINED = 4;

/**
 * Returns a link to the search with one term rewritten.
 * @param {Term[]} terms
 * @param {Term} term
 * @param {string} text
 */
function rewriteLink(terms, term, text, label = text) {
  const typed = (term.negated ? "-" : "") + text;
  const q = queryText(terms.map((each) => (each === term ? { ...term, typed } : each)));
  return h("a", { href: changedAddress({ q }) }, label);
}

/**
 * Returns what a term was most likely meant to be, as it would be typed.
 * @param {Term} term
 */
function correction({ key, value }) {
  const [, typedKey, rest] = (!key && value.match(/^(\w+):(.*)/)) || [];
  const meantKey = typedKey && nearest(typedKey, FILTER_KEYS);
  if (meantKey) return `${meantKey}:${rest}`;
  const keys = key ? [key] : [...WORD_KEYS, "owner", "tag", "type", "table"];
  const spellings = keys.flatMap((each) => [...vocabulary(each).spellings.keys()]);
  // A word may also be meant as one part of a name.
  const spelling = nearest(value, key ? spellings : [...new Set([...spellings, ...spellings.join(" ").split(" ")])]);
  const meant = spelling && (keys.flatMap((each) => vocabulary(each).spellings.get(spelling) ?? [])[0] ?? spelling);
  return meant && meant.toLowerCase() !== value.toLowerCase() && filterText(key, meant);
}

/**
 * Says which values a key has.
 * @param {Term[]} terms
 * @param {Term} term
 * @param {Facets<any>} facets
 */
function choicesText(terms, term, { conditions }) {
  const { key } = term;
  const all = key === "is" ? Object.keys(conditions) : vocabulary(key).values.toSorted();
  const links = all.slice(0, MOST_VALUES_NAMED).map((value) => rewriteLink(terms, term, filterText(key, value), value));
  const more = all.length > links.length ? ` and ${number(all.length - links.length)} more` : "";
  return links.length ? [" It can be ", ...separated(links, ", "), `${more}.`] : [];
}

/**
 * Says why a term can match nothing, or returns null if it is sound.
 * @template Item
 * @param {Term} term
 * @param {Term[]} terms
 * @param {Item[]} suspects The list's items if none is shown. Otherwise its words are not in doubt.
 * @param {Facets<Item>} facets
 * @returns {Content[] | null}
 */
function doubtAbout(term, terms, suspects, facets) {
  const { key, value, meanings, negated } = term;
  const isUnknown = key ? !meanings.length : !negated && suspects.length && !matching(suspects, [term], facets).length;
  if (!isUnknown) return null;
  const days = key ? null : daysNamed(value, project.days);
  if (key === "on" || days?.length === 0) {
    const [first, last] = [project.days[0], project.days[project.days.length - 1]];
    const covered = `${dayName(first)} ${first.slice(0, 4)} to ${dayName(last)} ${last.slice(0, 4)}`;
    return [`“${value}” is not a day of this report, which covers ${covered}.`];
  }
  if (days && !facets.filters.on) {
    const link = (/** @type {string} */ view) => h("a", { href: address(view, { q: queryText(terms) }) }, view);
    return ["This list cannot be searched by day. Look in the ", link("incidents"), " or the ", link("runs"), "."];
  }
  const meant = meanings.find(([each]) => each);
  if (meant)
    return applies({ ...term, meanings: [meant] }, facets) ? null : [`“${value}” does not apply to this list.`];
  const better = correction(term);
  return [
    key ? `${filterText(key, value)} is not known in this report.` : `Nothing in this list contains “${value}”.`,
    ...(better ? [" Did you mean ", rewriteLink(terms, term, better), "?"] : []),
    ...(key ? choicesText(terms, term, facets) : []),
    !key && !better && /^[a-z]+:/i.test(value) && ` Its filters are is, ${Object.keys(facets.filters).join(", ")}.`,
  ];
}

/**
 * Offers the searches that have one term fewer and find something.
 * @template Item
 * @param {Item[]} items
 * @param {Term[]} terms
 * @param {Facets<Item>} facets
 */
function widerSearches(items, terms, facets) {
  const links = terms.slice(-MOST_TERMS_EXPLAINED).flatMap((term) => {
    const others = terms.filter((other) => other !== term);
    const found = matching(items, others, facets).length;
    const href = changedAddress({ q: queryText(others) });
    return found ? [h("a", { href }, `${number(found)} without ${term.typed}`)] : [];
  });
  return links.length > 0 && h("p", { class: "hints note" }, "The list has ", separated(links, ", and "), ".");
}

/**
 * Explains a search that names what does not exist or that finds nothing, so that a slip is not taken for good news.
 * @template Item
 * @param {Item[]} items
 * @param {Item[]} shown
 * @param {Term[]} terms
 * @param {Facets<Item>} facets
 */
export function searchHints(items, shown, terms, facets) {
  const suspects = shown.length ? [] : items;
  /** @type {HTMLElement[]} */
  const doubts = [];
  for (const term of terms) {
    const doubt = doubts.length < MOST_TERMS_EXPLAINED && doubtAbout(term, terms, suspects, facets);
    if (doubt) doubts.push(h("p", {}, ...doubt));
  }
  if (doubts.length) return h("div", { class: "hints callout warn", role: "status" }, doubts);
  return suspects.length > 0 && widerSearches(items, terms, facets);
}
