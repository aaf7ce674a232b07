import { h, svg } from "./dom.js";

/** @typedef {{tone: string, height?: number}} Cell Its tone is a CSS class, and its height is from 0 to 1. */

/**
 * Worse results are taller, so that a strip can be read without colour.
 * @type {Record<string, number>}
 */
const TONE_HEIGHTS = { pass: 0.55, green: 0.55, warn: 0.78, yellow: 0.78, skipped: 0.25, grey: 0.25 };

/**
 * Returns a row of bars. All the bars of a tone are one shape, since a list redraws hundreds of them at each key.
 * @param {Cell[]} cells
 * @param {string} label
 * @param {(index: number) => string} [titleOf] The tooltip of the bar under the pointer.
 */
export function strip(cells, label, titleOf, kind = "strip") {
  /** @type {Map<string, string>} */
  const outlines = new Map();
  for (const [index, { tone, height = TONE_HEIGHTS[tone] ?? 1 }] of cells.entries())
    outlines.set(tone, `${outlines.get(tone) ?? ""}M${index} 1h1v${-height}h-1z`);
  const shapes = [...outlines].map(([tone, d]) => svg("path", { class: tone, d }));
  const drawing = svg("svg", { viewBox: `0 0 ${cells.length} 1`, preserveAspectRatio: "none" }, shapes);
  const holder = h(
    "span",
    { class: kind, style: `--cells: ${cells.length}`, role: "img", "aria-label": label },
    drawing,
  );
  if (titleOf && cells.length)
    holder.addEventListener("pointermove", ({ clientX }) => {
      const { left, width } = holder.getBoundingClientRect();
      holder.title = titleOf(
        Math.max(0, Math.min(cells.length - 1, Math.floor((cells.length * (clientX - left)) / width))),
      );
    });
  return holder;
}
