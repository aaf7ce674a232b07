"""The artifacts in a `target` folder, or in a folder of copies of it."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from report.model.artifacts import Archive, DbtManifest, Invocation, NodeResult, Stamp, WarehouseColumns
from report.model.copying import replace
from report.model.errors import UsageError
from report.model.wording import series
from report.reader.artifacts.files import (
    CATALOG,
    MANIFEST,
    RUN_RESULTS,
    SOURCES,
    ArtifactError,
    FileMetadata,
    read_metadata,
)
from report.reader.artifacts.invocations import Outcome, read_outcome
from report.reader.artifacts.manifest import read_columns, read_manifest

_KINDS = {"manifest.json": MANIFEST, "run_results.json": RUN_RESULTS, "sources.json": SOURCES, "catalog.json": CATALOG}
# These hold thousands of files, and no run of this project.
_SKIPPED_FOLDERS = ("dbt_packages", "node_modules", "site-packages")
_SKIPPED_IN_TARGET = ("compiled", "run", "generic_tests")
_NO_CATALOG = "A catalog is left out, so columns may be missing."


class _Artifact(NamedTuple):
    path: Path
    metadata: FileMetadata


def _stop(error: ArtifactError) -> None:
    raise error


class ArtifactFolders(Archive):
    """Results are decoded at once. Of a manifest or catalog, only the first lines are read until it is asked for."""

    def __init__(self, paths: Sequence[Path], on_fault: Callable[[ArtifactError], None] = _stop) -> None:
        found: dict[str, dict[str, _Artifact]] = {kind: {} for kind in _KINDS.values()}
        self._notices: list[str] = []
        for path in (file for given in paths for file in artifact_files(given)):
            kind = _KINDS[path.name]
            try:
                metadata = read_metadata(path, kind)
            except ArtifactError as error:
                # Any other file may hold a failure or a mark of personal data, so a report without it could mislead.
                if kind == CATALOG:
                    self._notices.append(f"{_NO_CATALOG} {error}")
                else:
                    on_fault(error)
                continue
            # A file that was left over in later copies counts once. dbt may write a manifest twice, the fuller last.
            rival = found[kind].get(metadata.id)
            if not rival or rival.metadata.at < metadata.at:
                found[kind][metadata.id] = _Artifact(path, metadata)
        self._manifests, self._catalogs = found[MANIFEST], found[CATALOG]
        if len(names := {each.metadata.project_name or "" for each in self._manifests.values()} - {""}) > 1:
            raise UsageError(
                f"The artifacts are of several dbt projects: {series(sorted(names), 5)}. Give the folder of one, or "
                "list each under `connections` in dqreport.yml."
            )
        self._folder_of = {key: artifact.path.parent for key, artifact in found[RUN_RESULTS].items()}
        self._outcomes: dict[str, Outcome] = {}
        texts: dict[str, str] = {}
        for kind in (RUN_RESULTS, SOURCES):
            for key, artifact in found[kind].items():
                try:
                    outcome = read_outcome(*artifact, is_freshness=kind == SOURCES)
                except ArtifactError as error:
                    on_fault(error)
                    continue
                outcome.sql.update({subject: texts.setdefault(sql, sql) for subject, sql in outcome.sql.items()})
                if (first := self._outcomes.get(key)) and first.has_run:
                    first.results.extend(outcome.results)
                else:
                    self._outcomes[key] = outcome
        self._last_read: tuple[str, DbtManifest] | None = None

    def invocations(self) -> list[Invocation]:
        ran = (outcome.invocation for outcome in self._outcomes.values() if outcome.has_run)
        return sorted(ran, key=lambda invocation: (invocation.started_at, invocation.id))

    def results(self, invocation_ids: Collection[str]) -> dict[str, list[NodeResult]]:
        return {key: self._outcomes[key].results for key in invocation_ids}

    def sql(self, executions: Collection[tuple[str, str]]) -> dict[tuple[str, str], str]:
        texts = {}
        for subject, key in sorted(executions, key=lambda execution: execution[1]):
            own = self._outcomes[key].sql
            # Before dbt 1.7 and in 2.0, only the manifest of the same invocation has it.
            if not own and key in self._manifests and self._outcomes[key].invocation.command != "freshness":
                own.update(self._read_manifest(key).sql)
            if subject in own:
                texts[subject, key] = own[subject]
        return texts

    def manifests(self) -> list[Stamp]:
        return self._stamps(self._manifests)

    def manifest(self, stamp: Stamp) -> DbtManifest:
        """A manifest has only the SQL that its own command compiled. Earlier results, or those beside it, have more."""
        manifest = self._read_manifest(stamp.invocation_id)
        sql: dict[str, str] = {}
        folder = self._manifests[stamp.invocation_id].path.parent
        for invocation, _, _, own in sorted(self._outcomes.values(), key=lambda each: each.invocation.started_at):
            is_earlier = invocation.started_at <= stamp.generated_at and invocation.target == stamp.target
            if is_earlier or self._folder_of.get(invocation.id) == folder:
                sql |= own
        known = {key: text for key, text in sql.items() if key in manifest.definitions}
        return replace(manifest, sql=known | manifest.sql)

    def catalogs(self) -> list[Stamp]:
        return self._stamps(self._catalogs)

    def columns(self, stamp: Stamp) -> WarehouseColumns:
        try:
            return read_columns(self._catalogs[stamp.invocation_id].path)
        except ArtifactError as error:
            self._notices.append(f"{_NO_CATALOG} {error}")
            return {}

    def compiled_only(self) -> list[Invocation]:
        return [outcome.invocation for outcome in self._outcomes.values() if not outcome.has_run]

    def notices(self) -> list[str]:
        return self._notices

    def _stamps(self, artifacts: dict[str, _Artifact]) -> list[Stamp]:
        targets = {key: outcome.invocation.target for key, outcome in self._outcomes.items()}
        # A file that names no target is of the only one that any file names.
        only = named.pop() if len(named := set(targets.values()) - {None}) == 1 else None
        targets = {key: target for key, target in targets.items() if target is not None}
        return sorted(Stamp(artifact.metadata.at, key, targets.get(key, only)) for key, artifact in artifacts.items())

    def _read_manifest(self, key: str) -> DbtManifest:
        if not self._last_read or self._last_read[0] != key:
            self._last_read = key, read_manifest(*self._manifests[key])
        return self._last_read[1]


def artifact_files(given: Path) -> Iterator[Path]:
    given = given.expanduser()
    if given.name in _KINDS and given.is_file():
        yield given
        return
    if not given.is_dir():
        state = "is not a folder" if given.exists() else "does not exist"
        raise UsageError(f"{given} {state}. Give dbt's target folder, or a folder of copies of it.")
    has_any = False
    for folder, subfolders, names in os.walk(given):
        own = sorted(_KINDS.keys() & names)
        skipped = (*_SKIPPED_FOLDERS, *(_SKIPPED_IN_TARGET if own else ()))
        subfolders[:] = sorted(name for name in subfolders if name not in skipped and not name.startswith("."))
        has_any |= bool(own)
        yield from (Path(folder, name) for name in own)
    if not has_any:
        raise UsageError(f"{given} holds none of {series(list(_KINDS))}. Run dbt first, or give its target folder.")
