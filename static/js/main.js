/** @import { Route } from "./route.js" */
/** @import { Content } from "./types.js" */
import { byId, fill } from "./dom.js";
import { duration, HOUR } from "./format.js";
import { setUpKeyboard } from "./keyboard.js";
import { loadColumns } from "./lineage/flow.js";
import { setUpOverview } from "./overview.js";
import { rememberFocus, showFirstRows } from "./place.js";
import { moment, project } from "./project.js";
import { parseQuery } from "./query.js";
import { address, changedAddress, currentRoute, navigate, parseRoute } from "./route.js";
import { NARROW, PHONE } from "./screen.js";
import { setUpTheme } from "./theme.js";
import { adviceView } from "./views/advice.js";
import { coverageView } from "./views/coverage.js";
import { dashboardsView, foundDashboards } from "./views/dashboards.js";
import { buildsView, slowestView } from "./views/durations.js";
import { missingView } from "./views/frame.js";
import { incidentsView, incidentView } from "./views/incidents.js";
import { lineageView, reachView } from "./views/lineage.js";
import { runsView, runView } from "./views/runs.js";
import { slosView, sloView } from "./views/slos.js";
import { storiesView } from "./views/stories.js";
import { storyView } from "./views/story.js";
import { tableView } from "./views/table.js";
import { tablesView } from "./views/tables.js";
import { testView } from "./views/test.js";
import { testsView } from "./views/tests.js";
import { warmUp } from "./warm-up.js";

const OLD_AFTER = 36 * HOUR;

/** @type {Map<string, {tab: string, draw: (route: Route) => Content | Promise<Content>}>} */
const VIEWS = new Map(
  Object.entries({
    tests: { tab: "tests", draw: testsView },
    test: { tab: "tests", draw: testView },
    tables: { tab: "tables", draw: tablesView },
    table: { tab: "tables", draw: tableView },
    coverage: { tab: "tables", draw: coverageView },
    stories: { tab: "incidents", draw: storiesView },
    story: { tab: "incidents", draw: storyView },
    incidents: { tab: "incidents", draw: incidentsView },
    incident: { tab: "incidents", draw: incidentView },
    lineage: { tab: "lineage", draw: lineageView },
    reach: { tab: "lineage", draw: reachView },
    runs: { tab: "runs", draw: runsView },
    run: { tab: "runs", draw: runView },
    builds: { tab: "runs", draw: buildsView },
    slowest: { tab: "runs", draw: slowestView },
    advice: { tab: "advice", draw: adviceView },
    dashboards: { tab: "dashboards", draw: dashboardsView },
    slos: { tab: "slos", draw: slosView },
    slo: { tab: "slos", draw: sloView },
  }),
);

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const projectTitle = document.title;
/**
 * How each address was left, for Back and Forward.
 * @type {Map<string, {top: number, search: string, refocus: ReturnType<typeof rememberFocus>}>}
 */
const places = new Map();
let shownPath = "";
let shownAddress = "";
// An item's page has no search of its own, so its tabs keep that of the list which led to it.
let keptSearch = "";

/**
 * An exposure's page has a table's address.
 * @param {Route} route
 */
function tabOf({ view, id }) {
  return view === "table" && id.startsWith("exposure.") ? "dashboards" : VIEWS.get(view)?.tab;
}

/** @param {Event} [event] */
async function showRoute(event) {
  const { hash } = location;
  const route = currentRoute();
  const view = VIEWS.get(route.view);
  // Only an entry of the history that was shown before has a state when the browser goes to it.
  const returnedTo = event?.isTrusted && history.state && hash !== shownAddress ? places.get(hash) : undefined;
  if (!history.state) history.replaceState({}, "");
  if (parseQuery(route.query).some(({ key }) => key === "column")) await loadColumns();
  const content = route.view && (await (view?.draw(route) ?? missingView("page")));
  if (hash !== location.hash) return;

  const path = `${route.view}/${route.id}`;
  const isInSearch = document.activeElement === searchBox;
  const isNewSearch = route.query !== parseRoute(shownAddress).query;
  const refocus = rememberFocus();
  places.set(shownAddress, { top: scrollY, search: keptSearch, refocus });
  if (returnedTo) keptSearch = returnedTo.search;
  else if (!route.id || route.query || (path === shownPath && isNewSearch)) keptSearch = route.query;
  fill(byId("view"), route.view && foundDashboards(route), content);
  byId("view").hidden = !route.view;
  byId("overview").hidden = Boolean(route.view);
  if (searchBox.value !== route.query) searchBox.value = route.query;
  for (const tab of byId("tabs").querySelectorAll("a")) {
    const name = tab.dataset.view ?? "";
    tab.href = address(name, { q: name && keptSearch });
    tab.ariaCurrent = name === (tabOf(route) ?? route.view) ? "page" : null;
    if (tab.ariaCurrent && PHONE.matches) byId("tabs").scrollTo(tab.offsetLeft - innerWidth / 2, 0);
  }
  const heading = byId("view").querySelector("h1")?.textContent;
  document.title = heading ? `${heading} · ${projectTitle}` : projectTitle;

  if (returnedTo || path !== shownPath) scrollTo(0, returnedTo?.top ?? 0);
  if (!returnedTo && isNewSearch && (isInSearch || path === shownPath)) showFirstRows(isInSearch);
  // A long list draws the rows in view on this event, and one of them may be due the focus.
  dispatchEvent(new Event("viewshown"));
  // Drawing the same address again leaves the focus alone, unless it was on something that has been replaced.
  const keepsFocus = isInSearch || (hash === shownAddress && document.activeElement !== document.body);
  if (shownPath && !keepsFocus) {
    const hasFocus = returnedTo ? returnedTo.refocus() : path === shownPath && refocus(false);
    if (!hasFocus) byId("main").focus({ preventScroll: true });
  }
  [shownPath, shownAddress] = [path, hash];
}

/** Continuous typing makes only one entry in the browser's history. */
function setUpSearchBox() {
  let typedAddress = "";
  searchBox.addEventListener("input", () => {
    const route = currentRoute();
    const { view, id } = route;
    const q = searchBox.value;
    const target =
      ["run", "advice"].includes(view) || (view && !id)
        ? changedAddress({ q })
        : address(tabOf(route) ?? "tests", { q });
    navigate(target, { replace: Boolean(typedAddress) && typedAddress === location.hash });
    typedAddress = location.hash;
  });
}

/** Following a link takes the browser two changes of its history, as the new entry has no state. This takes one. */
function setUpTabs() {
  byId("tabs").addEventListener("click", (event) => {
    const tab = /** @type {Element} */ (event.target).closest("a");
    if (!tab || tab.hash === location.hash || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(tab.hash);
  });
}

function warnIfOld() {
  const age = Date.now() / 1000 - project.asOf;
  if (age < OLD_AFTER) return;
  byId("old-file").textContent =
    `This report is ${duration(age)} old. It knows of nothing after ${moment(project.asOf)}.`;
  byId("old-file").hidden = false;
}

/** Azure serves a folder's front page without the closing slash too, and a relative link then leaves the folder. */
function mendArchiveLink() {
  const [link, path] = [byId("archive"), location.pathname];
  if (link.getAttribute("href") === "archive/index.html" && !/(\/|\/index|\.html)$/.test(path))
    link.setAttribute("href", `${location.origin}${path}/archive/index.html`);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", showRoute);
for (const width of [PHONE, NARROW]) width.addEventListener("change", showRoute);
setUpTheme();
setUpKeyboard();
setUpOverview();
setUpSearchBox();
setUpTabs();
warnIfOld();
mendArchiveLink();
await showRoute();
document.documentElement.classList.add("ready");
// The first view is painted before any other work.
requestAnimationFrame(() =>
  warmUp([testsView, incidentsView, tablesView, lineageView, runsView, slosView, adviceView]),
);
