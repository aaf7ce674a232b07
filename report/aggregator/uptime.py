"""Each table's uptime against its target."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from report.aggregator.by_table import ByTable
from report.aggregator.timeline import Timeline, first_in_group
from report.model import history
from report.model.findings import Downtime, Incident, State, TableState, TestState, Uptime
from report.model.history import Status
from report.model.options import SloTargets


def measure_uptime(
    tables: dict[str, TableState],
    tests: dict[str, TestState],
    incidents: list[Incident],
    timeline: Timeline,
    by_table: ByTable,
    targets: SloTargets,
) -> None:
    first_results = np.full(len(timeline.subjects), np.inf)
    is_first = first_in_group(timeline.subject)
    first_results[timeline.subject[is_first]] = timeline.at[is_first]
    has_result = np.zeros((len(timeline.subjects), len(timeline.days)), bool)
    has_result[timeline.subject, timeline.day] = True
    bounds = timeline.day_bounds.tolist()
    outages = defaultdict(list)
    for subject, downtime in _downtimes(timeline, {**tables, **tests}, incidents):
        for table_id in by_table.tables_of(subject):
            outages[table_id].append(downtime)
    starts, are_silent = by_table.least(first_results).tolist(), by_table.count(has_result) == 0
    for table, start, is_silent in zip(tables.values(), starts, are_silent, strict=True):
        if table.is_stored and start < np.inf:
            downtimes = _merged(outages.get(table.id, []))
            table.uptime = Uptime(
                target=_target(table, targets),
                seconds=timeline.as_of - start,
                downtimes=downtimes,
                is_down=any(each.end >= timeline.as_of for each in downtimes),
                down_by_day=_by_day(downtimes, bounds),
                silent_days=is_silent.nonzero()[0].tolist(),
            )


def _downtimes(
    timeline: Timeline, states: dict[str, State], incidents: list[Incident]
) -> Iterator[tuple[str, Downtime]]:
    suspects = defaultdict(list)
    for incident in incidents:
        for subject in (incident.subject, *filter(history.is_build, incident.stopped)):
            suspects[subject].append(incident)
    is_build = np.array([isinstance(states.get(subject), TableState) for subject in timeline.subjects], bool)
    goes_down = (timeline.status >= Status.FAIL) | ((timeline.status == Status.SKIPPED) & is_build[timeline.subject])
    rows = np.flatnonzero(goes_down | (timeline.status == Status.PASS))
    firsts, _, passes = timeline.streaks(rows)
    columns = (timeline.subject[firsts], timeline.at[firsts], timeline.at[passes], passes < 0)
    for code, start, passed_at, is_open in zip(*(column.tolist() for column in columns), strict=True):
        subject, end = timeline.subjects[code], timeline.as_of if is_open else passed_at
        if is_open and states[subject].removed:
            # A removed test holds its table down until its next run would have been due.
            end = min(end, (states[subject].at or end) + timeline.usual_gaps.get(subject, 0))
        causes = [each for each in suspects[subject] if each.opened_at <= end and start < (each.closed_at or np.inf)]
        yield subject, Downtime(start, end, causes)


def _merged(downtimes: list[Downtime]) -> list[Downtime]:
    merged: list[Downtime] = []
    for each in sorted(downtimes, key=lambda each: each.start):
        if merged and each.start <= (last := merged[-1]).end:
            causes = list(dict.fromkeys([*last.incidents, *each.incidents]))
            merged[-1] = Downtime(last.start, max(last.end, each.end), causes)
        else:
            merged.append(each)
    return merged


def _by_day(downtimes: list[Downtime], bounds: list[float]) -> dict[int, float]:
    seconds: dict[int, float] = {}
    for each in (each for each in downtimes if each.end > each.start):
        for day in range(bisect_right(bounds, each.start) - 1, min(bisect_left(bounds, each.end), len(bounds) - 1)):
            seconds[day] = seconds.get(day, 0) + (min(each.end, bounds[day + 1]) - max(each.start, bounds[day]))
    return seconds


def _target(table: TableState, targets: SloTargets) -> float:
    """Return the table's uptime target. The most specific setting holds, and among tags the strictest."""
    for names, chosen in (
        ((table.id, table.node.name), targets.tables),
        (table.tags, targets.tags),
        (table.layers, targets.layers),
    ):
        if chosen and (found := [chosen[name.lower()] for name in names if name.lower() in chosen]):
            return max(found)
    return targets.default
