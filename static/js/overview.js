import { chart, trendFigure } from "./charts.js";
import { byId } from "./dom.js";
import { project } from "./project.js";
import { copyStory } from "./views/story.js";

// The pointer or the focus must stay on the trend for this many milliseconds, since either may be only passing by.
const REACH_DELAY = 200;
/** @type {Record<string, number>} */
const DAY_STEPS = { ArrowLeft: -1, ArrowRight: 1 };

/**
 * Starting Plotly blocks the page, so a plain drawing stands in until the reader reaches for the trend. The day that
 * was pointed at meanwhile is then labelled.
 * @param {HTMLElement} holder
 */
function setUpTrend(holder) {
  const [element, lastDay] = [byId("trend"), project.days.length - 1];
  /** @type {any} */
  let plotly;
  /** @type {number | undefined} */
  let day;
  let [timer, isReached] = [0, false];
  const label = () => {
    if (day === undefined) plotly?.Fx.unhover(element);
    else plotly?.Fx.hover(element, { xval: Date.parse(project.days[day]) });
  };
  const reach = () => {
    isReached = true;
    chart(trendFigure(project.trend), element, (loaded) => {
      plotly = loaded;
      label();
    });
  };
  /** @param {number} [chosen] */
  const pointAt = (chosen) => {
    day = chosen;
    label();
    clearTimeout(timer);
    if (day !== undefined && !isReached) timer = setTimeout(reach, REACH_DELAY);
  };
  /** @param {Event} event */
  const pointAtTarget = ({ target }) => {
    const cell = /** @type {HTMLElement} */ (target).dataset.day;
    if (cell) pointAt(Number(cell));
  };
  // A finger that lands on the trend may be scrolling, so only its tap counts.
  holder.addEventListener("pointerover", (event) => event.pointerType === "touch" || pointAtTarget(event));
  holder.addEventListener("click", pointAtTarget);
  holder.addEventListener("pointerleave", (event) => event.pointerType === "touch" || pointAt());
  holder.addEventListener("focus", () => holder.matches(":focus-visible") && pointAt(lastDay));
  holder.addEventListener("blur", () => pointAt());
  holder.addEventListener("keydown", ({ key }) => {
    if (key in DAY_STEPS) pointAt(Math.max(0, Math.min(lastDay, (day ?? lastDay) + DAY_STEPS[key])));
  });
}

export function setUpOverview() {
  const overview = byId("overview");
  const trend = document.getElementById("trend")?.parentElement;
  if (trend) setUpTrend(trend);
  overview.addEventListener("click", ({ target }) => {
    const id = /** @type {HTMLElement} */ (target).dataset.story;
    const story = id && project.stories.find((each) => each.id === id);
    if (story) copyStory(story);
  });
  // The template leaves the end of a long list as markup in this element, which is not parsed while scripts are on.
  const rest = overview.querySelector("details > noscript");
  rest?.parentElement?.addEventListener("toggle", () => (rest.outerHTML = rest.textContent ?? ""), { once: true });
}
