"""Joins the diagnoses of single incidents into causes, each with the evidence that may be shown."""

from collections import defaultdict
from math import inf
from typing import NamedTuple

from msgspec import Struct

from report.aggregator.edits import shown_change
from report.aggregator.incidents import incident_id
from report.aggregator.stories.diagnoser import Diagnoser
from report.aggregator.stories.diagnosis import Diagnosis
from report.aggregator.stories.evidence import Edit, Evidence
from report.model.copying import replace
from report.model.findings import UNOWNED
from report.model.lineage import ALL, UNLISTED, ColumnId
from report.model.onsets import SAME_NIGHT, Onset, with_siblings
from report.model.stories import Cause, Change

# Of the kinds that share a key, the first names the story.
_PRECEDENCE = ("code", "test", "stale", "volume", "schema", "data")


class Member(NamedTuple):
    onset: Onset
    diagnosis: Diagnosis


class Explanation(Struct, frozen=True):
    cause: Cause
    # The failure that is nearest to the cause. A stopped job has none.
    root: Onset | None


def explain(evidence: Evidence, wanted: set[tuple[str, float]]) -> dict[tuple[str, float], Explanation]:
    """Explain the wanted incidents and those of the same nights, each known by its subject and its first onset."""
    by_incident = defaultdict(list)
    for onset in evidence.results.onsets:
        by_incident[onset.subject, onset.opened_at].append(onset)
    chosen = with_siblings(evidence.results.onsets, (onset for key in wanted for onset in by_incident.get(key, ())))
    diagnoser = Diagnoser(evidence)
    keys = dict.fromkeys((onset.subject, onset.opened_at) for onset in chosen)
    members = _with_shared_origins([Member(*diagnoser.of_incident(by_incident[key])) for key in keys])
    found = {}
    for job, incident in evidence.stopped_jobs:
        cause = Cause(id=incident.id, kind="job", nodes=(job.id,), at=incident.opened_at, summary=incident.summary)
        cause.owners, cause.names = job.owners, {job.id: job.title}
        found[job.id, incident.opened_at] = Explanation(cause, None)
    for group in _groups(members):
        stopped = group[0].diagnosis.job
        explanation = found[stopped.subject, stopped.opened_at] if stopped else _explanation(group, evidence)
        found |= {(each.onset.subject, each.onset.opened_at): explanation for each in group}
    return found


def _with_shared_origins(members: list[Member]) -> list[Member]:
    """Unexplained failures of one night that share a source column are one fault, which lies in what they share."""
    roots = {each.diagnosis.key: each.diagnosis for each in members if each.diagnosis.origins}
    clusters: list[tuple[Diagnosis, frozenset[ColumnId]]] = []
    cluster_of = {}
    clusters_with: dict[ColumnId, list[int]] = defaultdict(list)
    for root in sorted(roots.values(), key=lambda each: (len(each.origins), each.root)):
        for position in sorted({position for origin in root.origins for position in clusters_with[origin]}):
            first, origins = clusters[position]
            is_alike = (root.kind == "schema") == (first.kind == "schema")
            if is_alike and abs(root.root.at - first.root.at) < SAME_NIGHT and (shared := origins & root.origins):
                clusters[position], cluster_of[root.key] = (first, shared), position
                break
        else:
            cluster_of[root.key] = len(clusters)
            for origin in root.origins:
                clusters_with[origin].append(len(clusters))
            clusters.append((root, root.origins))
    joined = [_at_source(first, origins) for first, origins in clusters]
    return [
        Member(onset, replace(joined[cluster_of[each.key]], upstream=each.upstream) if each.origins else each)
        for onset, each in members
    ]


def _at_source(diagnosis: Diagnosis, origins: frozenset[ColumnId]) -> Diagnosis:
    tables = {key for key, _ in origins}
    if len(tables) > 1:
        return diagnosis
    return replace(diagnosis, nodes=tuple(tables), columns=tuple(sorted({name for _, name in origins} - {ALL})))


def _groups(members: list[Member]) -> list[list[Member]]:
    """A source can be stale twice, so incidents with one key are one story only while they overlap."""
    groups: list[list[Member]] = []
    latest: dict[object, tuple[list[Member], float]] = {}
    for member in sorted(members, key=lambda each: each.onset):
        key = member.diagnosis.key
        group, open_until = latest.get(key, ([], -inf))
        if not group or (member.onset.at > open_until and key[0] != "change"):
            group = []
            groups.append(group)
        group.append(member)
        latest[key] = group, max(open_until, member.onset.closed_at)
    return groups


def _explanation(group: list[Member], evidence: Evidence) -> Explanation:
    # A source's own freshness says more of its age than a test further down.
    lead = min(
        (each.diagnosis for each in group),
        key=lambda each: ((*_PRECEDENCE, each.kind).index(each.kind), each.root.subject not in each.nodes, each.root),
    )
    alike = [each.diagnosis for each in group if each.diagnosis.kind == lead.kind]
    first, results = group[0].onset, evidence.results
    passed_at = results.interval_of(first).start if first.earlier_row >= 0 else None
    edits = {(edit.subject, edit.revision.at): edit for each in group for edit in each.diagnosis.edits}
    columns = tuple(sorted({name for each in alike for name in each.columns} - {ALL, UNLISTED}))
    changes = [_change(edit, columns, evidence) for edit in edits.values()]
    changes.sort(key=lambda change: (change.subject not in evidence.nodes, change.at, change.subject))
    before, after = lead.runs or (None, evidence.run_of(lead.root.row))
    before = min((edit.revision.earlier_run for edit in edits.values()), key=lambda run: run.started_at, default=before)
    has_commit = before is not None and after.git_sha not in ("", before.git_sha)
    changed = {edit.subject for each in group for edit in each.diagnosis.upstream.edits}
    cause = Cause(
        id=incident_id(after.git_sha, 0)
        if has_commit and edits
        else incident_id(f"story {first.subject}", passed_at or 0),
        kind=lead.kind,
        nodes=tuple(dict.fromkeys(key for each in (lead, *alike) for key in each.nodes)),
        columns=tuple(name for name in columns if not changes or any(name in each.columns for each in changes)),
        run=after.id,
        at=min([lead.root.at, *(change.at for change in changes)]),
        passed_at=passed_at,
        commit=after.git_sha if has_commit else "",
        earlier_commit=before.git_sha if before and has_commit else "",
        changes=changes,
        signal=lead.signal,
        first_table=lead.first_table,
        unchanged=tuple(sorted({key for each in group for key in each.diagnosis.upstream.compared} - changed)),
        changed_elsewhere=tuple(sorted(changed)),
        not_stored=tuple(sorted({key for each in group for key in each.diagnosis.upstream.not_stored})),
    )
    _add_names_and_owners(cause, evidence)
    return Explanation(cause, lead.root)


def _change(edit: Edit, relevant: tuple[str, ...], evidence: Evidence) -> Change:
    project = evidence.project
    state = project.tests.get(edit.subject) or project.tables[edit.subject]
    return shown_change(edit.revision, edit.change, relevant, state)


def _add_names_and_owners(cause: Cause, evidence: Evidence) -> None:
    tests, tables = evidence.project.tests, evidence.project.tables
    edited = [change.subject for change in cause.changes]
    named = (*cause.nodes, *edited, cause.first_table, *cause.unchanged, *cause.changed_elsewhere, *cause.not_stored)
    cause.names = {key: (tables.get(key) or tests[key]).title for key in named if key}
    owners = (owner for key in (*cause.nodes, *edited) for owner in (tables.get(key) or tests[key]).owners)
    cause.owners = tuple(owner for owner in dict.fromkeys(owners) if owner != UNOWNED)
