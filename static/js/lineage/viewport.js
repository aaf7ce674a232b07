import { h } from "../dom.js";
import { PHONE } from "../screen.js";

/** @typedef {{x: number, y: number}} Point */

const ZOOM = { least: 0.15, readable: 0.85, most: 1.6, step: 1.25 };
// The bottom margin keeps a fitted drawing clear of the buttons.
const MARGIN = { side: 32, top: 24, bottom: 52 };

/**
 * Where the reader left each drawing, by its address.
 * @type {Map<string, {point: Point, scale: number}>}
 */
const leftAt = new Map();
/**
 * The box that stays in its place while the drawing around it is replaced.
 * @type {{id: string, at: Point, scale: number} | undefined}
 */
let pinned;

/**
 * @param {Element} element
 * @returns {Point}
 */
function middleOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2 };
}

/** @param {{clientX: number, clientY: number}} event */
function pointerAt({ clientX, clientY }) {
  return { x: clientX, y: clientY };
}

/** @param {TouchEvent} event */
function pinchOf({ touches }) {
  const [a, b] = [...touches].map(pointerAt);
  return { at: { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 }, spread: Math.hypot(a.x - b.x, a.y - b.y) };
}

/**
 * Shows part of a large drawing, which can be dragged and zoomed. The browser scrolls it, so a swipe, the wheel and
 * the arrow keys move on to the page at the drawing's edge.
 * @param {HTMLElement} sheet Its boxes have a `data-id`. A click on one with `data-pins` pins the box of that id.
 * @param {{width: number, height: number}} size
 * @param {HTMLElement} first The box to open on, when the whole is too large to read.
 */
export function viewport(sheet, { width, height }, first) {
  const { hash } = location;
  let scale = 1;
  const extent = h("div", { style: `padding: ${MARGIN.top}px ${MARGIN.side}px ${MARGIN.bottom}px` }, sheet);
  const label = "Lineage. Arrow keys pan.";
  const frame = h("div", { class: "viewport", tabindex: 0, role: "group", "aria-label": label }, extent);
  const boxWith = (/** @type {string} */ id) =>
    /** @type {HTMLElement | null} */ (sheet.querySelector(`[data-id="${CSS.escape(id)}"]`));

  /** Returns the point of the drawing that is at a place on the screen. */
  const pointUnder = (/** @type {Point} */ { x, y }) => {
    const { left, top } = sheet.getBoundingClientRect();
    return { x: (x - left) / scale, y: (y - top) / scale };
  };
  const fittingScale = () => {
    const [roomX, roomY] = [frame.offsetWidth - 2 * MARGIN.side, frame.offsetHeight - MARGIN.top - MARGIN.bottom];
    // The spare pixel keeps rounding from adding a scroll bar.
    return Math.min(1, (roomX - 1) / width, (roomY - 1) / height);
  };
  const remember = () => leftAt.set(hash, { point: pointUnder(middleOf(frame)), scale });
  /** Brings a point of the drawing to a place on the screen, as far as the drawing's edges allow. */
  const place = (/** @type {Point} */ point, /** @type {Point} */ at, wantedScale = scale) => {
    scale = Math.min(ZOOM.most, Math.max(Math.min(ZOOM.least, fittingScale()), wantedScale));
    sheet.style.scale = String(scale);
    // On the sheet itself, this variable would make the browser restyle every box.
    sheet.querySelector("svg")?.style.setProperty("--scale", String(scale));
    Object.assign(extent.style, { width: `${width * scale}px`, height: `${height * scale}px` });
    const now = pointUnder(at);
    frame.scrollBy((point.x - now.x) * scale, (point.y - now.y) * scale);
    remember();
  };
  const zoom = (/** @type {number} */ factor, at = middleOf(frame)) => place(pointUnder(at), at, scale * factor);

  const open = () => {
    const [earlier, kept] = [leftAt.get(hash), pinned && boxWith(pinned.id)];
    if (earlier) place(earlier.point, middleOf(frame), earlier.scale);
    else if (pinned && kept) {
      place(pointUnder(middleOf(kept)), pinned.at, pinned.scale);
      // The fold that had the focus may be gone or far away. This runs after the page has placed the focus.
      queueMicrotask(() => kept.focus());
    } else
      place(pointUnder(middleOf(first)), middleOf(frame), PHONE.matches ? 1 : Math.max(ZOOM.readable, fittingScale()));
    pinned = undefined;
  };
  addEventListener("viewshown", () => frame.isConnected && open(), { once: true });
  frame.addEventListener("scroll", () => frame.isConnected && remember());
  sheet.addEventListener("focusin", (event) => {
    // A browser does not scroll to a focused box that is partly in view.
    const box = /** @type {Element} */ (event.target);
    if (box.matches(":focus-visible")) box.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  sheet.addEventListener("click", ({ target }) => {
    const link = /** @type {Element} */ (target).closest("a");
    if (!link) return;
    // A busy browser may not have reported the last scroll yet.
    remember();
    // Unlike Back, a click on a box asks for a fresh look at it.
    leftAt.delete(link.hash);
    const id = link.dataset.pins;
    const box = id && boxWith(id);
    pinned = box ? { id, at: middleOf(box), scale } : undefined;
  });

  /** @type {{point: Point, from: Point} | undefined} */
  let drag;
  frame.addEventListener("pointerdown", (event) => {
    const isOnScrollBar =
      event.target === frame && (event.offsetX >= frame.clientWidth || event.offsetY >= frame.clientHeight);
    const from = pointerAt(event);
    drag = event.pointerType === "mouse" && !isOnScrollBar ? { point: pointUnder(from), from } : undefined;
  });
  frame.addEventListener("pointermove", (event) => {
    if (!event.buttons) drag = undefined;
    if (!drag) return;
    // The pointer may move a little during a click. In a real drag it is captured, so that no link is followed.
    const at = pointerAt(event);
    if (Math.hypot(at.x - drag.from.x, at.y - drag.from.y) >= 4) frame.setPointerCapture(event.pointerId);
    if (frame.hasPointerCapture(event.pointerId)) place(drag.point, at);
  });
  frame.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 300), pointerAt(event));
  });

  /** @type {{point: Point, scalePerPixel: number} | undefined} */
  let pinch;
  /** @param {TouchEvent} event */
  const followFingers = (event) => {
    if (event.touches.length !== 2) return;
    if (event.cancelable) event.preventDefault();
    const { at, spread } = pinchOf(event);
    if (event.type === "touchstart") pinch = { point: pointUnder(at), scalePerPixel: scale / spread };
    else if (pinch) place(pinch.point, at, pinch.scalePerPixel * spread);
  };
  frame.addEventListener("touchstart", followFingers);
  frame.addEventListener("touchmove", followFingers);
  frame.addEventListener("touchend", () => (pinch = undefined));

  const buttons = h(
    "div",
    { class: "zoom row" },
    h("button", { "aria-label": "Zoom out", "data-key": "-", onclick: () => zoom(1 / ZOOM.step) }, "−"),
    h("button", { "aria-label": "Zoom in", "data-key": "+", onclick: () => zoom(ZOOM.step) }, "+"),
    h("button", { "aria-label": "Fit all", "data-key": "f", onclick: () => zoom(fittingScale() / scale) }, "Fit"),
  );
  const style = `--drawing-height: ${Math.ceil(height) + MARGIN.top + MARGIN.bottom + 1}px`;
  return h("section", { class: "card lineage", style }, frame, buttons);
}
