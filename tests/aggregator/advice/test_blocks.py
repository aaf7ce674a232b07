import yaml
from support.scenario import points


def entry(advice):
    (model,) = yaml.safe_load(advice.yaml)["models"]
    return model


def test_all_advice_on_a_test_shares_one_block_that_keeps_what_the_test_has(scenario, advised):
    named = {"unique_id": "test.shop.orders_arrive.0123456789", "test_params": {"days_back": 3}, "error_if": ">2"}
    test = scenario.test("volume_anomalies", scenario.model("orders"), severity="warn", **named)
    scenario._tests[test]["name"] = "orders_arrive"
    scenario.night().result(test, sample=points([100] * 9, low=0, high=300), test_params={"timestamp_column": None})
    blind, undated = advised("blind-band")[test], advised("no-timestamp-column")[test]
    assert blind.yaml == undated.yaml
    assert "replaces the test" in blind.yaml and "Fill in TIMESTAMP_COLUMN." in blind.yaml
    assert entry(blind)["data_tests"] == [
        {
            "elementary.volume_anomalies": {
                "name": "orders_arrive",
                "days_back": 3,
                "timestamp_column": "TIMESTAMP_COLUMN",
                "fail_on_zero": True,
                "config": {"severity": "error", "error_if": ">2"},
            }
        }
    ]
    assert "fail_on_zero" not in advised("no-timestamp-column", advice={"blind-band": "off"})[test].yaml


def test_of_two_opposite_changes_only_the_more_serious_is_advised(scenario, advised):
    test = scenario.test("volume_anomalies", scenario.model("orders"))
    scenario.night().result(test, sample=points([100] * 9, low=0, high=300))
    assert test in advised("error-too-early", days_back=60, advice={"blind-band": "off"})
    assert not advised("error-too-early", days_back=60)


def test_a_table_gets_each_test_once_and_none_that_it_has(scenario, advised):
    bare, keyed = scenario.model("fct_bare"), scenario.model("fct_keyed")
    scenario.test("unique", keyed, column="OrderId")
    found = advised("fact-without-key")
    assert found[bare].yaml == advised("untested")[bare].yaml and "replaces no test" in found[bare].yaml
    assert entry(found[bare])["columns"] == [{"name": "KEY_COLUMN", "data_tests": ["unique", "not_null"]}]
    assert entry(found[keyed])["columns"] == [{"name": "OrderId", "data_tests": ["not_null"]}]


def test_a_flaky_test_is_allowed_its_usual_incident(scenario, advised):
    orders, source = scenario.model("orders"), scenario.source("events", freshness=True)
    plain = scenario.test("unique", orders, column="a || b")
    lenient = scenario.test("not_null", orders, column="id", error_if=">50")
    odd = scenario.test("not_null", orders, column="paid", warn_if="between 1 and 5")
    singular = scenario.test("sums_agree", orders, severity="warn")
    # One outbreak, and an incident that is still open, must not set the threshold.
    for ago, failures in enumerate([700, 700, 0, 900, 0, 3, 0, 2, 0][::-1]):
        night = scenario.night(8 - ago).freshness(source, "warn" if failures else "pass")
        for test in (plain, lenient, odd, singular):
            night.result(test, "warn" if failures else "pass", failures=failures)
    found = advised("flaky")
    config = {"severity": "error", "warn_if": ">3", "error_if": ">3"}
    assert entry(found[plain])["data_tests"] == [{"unique": {"column_name": "a || b", "config": config}}]
    assert entry(found[lenient])["columns"][0]["data_tests"] == [{"not_null": {"config": config | {"error_if": ">50"}}}]
    assert not found[odd].yaml
    assert "{{ config(warn_if='>3') }}" in found[singular].message
    (table,) = yaml.safe_load(found[source].yaml)["sources"][0]["tables"]
    assert table["freshness"] == {
        "warn_after": {"count": 31, "period": "hour"},
        "error_after": {"count": 55, "period": "hour"},
    }
