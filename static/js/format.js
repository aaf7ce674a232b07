// These functions must agree with report/model/wording.py. Both are tested against tests/js/cases.json.

export const HOUR = 3600;
export const DAY = 24 * HOUR;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** @type {Intl.NumberFormat | undefined} */
let numberFormat;

/**
 * The locale is fixed, so that every reader sees the same figures. Loading it is slow, so that waits until it is used.
 * @param {number} value
 */
function grouped(value) {
  numberFormat ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });
  return numberFormat.format(value);
}

/**
 * Rounds as Python does, where an exact half goes to the even digit.
 * @param {number} value
 * @param {number} decimals
 */
function rounded(value, decimals) {
  // A binary fraction lies exactly halfway only when this product is an odd whole number.
  const isHalfway = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const scale = 10 ** decimals;
  return isHalfway ? (2 * Math.round((value * scale) / 2)) / scale : Number(value.toFixed(decimals));
}

/**
 * Keeps about three digits, and every digit before the point.
 * @param {number} value
 */
export function number(value) {
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size >= 1) return grouped(rounded(value, size >= 100 ? 0 : 1));
  const [digits, exponent] = value.toExponential(2).split("e").map(Number);
  if (exponent < -4) return `${digits}e-${String(-exponent).padStart(2, "0")}`;
  return grouped(rounded(value, 2 - exponent));
}

/**
 * @param {number} amount
 * @param {string} singular
 */
export function count(amount, singular, plural = `${singular}s`) {
  return `${number(amount)} ${amount === 1 ? singular : plural}`;
}

/**
 * Returns the unit that suits a duration, and the unit's length in seconds.
 * @param {number} seconds
 * @returns {[string, number]}
 */
export function unitFor(seconds) {
  if (seconds < 60) return ["s", 1];
  if (seconds < HOUR) return ["min", 60];
  return seconds < 2 * DAY ? ["h", HOUR] : ["days", DAY];
}

/** @param {number | null} seconds */
export function duration(seconds) {
  if (seconds === null) return "";
  const [unit, length] = unitFor(seconds);
  const amount = seconds / length;
  let decimals = 0;
  if (amount < 1) decimals = 2;
  else if (amount < 10 || unit === "s") decimals = 1;
  return `${grouped(rounded(amount, decimals))} ${unit}`;
}

/** @param {string} date A text that starts like "2027-01-31". */
export function dayName(date) {
  return `${Number(date.slice(8, 10))} ${MONTHS[Number(date.slice(5, 7)) - 1]}`;
}

/**
 * Returns the functions that format a time in this zone, whatever the reader's own zone is.
 * @param {string} timeZone
 */
export function timeFormats(timeZone) {
  /** @type {Intl.DateTimeFormat | undefined} */
  let sortable;

  /** @param {number} instant */
  function localTime(instant) {
    // Swedish writes a time as "2027-01-31 06:00:00", which sorts and which Plotly reads.
    sortable ??= new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
    return sortable.format(instant * 1000);
  }

  /** @param {number | null} instant */
  function moment(instant) {
    if (instant === null) return "";
    const local = localTime(instant);
    return `${dayName(local)}, ${local.slice(11, 16)}`;
  }

  return { localTime, moment };
}

/** @param {string} name */
export function inWords(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
