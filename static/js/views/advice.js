/** @import { Facets } from "../query.js" */
/** @import { Route } from "../route.js" */
/** @import { Advice, Audit, Cost, Rule, Subject } from "../types.js" */
import { chunk } from "../chunks.js";
import { copyButton } from "../clipboard.js";
import { h } from "../dom.js";
import { csvButton } from "../export.js";
import { conditionsThrough, subjectFilters } from "../facets.js";
import { filtered } from "../filters.js";
import { count, duration, inWords, number } from "../format.js";
import { project } from "../project.js";
import { filterText } from "../query.js";
import { address, changedAddress, currentRoute } from "../route.js";
import { toRows } from "../rows.js";
import { card, codeBlock, emptyNote, note, plainTable, titleLink } from "../widgets.js";
import { crumbs, missingView, plainCard, viewHeading } from "./frame.js";

const ADVICE_PER_RULE = 4;
const ADVICE_PER_PAGE = 100;

/** @type {Promise<Audit> | undefined} */
let openedAudit;

function audit() {
  openedAudit ??= chunk("advice").then((data) => ({
    ...data,
    findings: toRows(data.findings, {
      subject: (_, index) => project.subjects[index] ?? null,
      searchText: ({ rule, message }) => `${rule} ${message}`.toLowerCase(),
    }),
  }));
  return openedAudit;
}

/** @type {Facets<Advice>} */
const adviceFacets = {
  has: ({ subject, searchText }, word) => subject?.searchText.includes(word) || searchText.includes(word),
  filters: subjectFilters,
  conditions: {
    ...conditionsThrough(["new", "fixed", "open", "flaky", "noise", "overdue"], (/** @type {Advice} */ { subject }) =>
      subject ? [subject, ...(subject.isTable ? subject.tests : [])] : [],
    ),
    suspect: (advice) => advice.look,
    droppable: (advice) => advice.drops,
    fixable: (advice) => advice.yaml,
  },
};

const ADVICE_CHIPS = [
  { key: "is", value: "suspect", label: "Passed, but look" },
  { key: "is", value: "fixable", label: "Has YAML" },
  { key: "is", value: "droppable", label: "Can be dropped" },
];

/** @param {string} yaml */
function yamlDetails(yaml) {
  const fix = h("div", { class: "fix" }, codeBlock(yaml), copyButton("Copy", yaml));
  return yaml && h("details", {}, h("summary", {}, "YAML to paste"), fix);
}

/** @param {Advice} advice */
function adviceRow({ subject, title, message, yaml }) {
  const heading = subject ? titleLink(subject) : h("span", { class: "title" }, title);
  return h("li", {}, heading, h("p", {}, message), yamlDetails(yaml));
}

/**
 * @param {Rule} rule
 * @param {Advice[]} findings
 * @param {number} most
 */
function ruleCard(rule, findings, most) {
  const { id, query } = currentRoute();
  const ruleHref = address(`advice/${rule.id}`, { q: query });
  const moreHref = id ? changedAddress({ show: String(most + ADVICE_PER_PAGE) }) : ruleHref;
  const rows = findings.slice(0, most).map(adviceRow);
  const tally = h("a", { class: "tally", href: ruleHref }, number(findings.length));
  const more = h("a", { href: moreHref, "data-focus": "more" }, `${number(findings.length - most)} more`);
  const content = [
    h("p", { class: "why" }, rule.why),
    h("ul", { class: "advice", "data-rule": rule.id }, rows),
    findings.length > most && h("p", { class: "more" }, more),
  ];
  return card([rule.title, " ", tally], content, note(`${rule.topic} · `, h("code", {}, rule.id)));
}

/** @param {Audit} costs */
function economyCard({ layers, total }) {
  /**
   * @param {string} label
   * @param {Cost} cost
   * @param {string} q
   */
  const row = (label, cost, q) => [
    label,
    h("a", { href: address("tests", { q }) }, number(cost.tests)),
    duration(cost.seconds),
    cost.saved_tests
      ? h("a", { href: address("advice", { q: `${q} is:droppable`.trim() }) }, number(cost.saved_tests))
      : note("–"),
    cost.saved_tests ? duration(cost.saved_seconds) : note("–"),
  ];
  const rows = Object.entries(layers).map(([layer, cost]) => row(inWords(layer), cost, filterText("layer", layer)));
  const headings = ["Layer", "Tests", "Time", "Could drop", "Time saved"];
  const table = plainTable(headings, [...rows, row("All", total, "")], "plain-table economy");
  return card("What the suite costs", table, note("Warehouse time of one run of every test"));
}

/** @param {Route} route */
export async function adviceView({ id, query, settings }) {
  const all = await audit();
  const chosen = all.rules.find((rule) => rule.id === id);
  if (id && !chosen) return missingView("rule");
  const findings = all.findings.filter((each) => !id || each.rule === id);
  const { shown, bar } = filtered(findings, adviceFacets, ADVICE_CHIPS, ["owner", "layer", "tag"]);
  const byRule = Map.groupBy(shown, (each) => each.rule);
  const most = id ? Number(settings.get("show")) || ADVICE_PER_PAGE : ADVICE_PER_RULE;
  const cards = all.rules.flatMap((rule) => {
    const own = byRule.get(rule.id);
    return own ? [ruleCard(rule, own, most)] : [];
  });
  const csv = csvButton("advice", () => [
    ["Rule", "Subject", "Owners", "Evidence", "YAML", "Title"],
    ...shown.map(({ rule, subject, title, message, yaml }) => [
      rule,
      subject?.title ?? title,
      subject?.owners.join(", ") ?? "",
      message,
      yaml,
      all.rules.find(({ id }) => id === rule)?.title ?? "",
    ]),
  ]);
  const size = h("span", { id: "list-size", role: "status" }, note(count(shown.length, "finding")));
  const whenEmpty = findings.length
    ? "No advice matches the search."
    : "No rule found enough evidence to advise anything.";
  const off = all.rulesOff.length === all.rules.length ? "all rules" : all.rulesOff.join(", ");
  return [
    chosen && crumbs(h("a", { href: address("advice", { q: query }) }, "All advice")),
    viewHeading("Advice", size, csv),
    bar,
    ...(cards.length ? cards : [plainCard(emptyNote(whenEmpty))]),
    // The costs are those of the whole suite, which would mislead beside a filtered list.
    !chosen && !query && all.total.tests > 0 && economyCard(all),
    off && h("p", { class: "note" }, `Turned off in the settings: ${off}.`),
  ];
}

/** @param {Subject} subject */
export async function adviceCard(subject) {
  const { rules, findings } = await audit();
  const own = findings.filter((each) => each.subject === subject);
  const rows = own.map(({ rule, message }) => {
    const title = rules.find(({ id }) => id === rule)?.title;
    return h("li", {}, h("a", { class: "title", href: address(`advice/${rule}`) }, title), h("p", {}, message));
  });
  // All the advice on one subject shares one block.
  const yaml = own.find((each) => each.yaml)?.yaml;
  return rows.length > 0 && card("Advice", h("ul", { class: "advice" }, rows, yaml && h("li", {}, yamlDetails(yaml))));
}
