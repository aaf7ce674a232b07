"""The cause of one onset, before it is joined with those of others."""

from msgspec import Struct, field

from report.aggregator.stories.evidence import Edit, Upstream
from report.model.copying import replace
from report.model.findings import Incident
from report.model.history import Run, is_build
from report.model.lineage import ALL, ColumnId
from report.model.onsets import Onset
from report.model.signals import Signal
from report.model.stories import CauseKind


class Diagnosis(Struct, frozen=True, kw_only=True):
    kind: CauseKind
    # Diagnoses with the same key are of one fault.
    key: tuple[object, ...]
    # The failure that is nearest to the fault.
    root: Onset
    nodes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    # The runs before and after a change.
    runs: tuple[Run, Run] | None = None
    edits: tuple[Edit, ...] = ()
    signal: Signal | None = None
    job: Incident | None = None
    first_table: str = ""
    # Where bad data may have entered. Failures of one night that have one of these in common are one story.
    origins: frozenset[ColumnId] = frozenset()
    upstream: Upstream = field(default_factory=Upstream)


def unshared(kind: CauseKind, onset: Onset) -> Diagnosis:
    return Diagnosis(kind=kind, key=("alone", onset), root=onset)


def by_change(kind: CauseKind, onset: Onset, runs: tuple[Run, Run], nodes: tuple[str, ...]) -> Diagnosis:
    """Without a commit to tell them apart, the changes of one run count as one."""
    before, after = runs
    key = after.git_sha if after.git_sha not in ("", before.git_sha) else after.id
    return Diagnosis(kind=kind, key=("change", key), root=onset, nodes=nodes, runs=runs)


def by_edits(onset: Onset, edits: list[Edit], names: tuple[str, ...] = ()) -> Diagnosis:
    """`names` are the columns that the failure depends on. With none, it may depend on any."""
    edits = sorted(edits, key=lambda edit: (edit.revision.at, edit.subject))
    models = [edit for edit in edits if is_build(edit.subject)]
    last = (models or edits)[-1].revision
    nodes = tuple(dict.fromkeys(edit.subject for edit in models or edits))
    changed = {name for edit in models for name in edit.change.columns}
    found = by_change("code" if models else "test", onset, (last.earlier_run, last.run), nodes)
    columns = changed.intersection(names) if names and ALL not in names else changed
    return replace(found, edits=tuple(edits), columns=tuple(sorted(columns)))
