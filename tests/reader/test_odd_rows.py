"""Shapes of rows that have broken other reports."""

import pytest
from support.scenario import night, points, stamp

from report.model import limits
from report.warehouse import base


@pytest.fixture
def orders(scenario):
    scenario.keep_samples_visible()
    return scenario.model("orders", owner=["@ana"])


def test_an_anomaly_tests_fallback_rows_and_metric_rows_are_one_history(scenario, orders):
    recovered, broken = (scenario.test("freshness_anomalies", orders) for _ in range(2))
    measured = {"test_sub_type": "freshness", "sample": points([100])}
    scenario.night(1).result(recovered, "error").result(broken, "pass", **measured)
    scenario.night().result(recovered, "pass", **measured).result(broken, "error")
    findings = scenario.findings()
    assert [(state.test.type, state.status, len(state.rows)) for state in findings.tests.values()] == [
        ("freshness_anomalies", "pass", 2),
        ("freshness_anomalies", "error", 2),
    ]


def test_a_relationship_belongs_to_the_tested_models_owner_alone(scenario, orders):
    customers = scenario.model("customers", owner=["@bo"])
    related = scenario.test("relationships", orders, customers, column="id", model_owners=["@ana", "@bo"])
    scenario.nights(related, "fail")
    assert scenario.findings().tests[related].owners == ("@ana",)


def test_a_path_written_on_windows_gives_the_same_folders_and_layer(scenario):
    table = scenario.model("orders", original_path="models\\gold\\orders.sql")
    state = scenario.findings().tables[table]
    assert (state.node.path, state.layers) == ("models/gold/orders.sql", ("gold",))


def test_a_test_that_elementary_would_hide_is_counted_as_dbt_counts_it(scenario, orders):
    scenario.nights(scenario.test("hidden", orders, meta={"elementary": {"include": False}}), "fail")
    assert scenario.findings().totals["fail"] == 1


def test_a_duration_without_timestamps_is_kept_and_an_impossible_one_is_unknown(scenario, orders):
    durations = {scenario.test(f"t{number}", orders): each for number, each in enumerate((2.5, -1, "NaN", 1e30))}
    for test, seconds in durations.items():
        scenario.night().result(test, dbt={"execute_completed_at": None, "execution_time": seconds})
    assert [state.seconds for state in scenario.findings().tests.values()] == [2.5, None, None, None]


def test_a_retry_holds_only_its_own_nodes_and_the_rest_stand(scenario, orders):
    steady, retried = scenario.test("steady", orders), scenario.test("retried", orders)
    scenario.night(1).result(steady, "warn").result(retried, "error")
    scenario.run(command="retry").result(retried, "pass")
    assert {key: state.status for key, state in scenario.findings().tests.items()} == {steady: "warn", retried: "pass"}


def test_the_warehouses_own_clock_places_nothing(scenario, orders):
    check = scenario.test("check", orders)
    scenario.night(1).result(check, "pass", created_at=stamp(night(-1)))
    scenario.night().result(check, "fail", created_at=stamp(night(90)))
    assert scenario.findings().tests[check].status == "fail"


def test_sample_rows_with_and_without_a_position_are_read_in_one_order(scenario, orders):
    check = scenario.test("check", orders)
    scenario.night().result(check, "fail", sample=[{"id": 1}, {"id": 2}, {"id": 2}])
    rows = scenario.rows["test_result_rows"]
    rows[1]["row_index"] = rows[2]["row_index"] = None
    forwards = scenario.findings().tests[check].detail.sample.rows
    rows.reverse()
    assert scenario.findings().tests[check].detail.sample.rows == forwards == [["2"], ["2"], ["1"]]


@pytest.mark.parametrize("length", [4096, 8000])
def test_json_that_the_warehouse_cut_off_costs_only_its_own_value(scenario, orders, length):
    stump = ('{"values": ["' + "x" * length)[:length]
    check = scenario.test("check", orders, test_params=stump)
    scenario.night().result(check, "fail", sample=[{"id": 1}, stump])
    findings = scenario.findings()
    assert (findings.tests[check].status, findings.tests[check].detail.sample.rows) == ("fail", [["1"]])
    assert findings.notices[-1].startswith("3 stored values could not be read")


@pytest.mark.parametrize("has_positions", [True, False])
@pytest.mark.parametrize("limit", [50, 1])
def test_points_of_one_bucket_give_one_chart_in_any_order(scenario, orders, monkeypatch, has_positions, limit):
    volume = scenario.test("volume_anomalies", orders)
    [point] = points([100])
    scenario.night().result(volume, sample=[point | {"value": value} for value in (101, 102, 103, 104)])
    rows = scenario.rows["test_result_rows"]
    for row in () if has_positions else rows:
        row["row_index"] = None
    monkeypatch.setattr(limits, "STORED_ROWS_PER_RESULT", limit)
    monkeypatch.setattr(base, "CHUNK_ROWS", 3)
    forwards = scenario.findings().tests[volume].detail.series[0].values
    rows.reverse()
    assert scenario.findings().tests[volume].detail.series[0].values == forwards == [104 if limit == 50 else 102]


def test_a_sample_that_looks_like_points_keeps_every_column(scenario, orders):
    check = scenario.test("check", orders)
    scenario.night().result(check, "fail", sample=[{"id": 7, "end_time": "2026-01-01T00:00:00", "value": 1.5}])
    assert scenario.findings().tests[check].detail.sample.rows == [["7", "2026-01-01T00:00:00", "1.5"]]
