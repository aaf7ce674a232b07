from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from report.aggregator import weekdays
from report.aggregator.graph import Graph
from report.aggregator.timeline import Timeline
from report.aggregator.volumes import find_signals
from report.model.copying import replace
from report.model.history import Node, Run, Status
from report.model.wording import DAY, HOUR

# Day 0 is a Monday.
START = datetime(2026, 11, 2, 2, tzinfo=UTC).timestamp()
WEEK = (1000, 1000, 1000, 1000, 1000, 600, 300)


def loads(days=42, week=WEEK, noise=0.03, seed=1, **shares):
    """The rows that arrive on each day. `d30=0.1` leaves a tenth of those of day 30."""
    rows = np.resize(np.array(week, float), days) * np.random.default_rng(seed).normal(1, noise, days)
    for day, share in shares.items():
        rows[int(day[1:])] *= share
    return rows.round()


def whole(rows):
    return 50_000 + np.cumsum(rows)


class Project:
    def __init__(self):
        self.nodes, self.builds, self.runs = {}, [], {}

    def table(self, name, counts, *parents, kind="table", days=None, refreshed=()):
        key = f"model.shop.{name}"
        self.nodes[key] = Node(id=key, kind="model", name=name, materialization=kind, parents=parents)
        for day, count in zip(range(len(counts)) if days is None else days, counts, strict=True):
            self.builds.append((key, f"{day:g}", START + day * DAY, int(Status.PASS), float(count), day in refreshed))
        return key

    def signals(self, first=0, last=1000):
        frame = pd.DataFrame(self.builds, columns=["subject", "run", "at", "status", "amount", "full_refresh"])
        frame = frame[frame["at"].between(START + first * DAY, START + last * DAY)].sort_values(["subject", "at"])
        frame = frame.astype({"subject": "category", "run": "category"})
        return find_signals(Timeline(frame, ZoneInfo("UTC"), frame["at"].max()), Graph(self.nodes), self.runs)


def signals(counts, **table):
    project = Project()
    project.table("orders", counts, **table)
    return project.signals()


def days_of(found):
    return [float(signal.run) for signal in found]


BOTH_KINDS = pytest.mark.parametrize(("kind", "counts"), [("table", whole), ("incremental", np.array)])


@BOTH_KINDS
def test_a_drop_is_judged_by_its_own_weekday(kind, counts):
    # Wednesday gets a Sunday's rows, and a Sunday a tenth of its own.
    wednesday, sunday = signals(counts(loads(d30=0.3, d34=0.1)), kind=kind)
    assert days_of([wednesday, sunday]) == [30, 34]
    assert (wednesday.usual, sunday.usual) == pytest.approx((1000, 300), rel=0.06)
    assert wednesday.measure == ("growth" if kind == "table" else "rows")
    assert wednesday.is_drop and wednesday.is_sharp and wednesday.since == wednesday.at
    assert [point.value for point in wednesday.points] == loads(d30=0.3)[2:31].tolist()


@pytest.mark.parametrize(("share", "expected"), [(0.8, None), (0.6, False), (0.4, True), (1.4, None), (2, False)])
def test_only_a_drop_by_half_is_sharp(share, expected):
    assert [signal.is_sharp for signal in signals(whole(loads(d30=share)))] == ([] if expected is None else [expected])


@BOTH_KINDS
@pytest.mark.parametrize("trend", [0.98, 1.02])
def test_a_trend_is_followed(kind, counts, trend):
    rows = loads(70, d60=0.4) * trend ** np.arange(70)
    (signal,) = signals(counts(rows.round()), kind=kind)
    assert signal.usual == pytest.approx(1000 * trend**60, rel=0.08)


def test_bad_days_neither_widen_the_band_nor_move_it():
    assert days_of(signals(whole(loads(50, d21=0, d24=30, d28=0, d32=0.5)))) == [21, 24, 28, 32]


@BOTH_KINDS
def test_rows_that_arrive_late_are_no_new_signal(kind, counts):
    found = signals(counts(loads(d29=0, d30=0, d31=3)), kind=kind)
    assert days_of(found) == [29, 30]
    assert {signal.since for signal in found} == {found[0].at}


def test_removing_duplicates_is_no_new_signal_but_a_drop_after_a_backfill_is():
    assert days_of(signals(whole(loads(d29=6, d30=-4)))) == [29]
    assert days_of(signals(whole(loads(d29=20, d30=0.1)))) == [29, 30]


def test_a_table_that_is_emptied_and_filled_again_has_one_signal():
    counts = whole(loads(60))
    counts[30] = 0
    (signal,) = signals(counts)
    assert (signal.run, signal.value, signal.is_sharp) == ("30", -counts[29], True)


@BOTH_KINDS
@pytest.mark.parametrize("week", [WEEK, (1000, 1000, 1000, 1000, 1000, 0, 0)])
@pytest.mark.parametrize("share", [0, 0.3])
def test_a_lasting_drop_keeps_its_start_while_the_window_moves(kind, counts, week, share):
    rows, project = loads(90, week), Project()
    rows[45:] *= share
    project.table("orders", counts(rows.round()), kind=kind)
    latest = [each for day in range(30, 90) for each in project.signals(day - 29, day) if each.run == str(day)]
    assert {signal.since for signal in latest} == {START + 45 * DAY}
    assert days_of(latest) == [day for day in range(45, 59) if week[day % 7]]


@BOTH_KINDS
@pytest.mark.parametrize("days", [3, 10, 16])
def test_the_return_from_a_long_drop_is_no_signal(kind, counts, days):
    rows = loads(100)
    rows[40 : 40 + days] = 0
    assert days_of(signals(counts(rows), kind=kind)) == list(range(40, 40 + min(days, 14)))


def test_an_idle_weekend_does_not_settle_a_drop_but_monday_does():
    rows = loads(36, week=(1000, 1000, 1000, 1000, 1000, 0, 0), d32=0)
    assert [signal.is_superseded for signal in signals(whole(rows[:35]))] == [False]
    assert [signal.is_superseded for signal in signals(whole(rows))] == [True]


def test_a_verdict_never_changes_with_later_builds():
    project, random = Project(), np.random.default_rng(7)
    for number in range(30):
        rows = loads(60, noise=0.1, seed=number) * random.choice([1, 0, 0.4, 3], 60, p=[0.88, 0.04, 0.04, 0.04]) // 1
        days = np.sort(random.choice(120, 60, replace=False)) / 2 if number % 5 == 0 else None
        project.table(
            f"t{number}", whole(rows) if number % 2 else rows, kind=["incremental", "table"][number % 2], days=days
        )

    def verdicts(last):
        return [replace(signal, is_superseded=False) for signal in project.signals(last=last)]

    found = verdicts(60)
    assert len(found) > 30
    for last in range(20, 60, 3):
        assert verdicts(last) == [signal for signal in found if float(signal.run) <= last]


def test_a_rolling_window_is_judged_by_its_size():
    counts = np.convolve(loads(90, noise=0.1), np.ones(10), "valid").round()
    assert signals(counts) == []
    counts[40] //= 2
    assert [(signal.run, signal.measure, signal.is_written) for signal in signals(counts)] == [("40", "rows", False)]


def test_a_constant_table_may_change_a_little_and_an_enlargement_is_told_once():
    assert signals([1000] * 30 + [1040] * 5 + [950] * 5) == []
    assert days_of(signals([1000] * 30 + [700] * 2 + [1000] * 20)) == [30, 31]
    assert days_of(signals([1000] * 30 + [3000] * 30)) == [30]


@BOTH_KINDS
def test_a_job_on_weekdays_only_expects_the_weekend_on_monday(kind, counts):
    days = [day for day in range(42) if day % 7 < 5]
    total = np.cumsum(loads(d33=0, d34=0, d35=0.8))[days]
    (signal,) = signals(counts(np.diff(total, prepend=0)), kind=kind, days=days)
    assert (signal.run, signal.usual) == ("35", pytest.approx(1900, rel=0.06))


@BOTH_KINDS
@pytest.mark.parametrize("missed", [(29,), (26, 27), (22, 29), (25, 26, 27, 28, 29, 30, 31, 32, 33)])
def test_missed_nights_are_no_signal(kind, counts, missed):
    days = [day for day in range(70) if day not in missed]
    assert signals(counts(np.diff(np.cumsum(loads(70))[days], prepend=0)), kind=kind, days=days) == []


@pytest.mark.parametrize(("kind", "again"), [("table", 1), ("incremental", 1), ("incremental", 0)])
@pytest.mark.parametrize("hours", [1, 6, 11, 14, 19, 20.5])
@pytest.mark.parametrize("day", [30, 32, 34, 35])
def test_a_second_build_on_one_day_is_no_signal(kind, again, hours, day):
    counts = whole(loads(60)) if kind == "table" else loads(60)
    assert signals([*counts, again * counts[day]], kind=kind, days=[*range(60), day + hours / 24]) == []


@BOTH_KINDS
def test_an_extra_build_at_the_weekend_takes_nothing_from_monday(kind, counts):
    days = [day for day in range(60) if day % 7 < 5 or day == 34]
    assert signals(counts(np.diff(np.cumsum(loads(60))[days], prepend=0)), kind=kind, days=days) == []


def test_a_late_retry_is_judged_too():
    days = [day + 0.25 * (day == 30) for day in range(42)]
    assert days_of(signals(whole(loads(d30=0.1)), days=days)) == [30.25]
    assert days_of(signals(whole(loads(d31=0.1)), days=days)) == [31]


@BOTH_KINDS
def test_hourly_builds_are_judged_by_the_day_that_ends_with_them(kind, counts):
    rows = (np.repeat(loads(35), 24) * np.resize([0] * 8 + [1] * 16, 35 * 24)).round()
    rows[30 * 24 : 31 * 24] = 0
    found = signals(counts(rows), kind=kind, days=np.arange(35 * 24) / 24)
    assert len({signal.since for signal in found}) == 1
    assert START + 30 * DAY + 8 * HOUR < found[0].at < START + 30 * DAY + 16 * HOUR
    assert not found[0].is_sharp and found[-1].is_sharp and found[-1].at < START + 32 * DAY


def test_a_table_that_is_often_empty_is_left_alone_from_the_fifth_time():
    assert days_of(signals(loads(70, week=[900, 1000, 1100, 0, 1000]), kind="incremental")) == [18]


def test_two_weeks_of_history_are_needed():
    assert signals(whole(loads(d14=0))) == []
    assert days_of(signals(whole(loads(d15=0)))) == [15]


@pytest.mark.parametrize(
    ("counts", "table"),
    [
        (whole(loads(d30=0)), {"kind": "view"}),
        (whole(loads(d30=0)), {"kind": "materialized_view"}),
        (whole(loads(d30=0)), {"refreshed": [30]}),
        (loads(d30=50), {"kind": "incremental", "refreshed": [30]}),
        (whole(loads(week=[8], d30=0)), {}),
        (loads(week=[8], d30=0, d35=5), {"kind": "incremental"}),
        ([np.nan] * 40, {}),
        ([0] * 40, {}),
        ([1] * 30 + [0] * 10, {"kind": "incremental"}),
        ([1] * 30 + [*whole(loads(40))], {}),
        ([*whole(loads(30)), *loads(40)], {"kind": "incremental"}),
    ],
    ids=[
        "view",
        "materialized view",
        "refreshed table",
        "refreshed incremental",
        "tiny growth",
        "tiny writes",
        "no count",
        "always 0",
        "0 or 1",
        "the adapter starts to count",
        "made incremental",
    ],
)
def test_silence(counts, table):
    assert signals(counts, **table) == []


def test_a_run_on_few_rows_is_left_out():
    project = Project()
    project.table("orders", [*whole(loads()), 0], days=[*range(42), 30.3])
    assert days_of(project.signals()) == [30.3]
    project.runs["30.3"] = Run(id="30.3", started_at=0, completed_at=0, row_limit="--empty")
    assert project.signals() == []


def test_the_origin_is_the_first_table_that_departs_the_same_way():
    project, short = Project(), whole(loads(d30=0.1))
    raw = project.table("z_raw", short, project.table("steady", whole(loads())))
    other = project.table("other", whole(loads(week=[90], d30=0.1)))
    earlier = project.table("earlier", whole(loads(d25=0.1)))
    view = project.table("view", [0] * 42, raw, kind="view")
    mart = project.table("mart", short, view, other, earlier)
    fanned = project.table("fanned", whole(loads(d30=3)), raw)
    origins = {signal.subject: signal.origin for signal in project.signals() if signal.run == "30"}
    assert origins == {raw: raw, other: other, mart: raw, fanned: fanned}


def test_the_fast_medians_equal_numpys():
    random = np.random.default_rng(3)
    values = np.where(random.random((500, 4)) < 0.3, np.nan, random.normal(size=(500, 4)))
    expected = pd.DataFrame(values).median(axis=1)
    np.testing.assert_allclose(weekdays.middle(list(values.T)), expected)
    np.testing.assert_allclose(weekdays.median(values), expected)
