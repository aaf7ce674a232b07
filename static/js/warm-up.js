/** @import { Route } from "./route.js" */
import { chunk } from "./chunks.js";
import { byId, h } from "./dom.js";
import { testFacets } from "./facets.js";
import { number } from "./format.js";
import { executionColumns, moment, project } from "./project.js";
import { FILTER_KEYS, matching } from "./query.js";
import { currentRoute, parseRoute } from "./route.js";
import { readQuery } from "./terms.js";
import { testsView } from "./views/tests.js";
import { vocabulary } from "./vocabulary.js";

/** A search from the overview is otherwise the first that the browser compiles, and the first list that it lays out. */
function rehearseSearch() {
  const { view, settings } = currentRoute();
  if (view || settings.size) return;
  matching(project.tests, readQuery("e status:fail", vocabulary), testFacets);
  const holder = h("div", {}, testsView());
  byId("main").append(holder);
  holder.getBoundingClientRect();
  holder.remove();
}

/**
 * Does ahead what the first key or click would wait for. Each step is a task of its own, so input gets in between.
 * @param {((route: Route) => unknown)[]} views A view that was drawn once has its data unpacked, linked and sorted.
 */
export async function warmUp(views) {
  const steps = [
    () => [number(0), moment(0)],
    ...[project.tests, project.tables].map((states) => () => states.map(({ searchText }) => searchText)),
    // Columns are large, and few readers search for one.
    ...FILTER_KEYS.filter((key) => key !== "column").map((key) => () => vocabulary(key)),
    // A view reads the current search, whose data may not be unpacked yet.
    ...views.map((draw) => () => currentRoute().settings.size || draw(parseRoute(""))),
    rehearseSearch,
    executionColumns,
    () => chunk("timelines"),
  ];
  for (const step of steps) {
    await new Promise((next) => setTimeout(next));
    await step();
  }
}
