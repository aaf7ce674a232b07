/** @import { Execution, Series, TrendPoint } from "./types.js" */
import { inflate } from "./chunks.js";
import { h } from "./dom.js";
import { DAY, duration, HOUR, number, unitFor } from "./format.js";
import { localTime, project } from "./project.js";

/** @typedef {{data: object[], margin?: object, xaxis?: object, yaxis?: object, shapes?: object[], annotations?: object[]}} Figure */

const { theme } = project;
/** @type {Promise<any> | undefined} */
let loadedPlotly;
/** @type {Map<HTMLElement, Figure>} */
const drawnFigures = new Map();

function loadPlotly() {
  loadedPlotly ??= inflate("data-plotly").then((source) => {
    document.head.append(h("script", {}, source));
    // Starting Plotly is the page's longest task, so input that came meanwhile is answered before any drawing.
    return new Promise((resolve) => setTimeout(resolve, 0, /** @type {any} */ (window).Plotly));
  });
  return loadedPlotly;
}

/**
 * Plotly knows neither CSS variables nor newer colour notations, so each is painted once and read back.
 * @param {string} variable
 */
function resolvedColour(variable) {
  const probe = document.body.appendChild(h("i", { style: `color: var(${variable})` }));
  const canvas = /** @type {CanvasRenderingContext2D} */ (h("canvas", { width: 1, height: 1 }).getContext("2d"));
  canvas.fillStyle = getComputedStyle(probe).color;
  canvas.fillRect(0, 0, 1, 1);
  probe.remove();
  const [red, green, blue, alpha] = canvas.getImageData(0, 0, 1, 1).data;
  return `rgba(${red},${green},${blue},${alpha / 255})`;
}

/** @type {Map<string, string>} */
const resolvedColours = new Map();

/** @param {object} figure */
function themed(figure) {
  return JSON.parse(JSON.stringify(figure), (key, value) => {
    if (key === "family") return getComputedStyle(document.body).fontFamily;
    if (!key.endsWith("color") || !String(value).startsWith("--")) return value;
    if (!resolvedColours.has(value)) resolvedColours.set(value, resolvedColour(value));
    return resolvedColours.get(value);
  });
}

/**
 * @param {HTMLElement} element
 * @param {Figure} figure
 * @param {(plotly: any) => void} [onDrawn]
 */
async function drawFigure(element, figure, onDrawn) {
  const plotly = await loadPlotly();
  for (const old of drawnFigures.keys()) {
    if (old.isConnected) continue;
    drawnFigures.delete(old);
    plotly.purge(old);
  }
  if (!element.parentElement?.checkVisibility()) return;
  // Plotly measures the element, which has no size while it is empty and waits behind a plain drawing.
  element.style.display = "block";
  drawnFigures.set(element, figure);
  const { data, xaxis, yaxis, ...rest } = figure;
  const layout = {
    ...theme.layout,
    ...rest,
    xaxis: { ...theme.layout.xaxis, ...xaxis },
    yaxis: { ...theme.layout.yaxis, ...yaxis },
  };
  await plotly.react(element, themed({ data, layout, config: theme.config }));
  onDrawn?.(plotly);
}

/** Redraws every figure, which is needed after the colours have changed. */
export function redrawFigures() {
  resolvedColours.clear();
  for (const [element, figure] of drawnFigures) drawFigure(element, figure);
}

/**
 * Draws the figure whenever its element comes into view, after the rest of the page has been painted.
 * @param {Figure} figure
 * @param {(plotly: any) => void} [onDrawn]
 */
export function chart(figure, element = /** @type {HTMLElement} */ (h("div", { class: "chart" })), onDrawn) {
  const draw = (/** @type {IntersectionObserverEntry[]} */ entries) => {
    if (entries.at(-1)?.isIntersecting) setTimeout(() => drawFigure(element, figure, onDrawn));
  };
  // Plotly is not started for a chart that the reader may never scroll to.
  const rootMargin = loadedPlotly ? "300px" : "0px";
  new IntersectionObserver(draw, { rootMargin }).observe(element.parentElement ?? element);
  return element;
}

/**
 * A day's point is at midnight, so its cell reaches half a day to each side. The edge is given as text, because
 * Plotly would read a number as a time in the reader's zone.
 * @param {string} day
 * @param {-1 | 1} side
 */
function dayEdge(day, side) {
  const noon = new Date(Date.parse(day) + side * 12 * HOUR * 1000);
  return `${noon.toISOString().slice(0, 10)} 12:00`;
}

/**
 * Its axes must agree with the plain drawing of report/render/figures.py, which it replaces in the overview.
 * @param {TrendPoint[]} points One for each of the project's days.
 * @returns {Figure}
 */
export function trendFigure(points) {
  const { days } = project;
  const scores = points.map((point) => point.score);
  const floor = Math.max(0, Math.floor((Math.min(...scores.map((score) => score ?? 100)) - 2) / 10) * 10);
  const thin = days.filter((_, day) => points[day].thin);
  const gaps = days.filter((_, day) => scores[day] === null);
  // Many labels would run into each other; the shading says enough then.
  const labelled = gaps.length <= 2 ? gaps.filter((day) => day !== days.at(-1)) : [];
  return {
    data: [
      {
        ...theme.traces.line,
        x: days,
        y: scores,
        text: points.map((point) => point.text),
        marker: { ...theme.traces.line.marker, size: days.length > 45 ? 3 : 5 },
      },
      { ...theme.traces.thin, x: thin, y: thin.map((day) => scores[days.indexOf(day)]) },
    ],
    margin: theme.trendMargin,
    xaxis: {
      automargin: false,
      dtick: Math.ceil(days.length / 5) * DAY * 1000,
      showline: false,
      tick0: days.at(-1),
      tickformat: days.length > 365 ? "%-d %b %Y" : "%-d %b",
      range: [dayEdge(days[0], -1), dayEdge(days[days.length - 1], 1)],
    },
    yaxis: { automargin: false, range: [floor - 0.5, 101], tickvals: [floor, (floor + 100) / 2, 100], ticksuffix: "%" },
    shapes: gaps.map((day) => ({ ...theme.shapes.gap, x0: dayEdge(day, -1), x1: dayEdge(day, 1) })),
    annotations: labelled.map((x) => ({
      ...theme.note,
      x,
      yref: "paper",
      y: 0,
      yanchor: "bottom",
      text: "no results",
    })),
  };
}

/**
 * Only numbers and times reach Plotly, which would read tags in any text from the warehouse.
 * @param {Series} series
 * @returns {Figure}
 */
export function seriesFigure({ metric, times, values, lows, highs, flagged }) {
  const isDuration = metric.includes("freshness");
  const [unit, length] = isDuration
    ? unitFor(Math.max(...values.map(Number)))
    : [metric.endsWith("percent") ? "%" : "", 1];
  const format = (/** @type {number | null} */ value) =>
    value === null ? "none" : isDuration ? duration(value) : number(value);
  const scaled = (/** @type {number | null} */ value) => (value === null ? null : value / length);
  // Buckets of whole days stand for dates, so they are not moved into the report's time zone.
  const areDates = times.every((time) => time % DAY === 0);
  const x = times.map((time) => (areDates ? new Date(time * 1000).toISOString().slice(0, 10) : localTime(time)));
  const banded = [...x.keys()].filter((index) => lows[index] !== null || highs[index] !== null);
  const at = (/** @type {number[]} */ indexes, /** @type {(number | null)[]} */ y) => ({
    x: indexes.map((index) => x[index]),
    y: indexes.map((index) => scaled(y[index])),
  });
  const text = values.map((value, index) => {
    const [low, high] = [lows[index], highs[index]];
    if (low === null) return high === null ? format(value) : `${format(value)} (expected at most ${format(high)})`;
    return `${format(value)} (expected ${high === null ? `at least ${format(low)}` : `${format(low)} to ${format(high)}`})`;
  });
  // Where there is no limit, the band runs to the edge of the chart.
  const isOneSided = banded.some((index) => lows[index] === null || highs[index] === null);
  const [bottom, top] = paddedRange([...values, ...lows, ...highs].filter((value) => value !== null));
  const [lowEdge, highEdge] = [lows.map((low) => low ?? bottom), highs.map((high) => high ?? top)];
  return {
    data: [
      { ...theme.traces.bandLow, ...at(banded, lowEdge) },
      { ...theme.traces.bandHigh, ...at(banded, highEdge) },
      { ...theme.traces.line, x, y: values.map(scaled), text },
      { ...theme.traces.flagged, ...at(flagged, values) },
    ],
    xaxis: {
      hoverformat: areDates ? "%-d %b %Y" : "%-d %b %Y, %H:%M",
      // With so few points, Plotly's own ticks would fall between days.
      ...(x.length <= (areDates ? 4 : 1) && { tickvals: x, tickformat: "%-d %b" }),
    },
    yaxis: {
      ticksuffix: isDuration ? ` ${unit}` : unit,
      rangemode: values.every((value) => !value) ? "nonnegative" : "normal",
      ...(isOneSided && { range: [bottom, top].map(scaled) }),
    },
  };
}

/**
 * Returns an axis range with a margin around the numbers. It goes below zero only if a number does.
 * @param {number[]} numbers
 */
function paddedRange(numbers) {
  const [least, most] = [Math.min(...numbers), Math.max(...numbers)];
  const margin = (most - least || Math.abs(most) || 10) / 10;
  return [least < 0 ? least - margin : Math.max(0, least - margin), most + margin];
}

/**
 * @param {Execution[]} builds
 * @param {number} median
 * @returns {Figure}
 */
export function durationFigure(builds, median) {
  const [unit, length] = unitFor(builds.reduce((most, { seconds }) => Math.max(most, seconds ?? 0), 0));
  const limit = median / length;
  const x = builds.map(({ at }) => localTime(at));
  const y = builds.map(({ seconds }) => (seconds ?? 0) / length);
  const text = builds.map(
    ({ seconds, amount }) => `${duration(seconds)}${amount === null ? "" : `, ${number(amount)} rows`}`,
  );
  return {
    data: [{ ...theme.traces.line, x, y, text }],
    xaxis: { hoverformat: "%-d %b %Y, %H:%M" },
    yaxis: { ticksuffix: ` ${unit}`, rangemode: "tozero" },
    shapes: [{ ...theme.shapes.limit, y0: limit, y1: limit }],
  };
}
