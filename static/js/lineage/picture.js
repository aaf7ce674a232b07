/** @import { Step } from "../types.js" */
/** @import { Box, Drawing, Side, Vertex } from "./neighbourhood.js" */
import { fill, h, svg } from "../dom.js";
import { count, inWords, number } from "../format.js";
import { breakable, note } from "../widgets.js";
import { layOut } from "./layout.js";
import { nodeState } from "./state.js";
import { undrawnNeighbours } from "./stubs.js";
import { viewport } from "./viewport.js";

// A text up to this long fits a box's line. Places to break it would only double the drawing's elements.
const ONE_LINE = 24;
const boxSizes = new Map();

/** @param {string} text */
function wrapped(text) {
  return text.length > ONE_LINE ? breakable(text) : text;
}

/**
 * Returns the two lines of a box: what it is or belongs to, and its name.
 * @param {Vertex} box
 * @returns {[string, string]}
 */
function boxText(box) {
  if (box.kind === "step") return stepText(box);
  /** @type {string} */
  let kind = box.kind;
  if (box.kind === "exposure") kind = box.type || kind;
  else if (box.materialization === "ephemeral") kind = "ephemeral";
  return [kind === "ml" ? "ML model" : inWords(kind), box.name];
}

/**
 * @param {Step} step
 * @returns {[string, string]}
 */
function stepText({ node, column }) {
  if (!column) return boxText(node);
  if (column.name) return [node.name, column.name];
  return [column === column.table.whole ? "Whole table" : "Unlisted columns of", node.name];
}

/**
 * @param {Box} box
 * @param {boolean} isFocus
 * @param {string} href
 */
function drawBox(box, isFocus, href) {
  const shared = { href, draggable: "false", "data-id": box.id };
  if (box.kind === "fold") {
    const problems = box.hidden.filter((node) => !["pass", "not_run"].includes(nodeState(node).status)).length;
    const hint = h("small", {}, problems ? `${number(problems)} with problems` : "Show them");
    return h(
      "a",
      { ...shared, class: "node fold", "data-pins": box.node.id },
      h("b", {}, `${number(box.hidden.length)} more`),
      hint,
    );
  }
  const { status, label } = nodeState(box);
  const [above, name] = boxText(box);
  const column = box.kind === "step" && box.column?.name ? box.column : null;
  const shape = column ? "column" : (box.kind === "step" ? box.node : box).kind;
  return h(
    "a",
    {
      ...shared,
      class: `node ${status} ${shape}${isFocus ? " focus" : ""}`,
      title: `${name} (${above})`,
      "data-focus": `node ${box.id}`,
    },
    h("small", {}, wrapped(above)),
    h("b", {}, wrapped(name)),
    h("span", { class: `status ${status}` }, label, column?.isPersonal && note("· personal")),
  );
}

/**
 * Returns two sets: the boxes downstream of the start, and those upstream. Both include the start.
 * @param {Box} start
 * @param {Drawing["edges"]} edges
 */
function pathsThrough(start, edges) {
  const downstream = new Set([start]);
  const upstream = new Set([start]);
  // A loop over a set also visits what is added during the loop.
  for (const box of downstream) for (const [from, to] of edges) if (from === box) downstream.add(to);
  for (const box of upstream) for (const [from, to] of edges) if (to === box) upstream.add(from);
  return [downstream, upstream];
}

/**
 * @param {Side} side
 * @param {number} total
 */
function drawStub(side, total) {
  const title = `${count(total, side === "parents" ? "input" : "output")} not drawn`;
  return total > 0 && h("span", { class: `stub ${side}`, role: "img", "aria-label": title, title }, `+${total}`);
}

/**
 * Returns the size that each box needs for its text. That depends on the reader's fonts, so the browser is asked.
 * @param {HTMLElement} sheet
 * @param {HTMLElement[]} elements
 */
function measureBoxes(sheet, elements) {
  const looks = elements.map(({ className, textContent }) => `${className} ${textContent}`);
  if (!looks.every((look) => boxSizes.has(look))) {
    document.body.append(sheet);
    for (const [index, element] of elements.entries()) {
      const { width, height } = element.getBoundingClientRect();
      boxSizes.set(looks[index], { width: Math.ceil(width), height: Math.ceil(height) });
    }
    sheet.remove();
  }
  return looks.map((look) => boxSizes.get(look));
}

/**
 * @param {Drawing} drawing
 * @param {Box[]} focus
 * @param {(box: Box) => string} addressOf
 */
export function lineagePicture(drawing, focus, addressOf) {
  const { boxes, edges } = drawing;
  const elements = boxes.map((box) => drawBox(box, focus.includes(box), addressOf(box)));
  const sheet = h("div", { class: "sheet" }, elements);
  const { width, height, places, paths } = layOut(drawing, measureBoxes(sheet, elements));
  const lines = edges.map(([from, to], index) =>
    svg("path", { d: paths[index], class: to.kind === "step" && to.links.get(from) }),
  );
  sheet.prepend(svg("svg", { width, height, "aria-hidden": "true" }, lines));
  for (const [index, { parents, children }] of undrawnNeighbours(drawing).entries()) {
    const element = elements[index];
    fill(element, ...element.children, drawStub("parents", parents), drawStub("children", children));
    for (const [name, pixels] of Object.entries(places[index])) element.style.setProperty(name, `${pixels}px`);
  }

  const highlight = (/** @type {Box | null} */ box) => {
    const sides = box ? pathsThrough(box, edges) : [];
    sheet.classList.toggle("tracing", box !== null);
    const isOnPath = (/** @type {Box[]} */ ends) => sides.some((side) => ends.every((end) => side.has(end)));
    for (const [index, element] of elements.entries()) element.classList.toggle("on-path", isOnPath([boxes[index]]));
    for (const [index, line] of lines.entries()) line.classList.toggle("on-path", isOnPath(edges[index]));
  };
  for (const [index, element] of elements.entries()) {
    // A finger that starts a swipe on a box, or the focus that a click leaves, should not dim the others.
    element.addEventListener("pointerenter", ({ pointerType }) => pointerType === "mouse" && highlight(boxes[index]));
    element.addEventListener("focus", () => element.matches(":focus-visible") && highlight(boxes[index]));
    for (const event of ["pointerleave", "blur"]) element.addEventListener(event, () => highlight(null));
  }
  return viewport(sheet, { width, height }, elements[0]);
}
