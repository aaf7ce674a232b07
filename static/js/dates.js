const MONTH_NAMES = "january february march april may june july august september october november december".split(" ");
const TIME_OF_DAY = /[t\s,]+(at )?\d\d?:\d\d(:[\d.]+)?(z|[+-][\d:]+| ?utc)?$/;
const DATE_SHAPES = /^(\d{4} \d\d?( \d\d?)?|\d\d? \d\d? \d{4}|(\d\d? )?[A-L]( \d{4})?|[A-L] \d\d?( \d{4})?)$/;

/** @param {number} month From 1. It becomes a capital letter, which no lower-cased word can be taken for. */
function monthLetter(month) {
  return String.fromCharCode(64 + month);
}

/**
 * Returns the days that a text names, or null if it is no date. A time of day is ignored.
 * @param {string} text Such as "13 Dec, 06:00", "December 13th", "2026-12-13", "13/12/2026" or "yesterday".
 * @param {string[]} days The days to choose from, oldest first, such as "2026-12-13".
 */
export function daysNamed(text, days) {
  const typed = text.toLowerCase().replace(TIME_OF_DAY, "");
  const daysAgo = ["today", "yesterday"].indexOf(typed);
  if (daysAgo >= 0) return days.filter((_, index) => index === days.length - 1 - daysAgo);
  const parts = typed.replace(/(?<=\d)(st|nd|rd|th)\b/, "").split(/[\s,./-]+|(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d)/);
  const shape = parts
    .filter(Boolean)
    .map((part) => {
      const month = part.length > 2 ? MONTH_NAMES.findIndex((name) => name.startsWith(part)) + 1 : 0;
      return month ? monthLetter(month) : part.replace(/^0(?=\d$)/, "");
    })
    .join(" ");
  if (!DATE_SHAPES.test(shape)) return null;
  return days.filter((date) => {
    const [year, month, day] = date.split("-").map(Number);
    const name = monthLetter(month);
    const yearless = [`${day} ${name}`, `${name} ${day}`, name];
    const numeric = [
      `${year} ${month} ${day}`,
      `${year} ${month}`,
      `${day} ${month} ${year}`,
      `${month} ${day} ${year}`,
    ];
    return [...numeric, ...yearless, ...yearless.map((start) => `${start} ${year}`)].includes(shape);
  });
}
