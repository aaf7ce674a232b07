"""When a job had stopped. It has stopped only while nothing else runs its tests."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise
from math import inf, isfinite
from zoneinfo import ZoneInfo

import numpy as np
from msgspec import Struct

from report.aggregator.rhythm import REGULAR_DAYS, Rhythm, Scheduled, days_with_runs, observed_rhythm
from report.aggregator.timeline import Floats, Timeline
from report.model.findings import State
from report.model.history import History, Run, is_build, kind_of
from report.model.wording import DAY

_ESTABLISHED_DAYS = 5


class Outage(Struct):
    start: float
    # The end is infinite while the outage lasts.
    end: float
    missed: list[float]
    # The subjects that have still not run again.
    waiting: tuple[str, ...] = ()
    # True if the outage ended because the job's subjects left the project.
    removed: bool = False


def _merged(outages: list[Outage]) -> list[Outage]:
    """Join the overlapping outages of a job's commands, keeping the nights of the command that missed most."""
    merged: list[Outage] = []
    for outage in sorted(outages, key=lambda each: each.start):
        if not merged or outage.start > merged[-1].end:
            merged.append(outage)
            continue
        last = merged[-1]
        last.end, last.removed = max(last.end, outage.end), last.removed and outage.removed
        last.missed = max(last.missed, outage.missed, key=len)
        last.waiting = _tests_else_builds({*last.waiting, *outage.waiting})
    return merged


def _tests_else_builds(subjects: set[str]) -> tuple[str, ...]:
    """Return the tests or, without any, the builds. Seeds change only with the code, so nobody waits for them."""
    tests = [subject for subject in subjects if not is_build(subject)]
    return tuple(sorted(tests or (subject for subject in subjects if kind_of(subject) in ("model", "snapshot"))))


class OutageFinder:
    def __init__(
        self, history: History, states: Mapping[str, State], timeline: Timeline, zone: ZoneInfo, window_start: float
    ) -> None:
        self._history, self._states, self._timeline = history, states, timeline
        self._zone, self._window_start = zone, window_start
        self._held: dict[str, set[str]] = {}

    def outages(self, name: str, runs: list[Run]) -> list[Outage]:
        runs = [run for run in runs if not run.row_limit]
        if name in self._history.schedules:
            next_due = self._history.schedules[name]
            return list(self._of_step(runs, Scheduled(runs, next_due))) if next_due and runs else []
        whole = observed_rhythm(runs, self._zone)
        outages = list(self._of_step(runs, whole)) if whole else []
        # One command of a job can stop while the others go on.
        steps = list(_by_step(runs).values())
        for step in steps if len(steps) > 1 else ():
            if rhythm := observed_rhythm(step, self._zone, whole):
                outages += self._of_step(step, rhythm)
        return _merged(outages)

    def subjects_of(self, runs: list[Run]) -> set[str]:
        """Return the subjects of the last of these runs that held any, and of the runs just before it."""
        found: set[str] = set()
        day_start = -inf
        for run in reversed(runs):
            if run.started_at < day_start:
                break
            found |= self._held_by(run)
            if found and day_start == -inf:
                day_start = run.started_at - DAY / 2
        return found

    def _of_step(self, runs: list[Run], rhythm: Rhythm) -> Iterator[Outage]:
        for position, (earlier, later) in enumerate(pairwise(runs), start=1):
            if later.started_at >= self._window_start and (
                missed := rhythm.missed_between(earlier.started_at, later.started_at)
            ):
                subjects = _tests_else_builds(self.subjects_of(runs[:position]) or self._held_by(later))
                end = min(self._ran_again(subjects, earlier.completed_at).max(initial=-inf), later.completed_at)
                if end > missed[0] + rhythm.patience:
                    yield Outage(missed[0], float(end), [due for due in missed if due < end])
        if self._is_missed(rhythm.next_due(runs[-1].started_at), rhythm):
            yield from self._after_last(runs, rhythm)

    def _after_last(self, runs: list[Run], rhythm: Rhythm) -> Iterator[Outage]:
        """A run by hand ends an outage, and the next night starts another. Another regular job takes over for good."""
        limit = self._timeline.as_of - rhythm.patience
        subjects = _tests_else_builds(self.subjects_of(runs))
        successors = self._taken_over_at(runs)
        start, since = runs[-1].started_at, runs[-1].completed_at
        while subjects and self._is_missed(due := rhythm.next_due(start), rhythm):
            removed = np.array([self._states[subject].removed_at or inf for subject in subjects])
            taken_over = np.array([successors.get(subject, inf) for subject in subjects])
            ran = np.minimum(self._ran_again(subjects, since), taken_over)
            back = np.minimum(ran, removed)
            end = float(back.max())
            # Anything may have run them before the window, so only a silence within it is certain.
            if end > rhythm.next_due(max(start, self._window_start)) + rhythm.patience:
                waiting = tuple(subject for subject, at in zip(subjects, back, strict=True) if at == inf)
                missed = rhythm.due_between(max(start, self._window_start - DAY), min(end, limit))
                yield Outage(due, end, missed, waiting, removed=bool((removed < ran).all()))
            stays = np.minimum(removed, taken_over) > end
            subjects = tuple(subject for subject, is_kept in zip(subjects, stays, strict=True) if is_kept)
            start = since = end

    def _taken_over_at(self, own: list[Run]) -> dict[str, float]:
        """Return, for each subject that another regular command runs, when that command took it over."""
        last, own_days = own[-1], days_with_runs(own, self._zone)
        found: dict[str, float] = {}
        for step, runs in self._steps.items():
            later = [run for run in runs if run.started_at > last.completed_at]
            if step == last.step:
                continue
            if own_days < _ESTABLISHED_DAYS and self._was_regular_before(runs, own[0]):
                # A few mornings of runs by hand do not take a model away from the job that has always built it.
                taken_at = last.completed_at
            elif days_with_runs(later, self._zone) >= REGULAR_DAYS:
                taken_at = later[0].completed_at
            else:
                continue
            for subject in self.subjects_of(runs):
                found[subject] = min(taken_at, found.get(subject, inf))
        return found

    def _was_regular_before(self, runs: list[Run], first: Run) -> bool:
        """Return whether these runs had a rhythm before that first one, and have kept it up since."""
        rhythm = observed_rhythm([run for run in runs if run.started_at < first.started_at], self._zone)
        return rhythm is not None and not self._is_missed(rhythm.next_due(runs[-1].started_at), rhythm)

    def _is_missed(self, due: float, rhythm: Rhythm) -> bool:
        return self._timeline.watch(due + rhythm.patience) <= self._timeline.as_of

    def _ran_again(self, subjects: tuple[str, ...], since: float) -> Floats:
        """Return the time of each subject's first result after `since`, or infinity."""
        times, at, confirmed_at = np.full(len(subjects), inf), self._timeline.at.data, self._confirmed_at.data
        for position, subject in enumerate(subjects):
            if rows := self._timeline.rows.get(subject):
                later = confirmed_at[bisect_right(at, since, rows.start, rows.stop) : rows.stop]
                times[position] = next(filter(isfinite, later), inf)
        return times

    def _held_by(self, run: Run) -> set[str]:
        if run.id not in self._held:
            timeline = self._timeline
            codes = timeline.subject[timeline.in_runs([run.id])].tolist() if run.id in self._history.runs else ()
            # A source without a freshness check, and whatever has no state, left the project before the window.
            self._held[run.id] = {timeline.subjects[code] for code in codes} | {
                subject
                for subject in run.subjects
                if subject in self._states and (kind_of(subject) != "source" or subject in self._history.tests)
            }
        return self._held[run.id]

    @cached_property
    def _steps(self) -> dict[tuple[str, str, str], list[Run]]:
        every_run = (*self._history.earlier_runs, *self._history.runs.values())
        return _by_step([run for run in every_run if not run.row_limit and not run.unconfirmed])

    @cached_property
    def _confirmed_at(self) -> Floats:
        doubtful = [run.id for run in self._history.runs.values() if run.unconfirmed or run.row_limit]
        return np.where(self._timeline.in_runs(doubtful), -inf, self._timeline.at)


def _by_step(runs: list[Run]) -> dict[tuple[str, str, str], list[Run]]:
    steps = defaultdict(list)
    for run in runs:
        steps[run.step].append(run)
    return steps
