import { byId } from "./dom.js";
import { copyLink } from "./export.js";
import { finishTyping } from "./typing.js";

/**
 * Moves the focus through the main links of what is shown.
 * @param {number} step
 */
async function focusNeighbour(step) {
  await finishTyping();
  const links = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("main a.title, main .node")]);
  const shown = links.filter((link) => link.checkVisibility());
  const position = shown.indexOf(/** @type {HTMLElement} */ (document.activeElement));
  const below = () =>
    shown.find((link) => link.getBoundingClientRect().top > byId("tabs").getBoundingClientRect().bottom);
  (position < 0 ? below() : shown[position + step])?.focus();
}

/** @param {KeyboardEvent} event */
function handleKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || target.closest("dialog")) return;
  if (target.matches("input, select")) {
    if (target.id !== "search" || !["Enter", "ArrowDown", "Escape"].includes(event.key)) return;
    if (event.key === "Escape") byId("main").focus({ preventScroll: true });
    else focusNeighbour(1);
  } else if (event.key === "/") byId("search").focus();
  else if (event.key === "j" || event.key === "k") focusNeighbour(event.key === "j" ? 1 : -1);
  else if (event.key === "c") copyLink();
  else {
    // Any other key clicks the control with that data-key, preferring the one in the focused entry.
    const selector = `[data-key="${CSS.escape(event.key)}"]`;
    const candidates = [
      ...(target.closest(".problem") ?? byId("view")).querySelectorAll(selector),
      ...document.querySelectorAll(`.top ${selector}`),
    ];
    if (!candidates.length) return;
    /** @type {HTMLElement} */ (candidates[0]).click();
  }
  event.preventDefault();
}

export function setUpKeyboard() {
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  addEventListener("keydown", handleKey);
  byId("show-help").addEventListener("click", () => help.showModal());
  help.addEventListener("click", ({ target }) => (target === help || target === byId("close-help")) && help.close());
}
