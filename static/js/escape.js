// Text from the warehouse must stay text when it is pasted into a spreadsheet or a ticket.

const PLAIN_WORD = /^(?:\p{L}[\p{L}\p{N}'-]*|-?\d[\d.,:]*[%×]?|·|)$/u;

/**
 * A spreadsheet would run a cell that starts like a formula, so such text gets an apostrophe.
 * Only a null has no quotes, which tells it from the text "null".
 * @param {string | number | null} value
 */
function csvCell(value) {
  if (value === null) return "null";
  const text = String(value);
  const isFormula = /^\s*[=+\-@]|^[\t\r]/.test(text) && !/^-\d+(\.\d+)?$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** @param {(string | number | null)[]} row */
export function csvLine(row) {
  return `${row.map(csvCell).join(",")}\r\n`;
}

/**
 * Returns a run of backticks that is longer than any in the text, so that the text cannot end it.
 * @param {string} text
 * @param {number} shortest
 */
function fenceFor(text, shortest) {
  let length = shortest;
  for (const [backticks] of text.matchAll(/`+/g)) length = Math.max(length, backticks.length + 1);
  return "`".repeat(length);
}

/**
 * Writes the text as inline code, in which nothing becomes markup or a mention.
 * @param {string} text
 */
export function markdownCode(text) {
  const fence = fenceFor(text, 1);
  const padding = fence.length > 1 ? " " : "";
  return fence + padding + text.replace(/\s+/g, " ") + padding + fence;
}

/**
 * Writes a sentence on one line. Any word that could become markup, a link or a mention becomes inline code.
 * @param {string} text
 */
export function markdownText(text) {
  const words = text
    .trim()
    .split(/\s+/)
    .map((word) => {
      const [, before, core, after] = /^(\(?)(.*?)([.,;:)]{0,3})$/s.exec(word) ?? [];
      return PLAIN_WORD.test(core) ? word : before + markdownCode(core) + after;
    });
  return words.join(" ");
}

/**
 * @param {string} text
 * @param {string} language
 */
export function markdownBlock(text, language) {
  const fence = fenceFor(text, 3);
  return text && `\n${fence}${language}\n${text}\n${fence}`;
}
