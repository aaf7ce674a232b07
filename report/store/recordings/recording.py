"""Adds what an archive holds to the store, one invocation in each transaction."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeGuard

from report.model.artifacts import Archive, Invocation, NodeResult, Stamp
from report.model.copying import replace
from report.model.errors import ReportError
from report.model.history import Status, package_of
from report.store.database import Store
from report.store.locks import locked
from report.store.recordings.entries import (
    Index,
    StoredCatalog,
    StoredEntry,
    StoredManifest,
    StoredRun,
    read_entries,
    write_entry,
)
from report.store.recordings.texts import NewTexts, read_text

WAIT_SECONDS = 600


@contextmanager
def recording_lock(store: Store) -> Iterator[None]:
    """Texts are shared, so nothing may delete one while another job counts on its being there."""
    with locked(store, "record", WAIT_SECONDS) as token:
        if not token:
            raise ReportError(
                f"Another dqreport record has been writing to {store.description} for {WAIT_SECONDS // 60} minutes. "
                "Copy dbt's target folder, and record the copy later."
            )
        yield


@dataclass
class Recorder:
    """Use it within `recording_lock`."""

    store: Store
    status_of: Callable[[str, str], Status]
    # Every entry that the archives held, and the ids of those that were new or gained something.
    seen: dict[str, StoredEntry] = field(default_factory=dict)
    changed: set[str] = field(default_factory=set)
    # A file that cannot be read does not keep the others out, as dbt is about to overwrite them.
    faults: list[ReportError] = field(default_factory=list)

    def add(self, archive: Archive, project: str = "", git_sha: str = "") -> None:
        """`project` replaces dbt's name. `git_sha` is that of the latest invocation, as others may be left over."""
        runs = {each.id: each for each in archive.invocations()}
        compiled = {each.id: each for each in archive.compiled_only()}
        manifests, catalogs = (
            {each.invocation_id: each for each in stamps} for stamps in (archive.manifests(), archive.catalogs())
        )
        # Those with a manifest go first, as it names the project of the others too.
        ids = list(dict.fromkeys([*manifests, *runs, *catalogs, *compiled]))
        stored, projects = read_entries(self.store, ids), {}
        latest = max(runs.values(), key=lambda each: each.completed_at, default=None)
        for each in ids:
            old, new = stored.get(each, StoredEntry(id=each)), NewTexts()
            entry, subjects = replace(old), []
            if _is_new(stamp := manifests.get(each), old.manifest):
                with self._going_on():
                    entry.manifest = _stored_manifest(archive, stamp, new)
            if _is_new(stamp := catalogs.get(each), old.catalog) and (columns := archive.columns(stamp)):
                entry.catalog = StoredCatalog(generated_at=stamp.generated_at, columns=new.add_each(columns))
                subjects = list(columns)
            if each in runs:
                subjects = self._add_run(entry, archive, runs[each], git_sha if runs[each] is latest else "", new)
            if entry.is_empty:
                continue
            entry.compiled_only = compiled.get(each, old.compiled_only)
            if command := entry.run.invocation if entry.run else entry.compiled_only:
                entry.target = command.target
            if entry.manifest:
                # A name that was given earlier stays, and one that was inferred gives way.
                entry.project = project or (old.manifest and old.project) or entry.manifest.project
                projects[entry.manifest.project] = entry.project
            else:
                entry.project = project or old.project or _project_of(subjects, projects)
            if entry != old:
                write_entry(self.store, entry, new)
                self.changed.add(each)
            self.seen[each] = entry

    def _add_run(
        self, entry: StoredEntry, archive: Archive, invocation: Invocation, git_sha: str, new: NewTexts
    ) -> list[str]:
        given = archive.results([invocation.id])[invocation.id]
        results, sql, index = {each.subject: each for each in given}, {}, {}
        with self._going_on():
            sql = archive.sql([(subject, invocation.id) for subject in results])
        if old := entry.run:
            # run_results.json and sources.json can be of one invocation, and only the first has its arguments.
            results = {each.subject: each for each in read_text(self.store, old.results, list[NodeResult])} | results
            index = read_text(self.store, old.sql, Index) if old.sql else {}
            if old.invocation.command != "freshness" or invocation.command == "freshness":
                invocation = old.invocation
        index |= {subject: new.add(text) for (subject, _), text in sql.items()}
        statuses = {subject: self.status_of(subject, results[subject].word) for subject in sorted(results)}
        entry.run = StoredRun(
            invocation=replace(invocation, git_sha=invocation.git_sha or git_sha),
            results=new.add(list(results.values())),
            sql=new.add(dict(sorted(index.items()))) if index else "",
            passed=new.add([subject for subject, status in statuses.items() if status == Status.PASS]),
            failed=new.add([subject for subject, status in statuses.items() if status >= Status.WARN]),
        )
        return list(results)

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        try:
            yield
        except ReportError as error:
            self.faults.append(error)


def _is_new(stamp: Stamp | None, stored: StoredManifest | StoredCatalog | None) -> TypeGuard[Stamp]:
    """dbt may write a file twice in one invocation, the fuller last."""
    return bool(stamp and (not stored or stored.generated_at < stamp.generated_at))


def _stored_manifest(archive: Archive, stamp: Stamp, new: NewTexts) -> StoredManifest:
    manifest = archive.manifest(stamp)
    return StoredManifest(
        generated_at=stamp.generated_at,
        project=manifest.project,
        adapter=manifest.adapter,
        definitions=new.add_each(manifest.definitions),
        sql=new.add_each(manifest.sql),
    )


def _project_of(subjects: list[str], projects: dict[str, str]) -> str:
    """Without its own manifest, an invocation is of a project whose manifest lies beside it, or of its main package."""
    packages = Counter(map(package_of, subjects))
    name = max(sorted(projects or packages), key=lambda each: (each != "elementary", packages[each]), default="")
    return projects.get(name, name)
