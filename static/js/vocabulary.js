/** @import { Facets } from "./query.js" */
/** @import { Names } from "./terms.js" */
import { exposureFacets, incidentFacets, runFacets, storyFacets, tableFacets, testFacets } from "./facets.js";
import { project, URGENCY } from "./project.js";
import { currentRoute } from "./route.js";
import { namesOf, readQuery } from "./terms.js";

/** @type {[any[], Facets<any>][]} */
const SEARCHED_LISTS = [
  [project.tests, testFacets],
  [project.tables, tableFacets],
  [project.incidents, incidentFacets],
  [project.stories, storyFacets],
  [project.exposures, exposureFacets],
  [project.runs, runFacets],
];
/**
 * These values exist even if nothing has them today, so that finding no failure is an answer and not a slip.
 * @type {Record<string, string[]>}
 */
const FIXED_VALUES = {
  status: [...URGENCY, "build_failed"],
  is: [...SEARCHED_LISTS.flatMap(([, { conditions }]) => Object.keys(conditions)), "suspect", "fixable", "droppable"],
  badge: Object.keys(project.labels.badge),
  on: project.days,
};
/** @type {Map<string, Names>} */
const namesByKey = new Map();

/** @param {string} key */
function valuesInReport(key) {
  const values = new Set();
  for (const [items, { filters }] of SEARCHED_LISTS)
    if (filters[key]) for (const item of items) for (const value of filters[key](item)) values.add(value);
  return values;
}

/**
 * Returns a key's values in the whole report, so that a search means the same in every list.
 * @param {string} key
 */
export function vocabulary(key) {
  const names = namesByKey.get(key) ?? namesOf(key, FIXED_VALUES[key] ?? valuesInReport(key));
  namesByKey.set(key, names);
  return names;
}

export function currentTerms() {
  return readQuery(currentRoute().query, vocabulary);
}
