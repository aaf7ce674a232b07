"""Each table's uptime against its target."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from report.aggregator.timeline import Floats, Timeline
from report.model import history
from report.model.findings import Downtime, Incident, State, TableState, TestState, Uptime
from report.model.history import Status
from report.model.options import SloTargets


def measure_uptime(
    tables: dict[str, TableState],
    tests: dict[str, TestState],
    incidents: list[Incident],
    timeline: Timeline,
    targets: SloTargets,
) -> None:
    def tables_of(subject: str) -> tuple[str, ...]:
        return tests[subject].test.tables if subject in tests else (subject,)

    first_results: dict[str, float] = {}
    ran = {table_id: np.zeros(len(timeline.days), bool) for table_id in tables}
    for subject, rows in timeline.rows.items():
        for table_id in ran.keys() & tables_of(subject):
            first_results[table_id] = min(timeline.at[rows[0]], first_results.get(table_id, np.inf))
            ran[table_id][timeline.day[rows.start : rows.stop]] = True
    outages = defaultdict(list)
    for subject, downtime in _downtimes(timeline, {**tables, **tests}, incidents):
        for table_id in tables_of(subject):
            outages[table_id].append(downtime)
    for table in tables.values():
        if table.is_stored and table.id in first_results:
            downtimes = _merged(outages.get(table.id, []))
            table.uptime = Uptime(
                target=_target(table, targets),
                seconds=timeline.as_of - float(first_results[table.id]),
                downtimes=downtimes,
                is_down=any(each.end >= timeline.as_of for each in downtimes),
                down_by_day=_by_day(downtimes, timeline.day_bounds),
                silent_days=np.flatnonzero(~ran[table.id]).tolist(),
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
    for first, following in zip(firsts.tolist(), passes.tolist(), strict=True):
        subject = timeline.subjects[timeline.subject[first]]
        end = timeline.as_of if following < 0 else float(timeline.at[following])
        if following < 0 and states[subject].removed:
            # A removed test holds its table down until its next run would have been due.
            end = min(end, (states[subject].at or end) + timeline.usual_gaps.get(subject, 0))
        start = float(timeline.at[first])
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


def _by_day(downtimes: list[Downtime], bounds: Floats) -> dict[int, float]:
    if not downtimes:
        return {}
    starts, ends = np.array([(each.start, each.end) for each in downtimes]).T
    down_so_far = (np.clip(bounds[:, None], starts, ends) - starts).sum(axis=1)
    return {day: seconds for day, seconds in enumerate(np.diff(down_so_far).tolist()) if seconds > 0}


def _target(table: TableState, targets: SloTargets) -> float:
    """Return the table's uptime target. The most specific setting holds, and among tags the strictest."""
    for names, chosen in (
        ((table.id, table.node.name), targets.tables),
        (table.tags, targets.tags),
        (table.layers, targets.layers),
    ):
        if found := [chosen[name.lower()] for name in names if name.lower() in chosen]:
            return max(found)
    return targets.default
