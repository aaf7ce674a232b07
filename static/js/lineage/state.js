/** @import { Status, Test } from "../types.js" */
/** @import { Vertex } from "./neighbourhood.js" */
import { count } from "../format.js";
import { project, URGENCY } from "../project.js";
import { prepared } from "../rows.js";
import { statusLabel } from "../widgets.js";

/** @type {Partial<Record<Status, [string, string]>>} */
const TEST_VERBS = {
  fail: ["test fails", "tests fail"],
  error: ["test could not run", "tests could not run"],
  warn: ["test warns", "tests warn"],
  unknown: ["test is unknown", "tests are unknown"],
  skipped: ["test was skipped", "tests were skipped"],
  pass: ["test passes", "tests pass"],
};

/**
 * Returns the status of a failed or skipped build, and otherwise the worst status of the node's tests.
 * @param {Vertex} node
 * @returns {{status: Status, label: string}}
 */
function stateOfNode(node) {
  if (node.kind === "step") return node.column?.name ? testsState(node.column.tests, "Untested") : nodeState(node.node);
  if (node.kind === "exposure") return project.labels.verdict[node.verdict];
  if (node.removed) return { status: "not_run", label: "Removed" };
  if (!["pass", "not_run"].includes(node.status)) return { status: node.status, label: statusLabel(node.status, true) };
  return testsState(node.tests, node.status === "pass" ? "Built, untested" : "Untested");
}

export const nodeState = prepared(stateOfNode);

/**
 * @param {Test[]} tests
 * @param {string} whenUntested
 * @returns {{status: Status, label: string}}
 */
export function testsState(tests, whenUntested) {
  const statuses = tests.filter((test) => test.results).map((test) => test.status);
  const worst = URGENCY.find((status) => statuses.includes(status));
  const verbs = worst && TEST_VERBS[worst];
  if (!worst || !verbs) return { status: "not_run", label: whenUntested };
  // An old pass says nothing about today's data.
  const overdue = worst === "pass" ? tests.filter((test) => test.overdue).length : 0;
  if (overdue) return { status: "unknown", label: count(overdue, "test is overdue", "tests are overdue") };
  return { status: worst, label: count(statuses.filter((status) => status === worst).length, ...verbs) };
}
