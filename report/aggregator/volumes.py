"""Row-count signals: the stretches of builds that depart from their table's pattern, and where each began."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from report.aggregator.departures import Verdicts, judge, screen
from report.aggregator.graph import Graph
from report.aggregator.row_counts import RowCounts
from report.aggregator.timeline import Flags, Integers, Timeline, first_in_group, last_in_group
from report.aggregator.weekdays import WEEK
from report.model.findings import TableState
from report.model.history import Run
from report.model.signals import Signal
from report.model.wording import DAY

SHARP_DROP, SHARP_ROWS = 0.5, 30
# After two weeks a level is the new usual. The default window could no longer tell when it began.
LONGEST_STRETCH = 13.5 * DAY
_LONGEST_PAUSE = (WEEK + 0.5) * DAY
# Each look leaves the faults found so far out of the pattern, which can uncover about a week more of a stretch.
_LOOKS = 4


class _Flagged(NamedTuple):
    """The builds in a stretch that has departed."""

    # Their positions among the verdicts.
    verdicts: Integers
    # The build that began each one's stretch.
    firsts: Integers
    is_sharp: Flags


def find_signals(timeline: Timeline, graph: Graph, runs: Mapping[str, Run]) -> list[Signal]:
    """Return a signal for every build that departs, oldest first. Each is judged only on the builds before it."""
    counts = RowCounts(timeline, graph.nodes, runs)
    if not len(counts.rows):
        return []
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        suspects, is_telling = screen(counts)
        is_fault = np.zeros(len(counts.rows), bool)
        verdicts = judge(counts, suspects, is_fault)
        for _ in range(_LOOKS - 1):
            was_fault, is_fault = is_fault, np.zeros_like(is_fault)
            is_fault[suspects[_flag(counts, suspects, verdicts, is_telling).verdicts]] = True
            is_fault[suspects[verdicts.restores]] = True
            again = np.flatnonzero(counts.looks_back_on(suspects, np.flatnonzero(is_fault != was_fault)))
            if not len(again):
                break
            for column, revised in zip(verdicts, judge(counts, suspects[again], is_fault), strict=True):
                column[again] = revised
    flagged = _flag(counts, suspects, verdicts, is_telling)
    is_news = counts.at[suspects[flagged.verdicts]] - counts.at[flagged.firsts] < LONGEST_STRETCH
    flagged = _Flagged._make(column[is_news] for column in flagged)
    builds = suspects[flagged.verdicts]
    next_times = np.where(last_in_group(counts.table), np.inf, np.roll(counts.at, -1))
    is_telling[suspects[verdicts.leans]] = True
    signals = _signals(timeline, counts, builds, verdicts, flagged, np.flatnonzero(is_telling))
    return _with_origins(signals, next_times[builds].tolist(), graph)


def latest_signals(signals: list[Signal], timeline: Timeline, tables: Mapping[str, TableState]) -> list[Signal]:
    """Return the signals on the latest successful build of each of these tables."""
    latest = {}
    for subject in {signal.subject for signal in signals} & tables.keys():
        passes = filter(timeline.passed, reversed(timeline.rows.get(subject, range(0))))
        if not tables[subject].removed and (row := next(passes, None)) is not None:
            latest[subject] = timeline.run_ids[timeline.run[row]]
    return [signal for signal in signals if latest.get(signal.subject) == signal.run]


def sharp_drops(signals: list[Signal], tables: Mapping[str, TableState]) -> list[Signal]:
    """Return the latest signal of each of these tables whose sharp drop no later build has shown to be over."""
    latest = {signal.subject: signal for signal in signals if signal.subject in tables}.values()
    return [each for each in latest if each.is_sharp and not each.is_superseded and not tables[each.subject].removed]


def _flag(counts: RowCounts, suspects: Integers, verdicts: Verdicts, is_telling: Flags) -> _Flagged:
    """A stretch is a run of builds that lean one way. It is flagged from its first build that departs."""
    leaning = np.flatnonzero(verdicts.leans)
    builds, value, usual = suspects[leaning], verdicts.value[leaning], verdicts.usual[leaning]
    breaks = is_telling.copy()
    breaks[builds] = False
    begins = first_in_group(np.cumsum(breaks)[builds] * 2 + (value < usual)) | first_in_group(counts.table[builds])
    begins |= np.diff(counts.at[builds], prepend=0) > _LONGEST_PAUSE
    positions = np.arange(len(builds))
    first = np.maximum.accumulate(positions * begins)

    def from_first(flags: Flags) -> Flags:
        return np.maximum.accumulate(np.where(flags, positions, -1)) >= first

    is_flagged = from_first(verdicts.departs[leaning])
    is_sharp = from_first(is_flagged & (value <= (1 - SHARP_DROP) * usual) & (usual - value >= SHARP_ROWS))
    return _Flagged(leaning[is_flagged], builds[first][is_flagged], is_sharp[is_flagged])


def _signals(
    timeline: Timeline, counts: RowCounts, builds: Integers, verdicts: Verdicts, flagged: _Flagged, telling: Integers
) -> list[Signal]:
    own = Verdicts._make(column[flagged.verdicts] for column in verdicts)
    subjects = [timeline.subjects[table] for table in counts.table[builds].tolist()]
    last_telling = telling[np.searchsorted(counts.table[telling], counts.table[builds], side="right") - 1]
    columns = {
        "subject": subjects,
        "run": [timeline.run_ids[run] for run in timeline.run[counts.rows[builds]].tolist()],
        "at": counts.at[builds].tolist(),
        "measure": np.where(own.is_growth, "growth", "rows").tolist(),
        "value": own.value.tolist(),
        "usual": own.usual.round().tolist(),
        "since": counts.at[flagged.firsts].tolist(),
        "is_sharp": flagged.is_sharp.tolist(),
        "origin": subjects,
        "is_written": (~counts.is_whole[builds]).tolist(),
        "is_superseded": (last_telling > builds).tolist(),
        "earlier_values": own.earlier_values,
        "earlier_usuals": own.earlier_usuals,
    }
    return [Signal(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


def _with_origins(signals: list[Signal], ends: list[float], graph: Graph) -> list[Signal]:
    """Give each signal the origin of those that stood upstream when it was built, and sort them by time."""
    bits = {subject: graph.of([subject]) for subject in {signal.subject for signal in signals}}
    above = {subject: graph.upstream([subject]) for subject in bits}
    depth = {subject: nodes.bit_count() for subject, nodes in above.items()}
    # Builds without a time of their own all end with their run, so parents must come first among equals.
    ordered = sorted(zip(signals, ends, strict=True), key=lambda pair: (pair[0].at, depth[pair[0].subject]))
    latest: dict[tuple[str, bool], tuple[Signal, float]] = {}
    standing = {True: 0, False: 0}
    for signal, end in ordered:
        is_drop = signal.is_drop
        upstream = []
        for subject in graph.members(above[signal.subject] & standing[is_drop]):
            other, other_end = latest[subject, is_drop]
            if other_end > signal.at:
                upstream.append(other)
            else:
                standing[is_drop] &= ~bits[subject]
        if upstream:
            signal.origin = _likeliest_origin(signal, upstream, latest.get((signal.subject, is_drop), (signal,))[0])
        latest[signal.subject, is_drop] = signal, end
        standing[is_drop] |= bits[signal.subject]
    return [signal for signal, _ in ordered]


def _likeliest_origin(signal: Signal, upstream: list[Signal], previous: Signal) -> str:
    """Keep a stretch's origin while it stands. Otherwise follow the table that is off by the most similar count."""
    if previous.since == signal.since and any(other.origin == previous.origin for other in upstream):
        return previous.origin
    excess = signal.value - signal.usual
    return min(upstream, key=lambda other: abs(other.value - other.usual - excess)).origin
