"""The rule on expected ranges that are too wide."""

from collections.abc import Iterator
from statistics import median
from zoneinfo import ZoneInfo

from report.aggregator.advice.context import VOLUME_TESTS, AuditContext, Finding, fails_on_zero, setting
from report.aggregator.advice.fixes import TestEntry
from report.model.advice import RULES
from report.model.findings import TestState
from report.model.history import Series
from report.model.wording import DAY, day, duration, number

_LEAST_EARLIER_POINTS = 6
# Makes the median absolute deviation comparable with a standard deviation.
_MAD_TO_DEVIATION = 1.4826


def blind_band(context: AuditContext, deviations: float) -> Iterator[Finding]:
    for test in context.anomaly_tests:
        if finding := blindness(test, context, deviations):
            yield finding


def blindness(
    test: TestState, context: AuditContext, deviations: float = RULES["blind-band"].tuning["deviations"]
) -> Finding | None:
    all_series = test.detail.series if test.detail else []
    reaching_zero = next((each for each in all_series if _passes_empty_loads(test, each)), None)
    outliers = (_passed_outlier(test, each, deviations, context) for each in all_series)
    outlier = next(filter(None, outliers), "") if test.last_verdict == "pass" else ""
    if reaching_zero is None:
        return Finding(test, outlier, look=True) if outlier else None
    usual = "" if outlier else f" It usually counts {number(median(filter(None, reaching_zero.values)))}."
    zero = f"Its expected range reaches down to 0 rows, so even an empty load would pass.{usual}"
    # Where empty buckets are usual, fail_on_zero would fail all the time.
    if 0 in reaching_zero.values[:-1]:
        message, change = f"{zero} Some buckets are empty, so use a longer time_bucket.", None
    else:
        message = f"{zero} Set fail_on_zero, at the severity error."
        change = TestEntry({"fail_on_zero": True}, {"severity": "error"})
    return Finding(test, f"{outlier} {message}".strip(), change=change, look=bool(outlier))


def _passes_empty_loads(test: TestState, series: Series) -> bool:
    low = series.lows[-1]
    return (
        test.test.type in VOLUME_TESTS
        and series.metric == "row_count"
        and low is not None
        and low <= 0
        and any(series.values)
        and not fails_on_zero(test)
    )


def _passed_outlier(test: TestState, series: Series, deviations: float, context: AuditContext) -> str:
    """Describe the latest point if it is far from the usual and passed because an earlier spike widened the range."""
    value, low, high = series.values[-1], series.lows[-1], series.highs[-1]
    known = [each for each in series.values[:-1] if each is not None]
    if value is None or len(known) < _LEAST_EARLIER_POINTS:
        return ""
    usual = median(known)
    # A series that never moves would make the smallest step look huge.
    least = max(0.01 * abs(usual), 1 if "count" in series.metric or "percent" in series.metric else 0)
    # A test with no limit on this side does not watch it.
    is_inside = (high is not None and value <= high) if value > usual else (low is not None and value >= low)
    if not is_inside or abs(value - usual) <= deviations * least:
        return ""
    far = deviations * max(_MAD_TO_DEVIATION * median([abs(each - usual) for each in known]), least)
    if not far or abs(value - usual) <= far:
        return ""
    earlier = {time: each for time, each in zip(series.times[:-1], series.values, strict=False) if each is not None}
    spikes = [time for time, each in earlier.items() if abs(each - usual) > far]
    is_rhythm = series.times[-1] - 7 * DAY in spikes or len(spikes) > len(earlier) / 4 or setting(test, "seasonality")
    if not spikes or is_rhythm:
        return ""
    spell = duration if "freshness" in series.metric else number
    spike = max(spikes, key=lambda time: abs(earlier[time] - usual))
    # Buckets of whole days are dates in the data, and no zone moves those.
    zone = context.options.timezone if any(time % DAY for time in series.times) else ZoneInfo("UTC")
    return (
        f"{series.title} was {spell(value)}, against a usual {spell(usual)}, and passed: "
        f"{spell(earlier[spike])} on {day(spike, zone)} had widened the range."
    )
