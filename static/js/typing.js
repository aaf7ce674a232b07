import { navigate } from "./route.js";

// In milliseconds. Until the keys pause for this long, a view may leave its slow parts for later.
export const TYPING_PAUSE = 200;

let lastKeyAt = -Infinity;
let redrawTimer = 0;
let unfinishedAddress = "";

for (const event of ["keydown", "input"]) addEventListener(event, () => (lastKeyAt = performance.now()), true);

export function isTyping() {
  return performance.now() - lastKeyAt < TYPING_PAUSE;
}

export function isTypingSearch() {
  return isTyping() && document.activeElement?.id === "search";
}

/** Has the view drawn again once the keys pause. */
export function redrawAfterTyping() {
  unfinishedAddress = location.hash;
  clearTimeout(redrawTimer);
  redrawTimer = setTimeout(finishTyping, TYPING_PAUSE);
}

/** Draws what was left for later, unless the reader has gone on to another address. */
export async function finishTyping() {
  const isDue = unfinishedAddress && unfinishedAddress === location.hash;
  unfinishedAddress = "";
  if (!isDue) return;
  lastKeyAt = -Infinity;
  const shown = new Promise((done) => addEventListener("viewshown", done, { once: true }));
  navigate(location.hash, { replace: true });
  await shown;
}
