/** @import { Content, GraphNode, Incident, Status, Subject, Table } from "./types.js" */
import { copyButton } from "./clipboard.js";
import { h, separated } from "./dom.js";
import { count, duration, number } from "./format.js";
import { isTest, moment, project } from "./project.js";
import { filterText } from "./query.js";
import { address, itemAddress } from "./route.js";
import { strip } from "./strips.js";

/** @type {Record<string, string>} */
const DAY_BADGES = { g: "green", y: "yellow", r: "red", "-": "grey" };

/**
 * @param {Status} status
 * @param {boolean} [isBuild]
 */
export function statusLabel(status, isBuild = false) {
  return project.labels[isBuild ? "build" : "status"][status];
}

/**
 * Only a test "could not run", so an error has a wider name where builds and jobs are counted too.
 * @param {Status} status
 */
export function mixedLabel(status) {
  return status === "error" ? "Error" : statusLabel(status);
}

/**
 * @param {Status} status
 * @param {string} [label]
 */
export function statusMark(status, label = statusLabel(status)) {
  return h("span", { class: `status ${status}` }, label);
}

/** @param {Subject} state */
export function stateMark({ status, word, isTable, removed }) {
  if (removed) return statusMark("not_run", "Removed");
  return statusMark(status, status === "unknown" && word ? word : statusLabel(status, isTable));
}

/** @param {Subject} state */
export function hasNoBuild({ kind }) {
  return kind === "source" || kind === "table";
}

/** @param {Table} table */
export function scoreBadge({ badge, score, total, heldBack }) {
  const title = heldBack ? `Not green, because ${heldBack}` : project.labels.badge[badge];
  return h("span", { class: `badge ${badge}`, title }, total ? score : "No score");
}

/**
 * A skip is no attempt, so skips are counted apart.
 * @param {Status[]} statuses
 * @param {boolean} isBuild
 */
export function passTally(statuses, isBuild) {
  const ran = statuses.filter((status) => status !== "skipped");
  const passes = ran.filter((status) => status === "pass").length;
  const skips = statuses.length - ran.length;
  const outcome = `${number(passes)} of ${number(ran.length)} ${isBuild ? "succeeded" : "passed"}`;
  return [ran.length && outcome, skips && `${number(skips)} skipped`].filter(Boolean).join(", ");
}

/** @param {Table} table */
export function skippedTests({ tests }) {
  const skips = tests.filter(({ status }) => status === "skipped").length;
  return skips ? `${number(skips)} skipped` : "";
}

/** @param {Subject} state */
export function recentStrip({ recent, isTable }) {
  const statuses = [...recent].map((digit) => project.statusNames[Number(digit)]);
  return strip(
    statuses.map((tone) => ({ tone })),
    `Recent results: ${passTally(statuses, isTable)}`,
  );
}

/** @param {Table} table */
export function dayStrip({ dayBadges }) {
  const tones = [...dayBadges.slice(-30)].map((letter) => DAY_BADGES[letter]);
  return strip(
    tones.map((tone) => ({ tone })),
    `Green on ${tones.filter((tone) => tone === "green").length} of the last ${tones.length} days`,
  );
}

/** @param {Subject} state */
export function titleContent(state) {
  if (!isTest(state) || !state.place) return [state.title];
  return [state.label, h("span", { class: "on" }, " on "), state.place];
}

/** @param {Subject} state */
export function titleLink(state, href = state.href) {
  return h("a", { class: "title", href, title: state.title }, titleContent(state));
}

/** @param {(GraphNode | Subject)[]} items */
export function nameLinks(items, most = 12) {
  const links = items
    .slice(0, most)
    .map((item) => h("a", { href: item.href }, "title" in item ? item.title : item.name));
  return [...separated(links, ", "), ...(items.length > most ? [` and ${number(items.length - most)} more`] : [])];
}

/**
 * @param {GraphNode} node
 * @param {Record<string, string>} [settings]
 */
export function lineageAddress(node, settings) {
  return itemAddress("lineage", node.id, settings);
}

/**
 * Returns links to the tables and exposures that an incident reaches.
 * @param {Incident} incident
 */
export function reachLinks({ reachHref: href, reachedTables, exposures }) {
  if (!reachedTables) return nameLinks(exposures);
  return [h("a", { href }, count(reachedTables, "table")), exposures.length ? ", " : "", ...nameLinks(exposures)];
}

/**
 * Links to the list of everything with the same owner, tag or the like.
 * @param {string} view
 * @param {string} key
 * @param {string[]} values
 */
export function filterPills(view, key, values) {
  const pills = values.map((value) =>
    h("a", { class: "pill", href: address(view, { q: filterText(key, value) }) }, value),
  );
  return pills.length > 0 && h("span", { class: "row" }, pills);
}

/** @param {string[]} words */
export function pills(words) {
  return words.map((word) => h("span", { class: "pill" }, word));
}

/**
 * @param {Content} heading
 * @param {Content} content
 * @param {Content} [aside]
 */
export function card(heading, content, aside) {
  return h("section", { class: "card" }, h("header", {}, h("h2", {}, heading), aside), content);
}

/** @param {...Content} content */
export function cardBody(...content) {
  return h("div", { class: "body" }, ...content);
}

/** @param {...Content} content */
export function note(...content) {
  return h("span", { class: "note" }, ...content);
}

/** @param {string} why */
export function emptyNote(why) {
  return h("p", { class: "empty" }, why);
}

/** @param {[string, Content][]} pairs A pair without a value is left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => (Array.isArray(value) ? value.length : value));
  const definitions = h("dl", { class: "facts" });
  for (const [name, value] of known)
    definitions.append(h("dt", {}, name), h("dd", {}, typeof value === "string" ? breakable(value) : value));
  return definitions;
}

/**
 * Lets a long name or path wrap between its parts, not within one.
 * @param {string} text
 */
export function breakable(text) {
  return text.split(/(?<=[a-z][._/]+)(?=[a-z])/i).flatMap((part, index) => (index ? [h("wbr"), part] : [part]));
}

/** @param {string} sanitised HTML that was cleaned when the report was made. */
export function prose(sanitised) {
  return sanitised ? Object.assign(h("div", { class: "prose" }), { innerHTML: sanitised }) : null;
}

/**
 * @param {string} description Sanitised HTML.
 * @param {HTMLElement} factList
 */
export function aboutCard(description, factList) {
  return card("About", [description && cardBody(prose(description)), factList]);
}

/** @param {string} text */
export function codeBlock(text) {
  return text ? h("pre", { tabindex: 0 }, text) : null;
}

/**
 * SQL does not run as it did once values are withheld from it or it is cut short.
 * @param {string} sql
 */
export function canBeRun(sql) {
  return !/'…'|"…"|… \[cut: /.test(sql);
}

/**
 * @param {string} heading
 * @param {string} sql
 */
export function sqlCard(heading, sql) {
  const aside = canBeRun(sql) ? copyButton("Copy SQL", sql) : note("Parts are left out, so it cannot be run.");
  return sql && card(heading, codeBlock(sql), aside);
}

/** @param {HTMLElement[]} cells */
export function tableHead(cells) {
  return h("thead", {}, h("tr", {}, cells));
}

/**
 * @param {string[]} headings
 * @param {Content[][]} rows
 */
export function plainTable(headings, rows, kind = "plain-table") {
  const head = tableHead(headings.map((heading) => h("th", { scope: "col" }, heading)));
  const body = h("tbody");
  for (const row of rows) body.append(h("tr", {}, ...row.map((cell) => h("td", {}, cell))));
  return h("div", { class: "scroll", tabindex: 0 }, h("table", { class: kind }, head, body));
}

/** @param {Incident} incident */
export function sinceText({ atLeast, openedAt, since, label, phases }) {
  const opened = `${atLeast ? "at least " : ""}${moment(openedAt)} (${duration(project.asOf - openedAt)})`;
  return since > openedAt ? `${opened} as ${phases[0].label}, and ${label} since ${moment(since)}` : opened;
}

export function windowText() {
  return `the ${count(project.daysBack, "day")} that this report covers`;
}
