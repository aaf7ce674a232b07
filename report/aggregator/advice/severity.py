"""Rules on what should warn, what should stop the build, and what has become noise."""

from collections.abc import Iterator

from report.aggregator.advice.bands import blindness
from report.aggregator.advice.context import (
    KEY_NAME,
    NOT_NULL_TESTS,
    TIME_NAME,
    AuditContext,
    Finding,
    fails_on_zero,
    plain_name,
)
from report.aggregator.advice.fixes import TestEntry
from report.aggregator.advice.timestamps import lacks_timestamp
from report.aggregator.advice.unproven import lack_of_history
from report.aggregator.noise import LEAST_VERDICTS, constant_warnings
from report.aggregator.timeline import OVERDUE_GAPS
from report.model.history import Status
from report.model.wording import DAY, count, duration

_GAP_IF_UNKNOWN = 7 * DAY
_AT_WARN, _AT_ERROR = TestEntry(config={"severity": "warn"}), TestEntry(config={"severity": "error"})


def error_too_early(context: AuditContext, days: float) -> Iterator[Finding]:
    timeline = context.timeline
    for test in context.anomaly_tests:
        if test.test.severity != "error" or not test.rows or fails_on_zero(test):
            continue
        first = timeline.at[test.rows[0]]
        # The test is new only if the window would have shown earlier results.
        silence = first - context.options.window_start.timestamp()
        is_new = silence > OVERDUE_GAPS * max(DAY, timeline.usual_gaps.get(test.id, _GAP_IF_UNKNOWN))
        if is_new and timeline.as_of - first < days * DAY:
            yield Finding(
                test,
                f"It first ran {duration(timeline.as_of - first)} ago, has {count(len(test.rows), 'result')}, and "
                f"its severity is error. Use warn for its first {count(days, 'day')}.",
                change=_AT_WARN,
            )


def ready_to_promote(context: AuditContext, days: float) -> Iterator[Finding]:
    passed, warned = Status.PASS, Status.WARN
    for test in context.anomaly_tests:
        if test.test.severity != "warn" or test.last_verdict != "pass" or test.overdue or fails_on_zero(test):
            continue
        rows = slice(test.rows.start, test.rows.stop)
        results = list(zip(context.timeline.status[rows].tolist(), context.timeline.at[rows].tolist(), strict=True))
        last_bad = max((at for status, at in results if status >= warned), default=0)
        passes = [at for status, at in results if status == passed and at > last_bad]
        # Half a day of slack, since runs do not start to the second.
        is_stable = len(passes) >= LEAST_VERDICTS and passes[-1] - passes[0] >= (days - 0.5) * DAY
        # A test that cannot see has proved nothing by passing.
        if is_stable and not (lacks_timestamp(test) or lack_of_history(test, context) or blindness(test, context)):
            yield Finding(
                test,
                f"It has passed {len(passes):,} times in a row, over {duration(passes[-1] - passes[0])}, at warn.",
                change=_AT_ERROR,
            )


def zero_should_error(context: AuditContext) -> Iterator[Finding]:
    for test in context.anomaly_tests:
        if test.test.severity == "warn" and fails_on_zero(test):
            message = "It has fail_on_zero, but its severity is warn, so a load of 0 rows goes on downstream."
            yield Finding(test, message, change=_AT_ERROR)


def constant_warning(context: AuditContext, days: float, percent: float) -> Iterator[Finding]:
    noisy = constant_warnings(context.timeline, days, percent / 100)
    for test in context.tests:
        if test.id not in noisy or test.last_verdict != "warn":
            continue
        warnings, verdicts = noisy[test.id]
        table, column = context.table_of(test), plain_name(test.test.column)
        is_metric = (
            test.test.type in NOT_NULL_TESTS
            and table is not None
            and table.title.lower().startswith(("agg_", "rpt_"))
            and not (KEY_NAME.search(column) or TIME_NAME.search(column))
        )
        remedy = (
            f"{test.test.column} is probably null by design, where there is nothing to measure, so drop the test."
            if is_metric
            else "Fix the data or drop the test."
        )
        yield Finding(
            test, f"It warned in {warnings:,} of {count(verdicts, 'run')} in {count(days, 'day')}. {remedy}", drops=True
        )
