// A ticket is written from the elements that the page shows, so that the two cannot disagree.

/** @import { Content, Incident, Story, Subject } from "./types.js" */
import { copyText } from "./clipboard.js";
import { byId, h } from "./dom.js";
import { markdownBlock, markdownCode, markdownText } from "./escape.js";
import { absoluteAddress } from "./export.js";
import { detailOf, evidenceOf, project } from "./project.js";
import { canBeRun } from "./widgets.js";

/**
 * @param {Node} node
 * @returns {string}
 */
function textOf(node) {
  if (!(node instanceof Element)) return node.textContent ?? "";
  return Array.from(node.childNodes, textOf).join(node.matches(".row") ? ", " : "");
}

/**
 * Returns an element's words, and then the addresses outside the report that it links to.
 * @param {Element} element
 */
function inline(element) {
  const links = [...element.querySelectorAll("a")].filter((link) => link.matches("[href^='http']"));
  return [markdownText(textOf(element)), ...links.map(({ href }) => `<${href}>`)].join(" ");
}

/** @param {Element} term */
function factLine(term) {
  const value = /** @type {Element} */ (term.nextElementSibling);
  const heading = term.closest(".card")?.querySelector("h2")?.textContent;
  const name = heading && heading !== "About" ? `${heading}, ${term.textContent?.toLowerCase()}` : term.textContent;
  return `- ${name}: ${inline(value)}`;
}

/** @param {Story | undefined} story */
async function diffBlocks(story) {
  const { changes } = story ? await evidenceOf(story) : { changes: [] };
  return changes
    .filter(({ diff }) => diff.length)
    .map(({ name, diff }) =>
      markdownBlock([`--- ${name}`, ...diff.map(([sign, ...parts]) => `${sign} ${parts.join("")}`)].join("\n"), "diff"),
    );
}

/** @param {Subject} subject */
export async function sqlBlock(subject) {
  const sql = subject.kind === "job" ? "" : (await detailOf(subject)).sql;
  return canBeRun(sql) ? markdownBlock(sql, "sql") : "";
}

/**
 * Copies Markdown for a ticket. Sample rows are never copied.
 * @param {{title: string, href: string}} item
 * @param {{marks: Element[], callouts: Content[], terms: Element[]}} shown `terms` are those of lists of facts.
 * @param {Story | undefined} story The story whose changes to SQL are added.
 * @param {string[]} more Further blocks of Markdown.
 */
export async function copyTicket({ title, href }, { marks, callouts, terms }, story, more) {
  const said = callouts.flatMap((callout) => (callout instanceof Element ? paragraphs(callout) : []));
  const status = marks.map((mark) => inline(mark).replace(/^[\d.]+%$/, "Score $&")).join(", ");
  const blocks = [
    `**${status}:** ${markdownCode(title)} in ${markdownCode(project.name)}`,
    ...said,
    [...terms.map(factLine), `- Report: <${absoluteAddress(href)}>, with times in ${markdownText(project.zone)}`].join(
      "\n",
    ),
    ...more,
    ...(await diffBlocks(story)),
  ];
  copyText(
    `${blocks
      .map((block) => block.trim())
      .filter(Boolean)
      .join("\n\n")}\n`,
  );
}

/** @param {Element} callout */
function paragraphs(callout) {
  const parts = callout.matches("p") ? [callout] : [...callout.querySelectorAll("p, pre")];
  return parts.map((part) => (part.matches("pre") ? markdownBlock(part.textContent ?? "", "text") : inline(part)));
}

/** @param {() => void} onclick */
export function markdownButton(onclick) {
  return h("button", { "data-key": "m", onclick }, "Copy as Markdown");
}

/**
 * Returns a button that copies the view of a test, a table or one of their incidents.
 * @param {Subject} state
 * @param {Incident} [incident]
 */
export function ticketButton(state, incident) {
  return markdownButton(async () => {
    const all = (/** @type {string} */ selector) => [...byId("view").querySelectorAll(selector)];
    const shown = {
      marks: all(".heading > :is(.status, .pill, .badge)"),
      callouts: all(".callout"),
      terms: all(".split > :first-child > .card > .facts > dt, .split > :last-child > :first-child dt"),
    };
    const linked = all(".callout a").map((link) => link.getAttribute("href"));
    const story = project.stories.find(({ href }) => linked.includes(href));
    // Today's SQL may not be the SQL of an incident that has closed.
    const sql = incident?.closedAt ? "" : await sqlBlock(state);
    copyTicket({ title: state.title, href: (incident ?? state).href }, shown, story, [sql]);
  });
}
