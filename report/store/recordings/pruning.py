"""Deletes the recorded invocations that are past their retention, and the texts that nothing uses any more."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import sqlalchemy as sa

from report.model.copying import replace
from report.model.wording import DAY
from report.store.database import Store
from report.store.recordings.entries import Index, StoredEntry, StoredRun, read_entries, replace_entries
from report.store.recordings.tables import texts
from report.store.recordings.texts import batches, each_text, read_texts
from report.store.retries import retried

# A story compares the builds behind the last pass with those behind the first failure, which may be a night older.
_MARGIN = 1.5 * DAY


def prune_recordings(store: Store, projects: Collection[str], before: float) -> set[str]:
    """Return the ids of the invocations that were deleted. Call it within `recording_lock`."""
    entries = read_entries(store)
    kept = dict(entries)
    for project in projects:
        own = [entry for entry in entries.values() if entry.project == project]
        if not (old := [entry for entry in own if entry.at < before]):
            continue
        # The latest definitions of each target stay, however old they are.
        manifests = {each.target: each.manifest for each in own if each.manifest}.values()
        catalogs = {each.target: each.catalog for each in own if each.catalog}.values()
        defined = set().union(*read_texts(store, (each.definitions for each in manifests), Index).values())
        needed = _needed_by_incidents(store, [entry.run for entry in own if entry.run], defined)
        for entry in old:
            run, manifest, catalog = entry.run, entry.manifest, entry.catalog
            rest = replace(entry, run=None, compiled_only=None)
            rest.manifest = manifest if manifest in manifests else None
            rest.catalog = catalog if catalog in catalogs else None
            if run and entry.id in needed:
                sql = run.sql or (manifest.sql if manifest else "")
                rest.run = replace(run, sql=sql, kept_for=sorted(needed[entry.id]))
            kept[entry.id] = rest
    changed = [entry for entry in kept.values() if entry != entries[entry.id]]
    remaining = [entry for entry in changed if not entry.is_empty]
    if changed:
        _delete(store, [entry.id for entry in changed], remaining, set(_used_texts(store, kept.values())))
    return {entry.id for entry in changed} - {entry.id for entry in remaining}


def _needed_by_incidents(store: Store, runs: list[StoredRun], defined: set[str]) -> dict[str, set[str]]:
    """Return, for the runs from each open incident's last pass to its first failure, the incidents' subjects."""
    runs = sorted((run for run in runs if not run.invocation.row_limit), key=lambda run: -run.invocation.completed_at)
    failed = read_texts(store, (run.failed for run in runs), set[str])
    # What has left the project never runs again, so its failure would stay for ever.
    ever_failed = defined.intersection(set().union(*failed.values()))
    lists = each_text(store, (run.passed for run in runs) if ever_failed else (), list[str])
    passed = {digest: ever_failed.intersection(subjects) for digest, subjects in lists}
    needed: dict[str, set[str]] = defaultdict(set)
    for target in {run.invocation.target for run in runs} if ever_failed else ():
        own = [run for run in runs if run.invocation.target in (target, None)]
        decided: set[str] = set()
        failing_since: dict[str, float] = {}
        spans = defaultdict(set)
        for run in own:
            at = run.invocation.completed_at
            for subject in passed[run.passed] & failing_since.keys():
                spans[at - _MARGIN, failing_since.pop(subject)].add(subject)
            # Of any other subject, a run that is kept for an incident may no longer have the latest result.
            failing = failed[run.failed].intersection(run.kept_for or ever_failed) & ever_failed
            failing_since |= dict.fromkeys((failing - decided) | (failing & failing_since.keys()), at)
            decided |= passed[run.passed] | failing
        for (start, end), subjects in spans.items():
            for run in own:
                if start <= run.invocation.completed_at <= end:
                    needed[run.invocation.id] |= subjects
    return needed


def _used_texts(store: Store, entries: Collection[StoredEntry]) -> Iterator[str]:
    for run in (entry.run for entry in entries if entry.run):
        yield from (run.results, run.passed, run.failed)
    for digest, index in each_text(store, (each for entry in entries for each in entry.indexes()), Index):
        yield digest
        yield from index.values()


@retried
def _delete(store: Store, old_ids: list[str], remaining: list[StoredEntry], used: set[str]) -> None:
    with store.writing() as connection:
        replace_entries(connection, old_ids, remaining)
        for batch in batches(set(connection.scalars(sa.select(texts.c.id))) - used):
            connection.execute(texts.delete().where(texts.c.id.in_(batch)))
