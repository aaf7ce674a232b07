import { byId } from "./dom.js";

/**
 * Returns a function that puts the focus back where it is now, even after the view has been drawn anew.
 * The function returns whether it found the control.
 */
export function rememberFocus() {
  const focused = document.activeElement;
  const name = ["data-focus", "href"].find((each) => focused?.hasAttribute(each));
  const selector = name ? `[${name}="${CSS.escape(focused?.getAttribute(name) ?? "")}"]` : "main summary, main button";
  const alike = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]).filter(isShown);
  const position = focused?.matches(selector) ? alike().indexOf(/** @type {HTMLElement} */ (focused)) : -1;
  return (preventScroll = true) => {
    const found = position >= 0 && (alike()[position] ?? alike()[0]);
    if (found) found.focus({ preventScroll });
    return Boolean(found);
  };
}

/** @param {Element} element */
function isShown(element) {
  return !element.closest("[hidden]");
}

/**
 * Scrolls to the first rows of a list whose search has changed, because the most urgent are there.
 * @param {boolean} isInSearch A bar that was just clicked is not moved from under the pointer.
 */
export function showFirstRows(isInSearch) {
  const bar = byId("view").querySelector(".filters");
  if (!bar) return;
  const gap = () => bar.getBoundingClientRect().top - byId("tabs").getBoundingClientRect().bottom;
  if (gap() >= 0 && !isInSearch) return;
  scrollTo(0, 0);
  // A run's results and the advice begin far down their pages.
  if (gap() > innerHeight / 2) scrollTo(0, gap() - 12);
}
