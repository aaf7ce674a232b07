"""Which open incidents are acknowledged, whose acknowledgement has lapsed, and which entries have no use left."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, time, timedelta

from msgspec import Struct

from report.aggregator.matching import matching_items
from report.aggregator.selection import Project
from report.aggregator.timeline import Timeline
from report.model.acknowledgements import STATUSES, Acknowledgement, Lapse
from report.model.errors import UsageError
from report.model.findings import Incident, Job, TableState, TestState
from report.model.history import Status
from report.model.options import Options
from report.model.selectors import parse_selector
from report.model.stories import Story
from report.model.wording import series


class Acknowledger(Struct, frozen=True):
    project: Project
    # The id of the story of everything that fails in the whole project, by its subject.
    failing: Mapping[str, str]
    # These two hold only what is selected.
    states: Mapping[str, TestState | TableState | Job]
    timeline: Timeline
    options: Options

    def apply(self, stories: list[Story], changes_since: float) -> list[str]:
        """Mark the stories' incidents, and return the notices."""
        incidents = {incident.subject: incident for story in stories for incident in story.incidents}
        notices: list[str] = []
        # Of several entries that hold, the one that ends last gives the note.
        for entry in sorted(self.options.acknowledged, key=lambda each: each.until):
            matches = {target: self._subjects(target) for target in entry.targets}
            subjects = set[str]().union(*matches.values())
            lapses = {incidents[key]: self._lapse(entry, incidents[key]) for key in sorted(subjects & incidents.keys())}
            for incident, lapse in lapses.items():
                if not lapse:
                    incident.acknowledged, incident.lapse = entry, None
                elif not incident.acknowledged and (lapse.why != "date" or lapse.at):
                    incident.lapse = lapse
            notices += self._notices(entry, matches, subjects, lapses)
        for story in stories:
            for incident, problem in zip(story.incidents, story.problems, strict=True):
                incident.new = problem.new = incident.new or self._has_just_lapsed(incident, changes_since)
            story.new = any(each.new and not each.acknowledged for each in story.incidents)
        return notices

    def _subjects(self, target: str) -> set[str]:
        """An id names one item, while a table's name also selects its tests, as in dbt."""
        tests, tables = self.project.tests, self.project.tables
        if target in tests or target in tables or target in self.failing or target in self.states:
            return {target}
        found = {subject for subject, story in self.failing.items() if story == target.lower()}
        found |= {key for key, state in tests.items() if target == state.title}
        # The id of a test that is gone need not be a valid selector.
        with suppress(UsageError):
            if not found:
                found, builds = matching_items(parse_selector(target), tests, tables, self.project.graph)
                found |= builds - tests.keys()
        return found

    def _end(self, entry: Acknowledgement) -> float:
        midnight = datetime.combine(entry.until + timedelta(days=1), time(), self.options.timezone)
        return self.timeline.watch(midnight.timestamp())

    def _lapse(self, entry: Acknowledgement, incident: Incident) -> Lapse | None:
        if (end := self._end(entry)) <= self.timeline.as_of:
            return Lapse(entry, "date", end if incident.opened_at < end or incident.at_least else None)
        covered = entry.status or ("fail" if incident.kind == "test" else "error")
        if STATUSES.index(incident.status) > STATUSES.index(covered):
            return Lapse(entry, "status", incident.worsened_at)
        state = self.states[incident.subject]
        # The amount of a freshness check is an age, and that of a build is the rows that it wrote.
        if entry.up_to is None or not isinstance(state, TestState) or state.test.kind == "freshness":
            return None
        at, amount, status = self.timeline.at, self.timeline.amount, self.timeline.status
        rows = [
            row for row in state.rows if at[row] >= incident.opened_at and status[row] in (Status.WARN, Status.FAIL)
        ]
        if rows and amount[rows[-1]] > entry.up_to:
            within = [position for position, row in enumerate(rows) if not amount[row] > entry.up_to]
            return Lapse(entry, "rows", float(at[rows[within[-1] + 1]]) if within else None)
        # A test such as accepted_values counts values, and only its latest result says how many rows hold them.
        if rows and state.detail and (state.detail.failed_rows or 0) > entry.up_to:
            return Lapse(entry, "rows", None)
        return None

    def _has_just_lapsed(self, incident: Incident, changes_since: float) -> bool:
        if not (lapse := incident.lapse):
            return False
        if lapse.at is None:
            # Where only the latest result shows too many rows, nothing says that the lapse is older.
            return lapse.why == "rows" and (self.states[incident.subject].amount or 0) <= (lapse.entry.up_to or 0)
        # An entry ends at midnight, and the first report to show that may come after a run late in the day.
        times = self.timeline.at
        return bool(times[times >= lapse.at].min(initial=self.timeline.as_of) >= changes_since)

    def _notices(
        self,
        entry: Acknowledgement,
        matches: dict[str, set[str]],
        subjects: set[str],
        lapses: dict[Incident, Lapse | None],
    ) -> Iterator[str]:
        name = f"Entry {entry.number} of acknowledged ({series(entry.targets, 3)})"
        unmatched = [target for target, found in matches.items() if not found]
        # An audience is not told of entries that may be another team's.
        if unmatched and not self.options.within:
            which = f" has {series(unmatched, 3)}, which" if subjects else ""
            yield f"{name}{which} matches no test, build or open story. Correct it, or remove it if that has ended."
        if subjects.isdisjoint(self.states):
            return
        if self._end(entry) <= self.timeline.as_of:
            yield f"{name} ended on {entry.until}. Remove it, or give it a later day."
        elif not lapses and subjects.isdisjoint(self.failing):
            yield f"{name} is spent, as nothing that it names fails now. Remove it."
        for why, fault in (("status", "a worse status than it allows"), ("rows", "more failing rows than its up_to")):
            if titles := [self.states[each.subject].title for each, own in lapses.items() if own and own.why == why]:
                verb = "have" if titles[1:] else "has"
                yield f"{name} has lapsed, as {series(titles, 3)} {verb} {fault}. Change it or remove it."
