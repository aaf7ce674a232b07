import pytest
from support.scenario import at

from report.model.errors import UsageError

DAY = 86400


def down_days(scenario, table, **options):
    return round(scenario.findings(**options).tables[table].uptime.down_seconds / DAY, 2)


@pytest.mark.parametrize(
    ("story", "days"),
    [
        ("pass warn warn pass", 0),
        ("pass fail pass pass", 1),
        ("pass error warn skipped pass", 3),
        ("pass skipped pass", 0),
        ("pass pass fail", 0.25),
    ],
)
def test_a_table_is_down_from_a_failure_until_that_test_passes(scenario, story, days):
    orders = scenario.model("orders")
    scenario.nights(scenario.test("not_null", orders, column="id"), story)
    assert down_days(scenario, orders) == days


@pytest.mark.parametrize("story", ["success error success", "success skipped success"])
def test_a_table_is_down_from_a_failed_or_skipped_build_until_a_success(scenario, story):
    orders = scenario.model("orders")
    scenario.nights(orders, story)
    assert down_days(scenario, orders) == pytest.approx(1, abs=0.02)


def test_overlapping_outages_count_once_from_the_first_result(scenario):
    orders = scenario.model("orders")
    scenario.nights(scenario.test("not_null", orders, column="id"), "pass fail fail pass pass")
    scenario.nights(scenario.test("unique", orders, column="id"), "pass pass fail fail pass")
    uptime = scenario.findings().tables[orders].uptime
    assert uptime.percent == pytest.approx(100 * 1.25 / 4.25, abs=0.02)
    assert [round(seconds / 3600) for seconds in uptime.down_by_day.values()] == [22, 24, 24, 2]
    assert (uptime.met, uptime.is_down) == (False, False)


def test_a_removed_test_does_not_hold_its_table_down_for_ever(scenario):
    orders = scenario.model("orders")
    gone = scenario.test("not_null", orders, column="id")
    scenario.nights(scenario.test("unique", orders, column="id"), "pass pass pass pass pass")
    scenario.nights(gone, "pass fail - - -")
    scenario.forget(gone, changed_at=at(days=2))
    assert down_days(scenario, orders) == 1


def test_the_most_specific_target_holds(scenario):
    tables = [
        scenario.model("plain"),
        scenario.model("fct_layer"),
        scenario.model("fct_tagged", tags=["Finance", "core"]),
        scenario.model("fct_named", tags=["finance"]),
    ]
    for table in tables:
        scenario.night().build(table)
    slo = {"layers": {"Gold": "99.5%"}, "tags": {"finance": 99.9, "core": 98}, "tables": {"fct_named": 90}}
    found = scenario.findings(slo=slo).tables
    assert [found[table].uptime.target for table in tables] == [99, 99.5, 99.9, 90]


@pytest.mark.parametrize(
    ("slo", "message"), [(0.99, "Write 99 for 99%"), (101, "a percentage"), ({"tag": {}}, "Did you mean tags")]
)
def test_a_doubtful_target_is_refused(scenario, slo, message):
    with pytest.raises(UsageError, match=message):
        scenario.findings(slo=slo)


def test_a_downtime_names_its_own_incidents_and_those_that_made_dbt_skip_the_table(build):
    orders = build.model("orders")
    revenue = build.model("revenue", orders)
    check, noisy = build.test("check", revenue), build.test("noisy", revenue)
    build.nights(orders, "success error success - success success success success")
    build.nights(revenue, "success skipped success - success success skipped success")
    build.nights(check, "pass skipped pass - fail pass skipped pass")
    build.nights(noisy, "warn skipped warn - warn warn skipped warn")
    uptime = build.findings().tables[revenue].uptime
    assert [[incident.subject for incident in each.incidents] for each in uptime.downtimes] == [[orders], [check], []]
    assert uptime.silent_days == [3]
