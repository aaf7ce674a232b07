"""Stories: the open incidents that share a cause, and the evidence for that cause."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec import Struct

if TYPE_CHECKING:
    from report.model.findings import Incident, Problem, Reach
    from report.model.signals import Signal

CauseKind = Literal["code", "test", "build", "schema", "stale", "volume", "data", "job", "unknown"]


class DiffLine(NamedTuple):
    # "-" for a line that went, "+" for one that came, " " for one beside them and "…" between two places.
    sign: str
    text: str


class Change(Struct, kw_only=True):
    """A change in the meaning of one model's or test's SQL."""

    subject: str
    # When it first ran in its new form.
    at: float
    # The columns that it changed or removed. Those that the failures depend on come first.
    columns: tuple[str, ...] = ()
    changes_rows: bool = False
    # The place that matters most comes first. It is empty if only withheld text changed, or no SQL is stored.
    diff: list[DiffLine] = []


class Cause(Struct, kw_only=True, eq=False):
    # The id of its story, which is the same in every report while the story is open.
    id: str
    kind: CauseKind
    # The tables, tests or job at which the fault lies, and the columns of these that are involved.
    nodes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    # The run in which it first showed and when, and when the failing item last passed, if it ever did.
    run: str = ""
    at: float
    passed_at: float | None = None
    # The commit that brought a change, and the one that ran before it.
    commit: str = ""
    earlier_commit: str = ""
    # For `code` and `test`. A new test has none, and nor has the model of a failing unit test, which was not built.
    changes: list[Change] = []
    # The error of a `build` or `schema`, the age of a `stale` source, what a `job` missed or an anomaly test found.
    summary: str = ""
    # For `volume`, unless an anomaly test is the evidence.
    signal: Signal | None = None
    # For `data`, `volume` and `schema`: the first table at which it shows.
    first_table: str = ""
    # For `data` and `unknown`: the tables upstream whose SQL is as before, those whose SQL changed in ways that the
    # failure does not depend on, and those whose SQL is not stored for both runs.
    unchanged: tuple[str, ...] = ()
    changed_elsewhere: tuple[str, ...] = ()
    not_stored: tuple[str, ...] = ()
    # The owners of its nodes, and the name of each item above, which may lie outside the selection.
    owners: tuple[str, ...] = ()
    names: dict[str, str] = {}


class Story(Struct, kw_only=True, eq=False):
    cause: Cause
    # One for each open incident, with the skips behind it. Those nearest to the cause come first.
    problems: list[Problem]
    # Its incidents that have closed while the others stay open.
    closed: list[Incident] = []
    # The worst status of its open incidents, and when the first of them took its status.
    status: str
    since: float
    # True if any of its incidents is new and not acknowledged.
    new: bool
    # Those of its cause, and then those of its failures.
    owners: tuple[str, ...]
    # What any of its incidents reaches, and the tables in which its failures lie.
    reach: Reach
    tables: tuple[str, ...]

    @property
    def id(self) -> str:
        return self.cause.id

    @property
    def is_known(self) -> bool:
        return all(incident.acknowledged for incident in self.incidents)

    @property
    def incidents(self) -> list[Incident]:
        return [problem.incident for problem in self.problems if problem.incident]
