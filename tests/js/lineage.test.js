import assert from "node:assert/strict";
import { test } from "node:test";
import "./support.js";
import { layOut } from "../../static/js/lineage/layout.js";
import { neighbourhood } from "../../static/js/lineage/neighbourhood.js";
import { pathsOf } from "../../static/js/lineage/paths.js";
import { undrawnNeighbours } from "../../static/js/lineage/stubs.js";

/** Builds nodes, by id, from edges that are written like "a>b b>c". */
function graph(edges) {
  const nodes = {};
  for (const edge of edges.split(" ")) {
    const [parent, child] = edge.split(">").map((id) => {
      nodes[id] ??= { id, kind: "model", parents: [], children: [] };
      return nodes[id];
    });
    parent.children.push(child);
    child.parents.push(parent);
  }
  return nodes;
}

const fan = (size) => graph(Array.from({ length: size }, (_, index) => `hub>n${index}`).join(" "));
const EVERYTHING = { sides: ["parents", "children"], depths: { parents: Infinity, children: Infinity }, unfolded: [] };
const around = (node, view = {}, urgency = () => 0) => neighbourhood([node], { ...EVERYTHING, ...view }, urgency);
const ids = ({ boxes }) => boxes.map((box) => box.id).sort();
const unevenlyLaidOut = (drawing) =>
  layOut(
    drawing,
    drawing.boxes.map((_, index) => ({ width: 170 + 37 * (index % 4), height: 64 + 18 * (index % 3) })),
  );
const stubs = (drawing) =>
  undrawnNeighbours(drawing).flatMap(({ parents, children }, index) =>
    parents || children ? [`${parents} ${drawing.boxes[index].id} ${children}`] : [],
  );

test("a neighbourhood holds ancestors and descendants, but no siblings", () => {
  const { b } = graph("a>b b>c c>d a>sibling");
  assert.deepEqual(ids(around(b)), ["a", "b", "c", "d"]);
  assert.deepEqual(ids(around(b, { sides: ["parents"] })), ["a", "b"]);
});

test("each side stops at its depth", () => {
  const { c } = graph("a>b b>c c>d d>e e>f");
  assert.deepEqual(ids(around(c, { depths: { parents: 1, children: 2 } })), ["b", "c", "d", "e"]);
});

test("a wide fan is folded, and its most urgent node stays in view", () => {
  const { hub, n19 } = fan(20);
  const { boxes, edges } = around(hub, {}, (node) => (node === n19 ? 0 : 1));
  const fold = boxes.find((box) => box.kind === "fold");
  assert.ok(boxes.includes(n19));
  assert.equal(fold.hidden.length, 13);
  assert.ok(edges.some(([from, to]) => from === hub && to === fold));
  assert.equal(around(hub, { unfolded: [fold.id] }).boxes.length, 21);
});

test("opening a fold hides nothing, and no fold holds a single node", () => {
  const marts = Array.from({ length: 120 }, (_, n) => `hub>m${n} m${n}>r${n} m${n}>r${n % 9}x r${n}>board${n % 30}`);
  const { hub } = graph(marts.join(" "));
  const unfolded = [];
  for (let before = []; ; ) {
    const { boxes } = around(hub, { unfolded });
    const [folds, nodes] = ["fold", "model"].map((kind) => boxes.filter((box) => box.kind === kind));
    assert.ok(nodes.length > before.length && before.every((node) => nodes.includes(node)));
    assert.ok(folds.every((fold) => fold.hidden.length > 1));
    if (!folds.length) break;
    unfolded.push(folds[0].id);
    before = nodes;
  }
  assert.equal(around(hub, { unfolded }).boxes.length, 1 + 120 + 120 + 9 + 30);
  assert.ok(around(fan(8).hub).boxes.every((box) => box.kind !== "fold"));
});

test("a stub counts the neighbours that are neither drawn nor folded", () => {
  const { b } = graph("a>b b>c a>sibling x>c y>c");
  assert.deepEqual(stubs(around(b)), ["0 a 1", "2 c 0"]);
  assert.deepEqual(stubs(around(fan(20).hub)), []);
});

test("a column's stub counts its links that are off the path", () => {
  const tables = graph("raw>mart other>mart raw>side");
  const column = (table, name) => ({ table, name, origins: [], consumers: [] });
  for (const table of Object.values(tables)) Object.assign(table, { whole: column(table), unlisted: column(table) });
  const [price, rate, total, copy] = ["raw", "other", "mart", "side"].map((id) => column(tables[id], "amount"));
  for (const [from, to] of [
    [price, total],
    [rate, total],
    [price, copy],
  ]) {
    from.consumers.push({ column: to, kind: "derived" });
    to.origins.push({ column: from, kind: "derived" });
  }
  assert.deepEqual(stubs(around(pathsOf([price])[0])), ["1 mart amount 0"]);
  assert.deepEqual(stubs(around(pathsOf([total])[0])), ["0 raw amount 1"]);
});

test("a cycle is drawn", () => {
  const drawing = around(graph("a>b b>c c>a").a);
  assert.deepEqual(ids(drawing), ["a", "b", "c"]);
  assert.equal(unevenlyLaidOut(drawing).paths.length, 3);
});

test("boxes lie right of their parents, inside the picture and clear of each other", () => {
  const drawing = around(graph("a>b a>c a>d b>e c>e d>f e>g f>g a>g c>h d>h").a);
  const { places, width, height } = unevenlyLaidOut(drawing);
  const at = (box) => places[drawing.boxes.indexOf(box)];
  assert.equal(places.length, 8);
  for (const [from, to] of drawing.edges) assert.ok(at(from).left + at(from).width < at(to).left);
  for (const [index, box] of places.entries()) {
    assert.ok(box.left >= 0 && box.left + box.width <= width && box.top > -1 && box.top + box.height < height + 1);
    for (const other of places.slice(index + 1))
      assert.ok(other.left !== box.left || other.top > box.top + box.height || box.top > other.top + other.height);
  }
});

test("a chain is a straight line", () => {
  const { places } = unevenlyLaidOut(around(graph("a>b b>c").a));
  assert.equal(new Set(places.map(({ top, height }) => top + height / 2)).size, 1);
});
