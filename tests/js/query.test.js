import "./support.js";
import assert from "node:assert/strict";
import { test } from "node:test";
import { daysNamed } from "../../static/js/dates.js";
import { filterText, matching, parseQuery, queryText, selected, toggled } from "../../static/js/query.js";
import { nearest } from "../../static/js/spelling.js";
import { namesOf, readQuery } from "../../static/js/terms.js";

const DAYS = ["2026-01-12", "2026-12-01", "2026-12-13", "2026-12-14"];
const items = [
  { name: "orders", status: "fail", owner: "@Finance", tag: ["gold", "daily"], type: "accepted_range", on: DAYS[2] },
  { name: "order lines", status: "warn", owner: "@crm", tag: ["gold"], type: "not_null", flaky: true, on: DAYS[3] },
  { name: "people", status: "pass", owner: "@crm-eu", tag: ["daily"], kind: "anomaly" },
  { name: "passengers", status: "error", owner: "José Núñez", tag: ["gold_daily", "source:app"] },
  { name: "refunds", status: "not_run", tag: ["a,b"] },
];
const KEYS = ["status", "owner", "tag", "type", "kind", "on"];
const facets = {
  has: (item, word) => item.name.includes(word),
  filters: Object.fromEntries(KEYS.map((key) => [key, (item) => [item[key] ?? []].flat()])),
  conditions: { flaky: (item) => item.flaky },
};
const FIXED = { is: ["flaky", "slower"], on: DAYS, layer: ["gold"] };
const vocabulary = (key) => namesOf(key, FIXED[key] ?? items.flatMap((item) => item[key] ?? []));
const read = (query) => readQuery(query, vocabulary);
const found = (query) => matching(items, read(query), facets).map((item) => item.name);

/** Chips rewrite the query from its terms, so each must also find the same after that. */
function finds(names, ...queries) {
  for (const query of queries) {
    assert.deepEqual(found(query), names, query);
    assert.deepEqual(found(queryText(read(query))), names, `${query}, rewritten`);
  }
}

test("a filter is read however it is spaced, cased, quoted or inflected", () => {
  finds(["orders"], "status: fail", "STATUS : Failed", "status=failing", "statuses:“fail”", "state:'failures'");
  finds(["orders"], "owner:finance", "Owners: @FINANCE", "owner:fin", "owner:*nan*", "@finance fail", "failed tests");
  finds(["passengers"], "owner:jose nunez", "owner:„José Núñez“", "@josé", "tag:source:app");
});

test("a value may be typed as the page labels it", () => {
  finds(["passengers"], "could not run", 'status:"Could not run"', "status: couldn’t run", "is:errored");
  finds(["refunds"], "not run", "status:not run", "status:not-run", "“Not run”");
});

test("a word or a mixed-up key finds a condition, kind or type", () => {
  finds(["order lines"], "flaky", "status:flaky", "kind:not_null", "type:not null");
  finds(["people"], "anomaly", "Anomalies", "type:anomaly", "is:anomalous");
  finds(["orders"], "dbt_utils.accepted_range", "type:dbt_utils.accepted_range");
});

test("a word that is a status still finds names, but excluding it hides none", () => {
  finds(["people", "passengers"], "pass");
  finds(["orders", "order lines", "passengers", "refunds"], "-pass", "not passing", "status:!pass", "status!=pass");
});

test("an exact name wins over a longer one", () => {
  finds(["order lines"], "owner:crm", "tag:gold lines");
  finds([], "tag:gold daily");
});

test("a second status widens the list, and a second tag or word narrows it", () => {
  finds(["orders", "order lines"], "status:fail status:warn", "fail warn");
  finds(["orders"], "tag:gold tag:daily", "tag:gold AND tag:daily");
  finds(["order lines"], "order lines", "owner:@crm, status:warn");
});

test("commas and the word or list alternatives", () => {
  finds(
    ["orders", "order lines"],
    "owner:@crm, owner:@finance",
    "owner:crm,finance",
    "@crm; @finance",
    "fail or flaky",
  );
  finds(["orders", "order lines", "people"], "tag:gold,daily", "tag:gold OR daily", "order, people");
  finds(["orders"], "status:fail, orders");
});

test("every exclusion applies", () => {
  finds(["passengers", "refunds"], "-status:fail -status:pass –is:flaky", "-status:fail,pass, warn");
});

test("a query that is still being typed works as far as it goes", () => {
  assert.deepEqual(parseQuery("status: -"), []);
  finds(["order lines"], '"order li', "status: owner:crm", "status:wa");
});

test("a filter of another list is ignored, but a value that does not exist matches nothing", () => {
  assert.equal(found("layer:gold is:slower is:constructor").length, items.length);
  assert.deepEqual(read("owner:nobody")[0].meanings, []);
  finds([], "owner:nobody", "status:constructor");
});

test("any value survives being written as a filter", () => {
  for (const value of ["a,b", "a; b", '"x" \\', "-x", "!x", "'x", "“x”", "source:app"])
    assert.deepEqual(
      parseQuery(filterText("tag", value)).map((token) => [token.value, token.negated]),
      [[value, false]],
    );
});

test("a day is found in the forms that the page and people write", () => {
  finds(["orders"], "on:2026-12-13", "2026-12-13 06:00:00", "2026-12-13T06:00Z", "13 Dec, 06:00", "date: 13 Dec 2026");
  finds(["orders"], "December 13th, 2026", "13/12/2026", "12/13/2026", "13dec", "yesterday", "13 dec orders");
  finds(["orders", "order lines"], "13 Dec, 14 Dec", "on:2026-12", "on:december");
  assert.deepEqual(daysNamed("01/12/2026", DAYS), DAYS.slice(0, 2));
  assert.deepEqual(daysNamed("13 Dec 2025", DAYS), []);
  for (const text of ["2026", "13", "decimal", "1.5", "13 rows"]) assert.equal(daysNamed(text, DAYS), null, text);
});

test("a chip toggles its filter and a menu replaces it, whichever way it was typed", () => {
  assert.equal(toggled(read("id -status:fail"), "job", "dbt build"), 'id -status:fail job:"dbt build"');
  assert.equal(toggled(read("id STATUS: Failed tag:gold"), "status", "fail"), "id tag:gold");
  assert.equal(selected(read("@crm, @finance fail"), "owner", "@crm-eu"), "fail owner:@crm-eu");
  assert.equal(selected(read("owner:nobody fail"), "owner", ""), "fail");
});

test("the nearest spelling is a slip away or contains the text", () => {
  const spellings = ["maria", "marketing", "stg orders", "fail"];
  assert.deepEqual(
    ["@mraia", "fial", "orders", "zebra"].map((text) => nearest(text, spellings)),
    ["maria", "fail", "stg orders", undefined],
  );
});
