"""What one read of the warehouse says about a test, build or job, even one that the selection hides."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from report.aggregator.alerts import drops, subjects
from report.model.alerts import AlertSubject, Drop, Notification
from report.model.copying import replace
from report.model.findings import Findings, Incident, Job, TableState, TestState
from report.model.history import History
from report.model.horizon import Horizon
from report.model.stories import Story
from report.model.wording import DAY


@dataclass(frozen=True)
class Observation:
    history: History
    findings: Findings
    # Gives the findings without the selection. They are made only if they are needed.
    find_unselected: Callable[[], Findings]
    started_at: float
    # Puts a story's cause into one line.
    headline: Callable[[Story], str]
    horizon: Horizon

    @property
    def read_at(self) -> float:
        """The clock caps it, so that an --as-of in the future does not make later runs look out of date."""
        return min(self.started_at, self.findings.as_of)

    @property
    def latest_event_at(self) -> float:
        ends = (each.closed_at for each in self.findings.incidents if each.closed_at and not each.removed)
        return max([self.findings.latest_result_at or self.read_at, *ends])

    @cached_property
    def whole_project(self) -> Findings:
        return self.find_unselected()

    def in_window(self, instant: float) -> bool:
        return self.findings.as_of < self.horizon.watch(instant + self.findings.days_back * DAY)

    def is_older_than(self, notification: Notification) -> bool:
        """True if a later run has sent it. This run has an earlier --as-of, or it waited for the lock."""
        if is_older := self.findings.as_of < notification.known_until or self.read_at < (notification.read_at or 0):
            # What this run leaves alone, the next must look at.
            self.horizon.watch(self.findings.as_of)
        return is_older

    @cached_property
    def drops(self) -> dict[str, Drop]:
        return drops.find_drops(self.findings)

    @cached_property
    def stories(self) -> dict[str, Story]:
        return {story.id: story for story in self.findings.stories}

    @cached_property
    def story_of_closed(self) -> dict[Incident, Story]:
        return {incident: story for story in self.findings.stories for incident in story.closed}

    def story_of(self, subject_id: str) -> Story | None:
        """Returns the story of the subject's open incident, if the selection shows it."""
        return drop.story if (drop := self.drops.get(subject_id)) else self._stories_by_subject.get(subject_id)

    def subject(self, subject_id: str) -> AlertSubject | None:
        if subject_id.startswith(drops.PREFIX):
            return self._row_count(subject_id)
        # A source's table may be selected without its freshness test, which has the same id.
        selected = self.findings.tests if subject_id.startswith("source.") else self.findings.states
        if subject_id in selected:
            findings, incidents = self.findings, self._selected_incidents
        else:
            findings, incidents = self.whole_project, self._all_incidents
        state = findings.states.get(subject_id)
        return _subject(state, findings, incidents[subject_id]) if state else None

    def _row_count(self, subject_id: str) -> AlertSubject | None:
        findings = self.findings if subject_id in self.drops else self.whole_project
        drop = self.drops.get(subject_id) or self._all_drops.get(subject_id)
        table = findings.tables.get(drop.incident.subject if drop else subject_id.removeprefix(drops.PREFIX))
        return replace(_subject(table, findings, []), category="volume", drop=drop) if table else None

    @cached_property
    def _all_drops(self) -> dict[str, Drop]:
        return drops.find_drops(self.whole_project)

    @cached_property
    def _stories_by_subject(self) -> dict[str, Story]:
        return {incident.subject: story for story in self.findings.stories for incident in story.incidents}

    @cached_property
    def _selected_incidents(self) -> dict[str, list[Incident]]:
        return _incidents_by_subject(self.findings)

    @cached_property
    def _all_incidents(self) -> dict[str, list[Incident]]:
        return _incidents_by_subject(self.whole_project)


def _subject(state: TestState | TableState | Job, findings: Findings, incidents: list[Incident]) -> AlertSubject:
    return AlertSubject(
        state=state,
        findings=findings,
        incidents=incidents,
        category=subjects.category(state),
        owners=subjects.owners(state, findings),
        subscribers=subjects.subscribers(state, findings),
    )


def _incidents_by_subject(findings: Findings) -> dict[str, list[Incident]]:
    incidents = defaultdict(list)
    for incident in reversed(findings.incidents):
        incidents[incident.subject].append(incident)
    return incidents
