"""The rule on tests that come and go, with limits that would have let their usual incident pass."""

import re
from collections.abc import Iterator
from math import floor
from statistics import median_high

import numpy as np

from report.aggregator.advice.bands import blindness
from report.aggregator.advice.context import AuditContext, Finding, setting
from report.aggregator.advice.fixes import TestEntry
from report.aggregator.incidents import FLAKY_VERDICTS
from report.model.copying import replace
from report.model.findings import TestState
from report.model.history import Status, is_verdict
from report.model.wording import HOUR, count, duration, number

_ELEMENTARY_SENSITIVITY = 3
_MORE_THAN = re.compile(r"\s*>\s*(\d+)\s*")


def flaky(context: AuditContext, incidents: float) -> Iterator[Finding]:
    for test in context.tests:
        if test.recent_incidents >= incidents:
            easing = _easing(test, context)
            yield replace(
                easing,
                message=f"It had {count(test.recent_incidents, 'incident')} within {FLAKY_VERDICTS} verdicts. "
                f"Find what keeps coming back{f', or {easing.message}' if easing.message else ''}.",
            )


def _easing(test: TestState, context: AuditContext) -> Finding:
    """Say how to make this kind of test less strict, if that is possible."""
    if test.test.suite:
        return Finding(test, "loosen the check in its suite")
    if test.test.kind == "data":
        return _threshold(test, _usual_amount(test, context))
    if test.test.kind == "freshness":
        return _longer_limits(test, _usual_amount(test, context), context)
    # A range that is already too wide must not be widened.
    return _less_sensitive(test) if test.test.kind == "anomaly" and not blindness(test, context) else Finding(test, "")


def _usual_amount(test: TestState, context: AuditContext) -> float:
    """Return the median failures or age in its recent bad results that a pass followed, or 0 if none is known."""
    rows = slice(test.rows.start, test.rows.stop)
    status, amount = context.timeline.status[rows], context.timeline.amount[rows]
    recent = np.flatnonzero(is_verdict(status))[-FLAKY_VERDICTS:]
    ended = recent[recent < np.max(recent[status[recent] == Status.PASS], initial=0)]
    bad = amount[ended[np.isin(status[ended], (Status.WARN, Status.FAIL))]]
    return float(median_high(bad[bad > 0].tolist() or [0]))


def _threshold(test: TestState, failures: float) -> Finding:
    keys = ("warn_if",) if test.test.severity == "warn" else ("warn_if", "error_if")
    conditions = {key: _MORE_THAN.fullmatch(str(test.test.settings.get(key, ">0"))) for key in keys}
    config = {key: f">{max(int(match[1]), floor(failures))}" for key, match in conditions.items() if match}
    if failures < 1 or len(config) < len(keys):
        return Finding(test, "give it a threshold with warn_if and error_if")
    remedy = f"allow its usual {count(floor(failures), 'failure')} with"
    if test.test.type:
        return Finding(test, f"{remedy} {' and '.join(keys)}", change=TestEntry(config=config))
    # A singular test has no entry in a properties file.
    arguments = ", ".join(f"{key}='{value}'" for key, value in config.items())
    return Finding(test, f"{remedy} {{{{ config({arguments}) }}}} in its SQL")


def _longer_limits(test: TestState, age: float, context: AuditContext) -> Finding:
    stated = {key: getattr(test.detail, key, None) or setting(test, key) for key in ("warn_after", "error_after")}
    limits = {key: seconds for key, seconds in stated.items() if seconds}
    if not limits or (extra := age - min(limits.values())) <= 0:
        return Finding(test, "lengthen its warn_after and error_after")
    longer = {key: {"count": floor((seconds + extra) / HOUR) + 1, "period": "hour"} for key, seconds in limits.items()}
    remedy = f"lengthen its {' and '.join(limits)}, since it is usually {duration(age)} old when late"
    return Finding(test, remedy, properties=context.fixes.configured(freshness=longer))


def _less_sensitive(test: TestState) -> Finding:
    # Where a test has the older name, Elementary lets it win.
    key = "sensitivity" if test.test.settings.get("sensitivity") else "anomaly_sensitivity"
    now = setting(test, "anomaly_sensitivity") or setting(test, "sensitivity") or _ELEMENTARY_SENSITIVITY
    if not isinstance(now, int | float):
        return Finding(test, f"raise its {key}, which makes it less sensitive")
    remedy = f"raise its {key} from {number(now)} to {number(now + 1)}, which makes it less sensitive"
    return Finding(test, remedy, change=TestEntry({key: now + 1}))
