"""One read of a project's artifacts, from their folders or from the store."""

from collections.abc import Collection, Iterable
from itertools import product
from math import nan

import pandas as pd

from report.model import limits
from report.model.artifacts import Archive, DefinedColumn, Invocation, NodeResult, Stamp
from report.model.copying import replace
from report.model.history import TABLE_KINDS, Detail, Gap, Run, Status, is_build, kind_of, package_of
from report.model.lineage import bare_name
from report.model.options import Options
from report.model.wording import moment
from report.reader import decode
from report.reader.dbt import status_of
from report.reader.definitions import add_column, add_node, add_test
from report.reader.executions import keys_of
from report.reader.records import Catalog, ExecutionKey, ResultRecord, Source, results_frame

# The name of the profile's default target, where other runs name theirs.
DEFAULT_TARGET = "default"
_OF_ANOTHER_TARGET, _MAY_BE_OF_TARGET, _OF_TARGET = range(3)
_DEFINED_KINDS = (*TABLE_KINDS, "test")
_COMMANDS = {"freshness": "source freshness", "generate": "docs generate"}
_NEEDS_ELEMENTARY = "dbt's artifacts hold no sample rows or anomaly charts. Those need the Elementary package's tables."


class ArtifactsSource(Source):
    has_elementary = False

    def __init__(self, archive: Archive, options: Options) -> None:
        self._archive = archive
        self._options = options
        self._start, self._end = options.window_start.timestamp(), options.as_of.timestamp()
        self._invocations = {each.id: each for each in archive.invocations() if each.started_at <= self._end}
        self._known_targets = {each.target for each in self._invocations.values()} - {None}
        self._targets: Collection[str] = ()
        self._results: dict[str, list[NodeResult]] = {}
        self._runs: list[Run] = []
        self._has_manifest = False

    def results(self) -> pd.DataFrame:
        return self._frame(each.id for each in self._invocations.values() if each.completed_at >= self._start)

    def runs(self, with_results: Collection[str]) -> list[Run]:
        self._runs = [self._run(each) for each in self._invocations.values()]
        return self._runs

    def cover(self, targets: Collection[str]) -> None:
        self._targets = targets

    def details(self, executions: pd.DataFrame) -> dict[ExecutionKey, Detail]:
        details = {}
        sources = {key for key in keys_of(executions) if kind_of(key[0]) == "source"}
        for run, results in self._results_of({run for _, run in sources}).items():
            for each in (each for each in results if (each.subject, run) in sources):
                details[each.subject, run] = Detail(
                    loaded_at=each.loaded_at, warn_after=each.warn_after, error_after=each.error_after
                )
        return details

    def subjects_of(self, runs: Collection[Run]) -> dict[str, set[str]]:
        held = self._results_of(run.id for run in runs)
        return {run: {each.subject for each in results} for run, results in held.items()}

    def last_passes(self, subjects: Collection[str], targets: Collection[str]) -> dict[str, float]:
        passes: dict[str, float] = {}
        wanted, possible = set(subjects), self._archive.possible_passes(subjects)
        for invocation in sorted(self._invocations.values(), key=lambda each: -each.completed_at):
            if not wanted:
                break
            is_covered = self._target(invocation.target) in ("", *targets) and not invocation.row_limit
            if is_covered and invocation.started_at < self._start and (sought := wanted & possible[invocation.id]):
                for each in self._archive.results([invocation.id]).get(invocation.id, ()):
                    at = each.completed_at or invocation.completed_at
                    if (
                        each.subject in sought
                        and at < self._start
                        and status_of(each.subject, each.word) == Status.PASS
                    ):
                        passes[each.subject] = at
                        wanted.discard(each.subject)
        return passes

    def catalog(self) -> Catalog:
        catalog = Catalog(tags_known=False)
        if not (stamp := self._newest(self._archive.manifests())):
            return catalog
        manifest = self._archive.manifest(stamp)
        catalog.tags_known, self._has_manifest, self.warehouse_kind = True, True, manifest.adapter
        catalog.is_of_targets = self._fit(stamp) == _OF_TARGET
        listed = self._newest(self._archive.catalogs())
        if listed and self._fit(listed) == _OF_ANOTHER_TARGET != self._fit(stamp):
            listed = None
        in_warehouse = self._archive.columns(listed) if listed else {}
        # A table may have gained a column since an older catalog was made.
        if listed and (listed.generated_at >= stamp.generated_at or listed.invocation_id == stamp.invocation_id):
            catalog.with_all_columns = set(in_warehouse)
        packages = set(map(package_of, manifest.definitions))
        catalog.changed_at = dict.fromkeys(product(_DEFINED_KINDS, packages), stamp.generated_at)
        for run in self._runs:
            run.project = manifest.project
        for key, definition in manifest.definitions.items():
            if kind_of(key) in ("test", "unit_test"):
                add_test(catalog, definition)
                continue
            add_node(catalog, definition, stamp.generated_at)
            for column in _columns(definition.columns, in_warehouse.get(key, []), key in catalog.with_all_columns):
                add_column(catalog, key, column)
            if key in manifest.sql:
                catalog.sql[key] = _tidy(manifest.sql[key])
        return catalog

    def sql_of(self, executions: pd.DataFrame) -> dict[ExecutionKey, str]:
        return {key: _tidy(sql) for key, sql in self._archive.sql(keys_of(executions)).items()}

    def earlier(self, periods: Collection[tuple[float, float]]) -> tuple[pd.DataFrame, list[Run]]:
        during = [
            each
            for each in self._invocations.values()
            if any(each.started_at <= end and each.completed_at >= start for start, end in periods)
        ]
        return self._frame(each.id for each in during), [self._run(each) for each in during]

    def gaps(self, catalog: Catalog, executions: pd.DataFrame, *, has_runs: bool) -> list[Gap]:
        notice = (
            "There is no manifest.json from before the end of the window, so tests have no tables, and tables have no "
            "owners, tags or lineage. Keep it beside run_results.json."
        )
        return [] if self._has_manifest else [Gap("tests", "manifest.json", notice, "")]

    def why_no_tests(self) -> str:
        if any(each.completed_at < self._start for each in self._invocations.values()):
            return ""
        if later := [each for each in self._archive.invocations() if each.id not in self._invocations]:
            when = moment(min(each.started_at for each in later), self._options.timezone, year=True)
            return f"No test has a result yet, so there is no score. dbt's next run, of {when}, lies after the window."
        if not all(is_build(each.subject) for results in self._results.values() for each in results):
            return ""
        cause = self._only_compiled() or "dbt's artifacts hold no result of a test."
        return f"{cause} For a score, make the report right after `dbt build` or `dbt test`."

    def notices(self) -> list[str]:
        compiled = "" if self.why_no_tests() else self._only_compiled()
        return [*self._archive.notices(), *filter(None, [compiled]), _NEEDS_ELEMENTARY]

    def _only_compiled(self) -> str:
        """Return a sentence if the only run results are those of a command that runs nothing."""
        compiled = [each for each in self._archive.compiled_only() if each.started_at <= self._end]
        if not compiled or any(each.command != "freshness" for each in self._invocations.values()):
            return ""
        command = max(compiled, key=lambda each: each.started_at).command
        origin = f"`dbt {_COMMANDS.get(command, command)}`" if command else "a command"
        return f"run_results.json is from {origin}, which runs no model or test, so its successes are not counted."

    def _results_of(self, ids: Iterable[str]) -> dict[str, list[NodeResult]]:
        ids = list(ids)
        if unread := [key for key in ids if key not in self._results]:
            self._results |= self._archive.results(unread)
        return {key: self._results.get(key, []) for key in ids}

    def _frame(self, ids: Iterable[str]) -> pd.DataFrame:
        return results_frame(
            ResultRecord(
                each.subject,
                run,
                each.word,
                completed_at=_or_nan(each.completed_at),
                stored_at=self._invocations[run].completed_at,
                seconds=_or_nan(each.seconds),
                amount=_or_nan(each.amount),
                thread=each.thread,
                full_refresh=self._invocations[run].full_refresh,
                message=each.message,
                sql_length=_or_nan(each.sql_length),
            )
            for run, results in self._results_of(ids).items()
            for each in results
        )

    def _target(self, given: str | None) -> str:
        return DEFAULT_TARGET if given == "" and any(self._known_targets) else given or ""

    def _run(self, invocation: Invocation) -> Run:
        command = _COMMANDS.get(invocation.command, invocation.command)
        return Run(
            id=invocation.id,
            started_at=invocation.started_at,
            completed_at=invocation.completed_at,
            job=invocation.job or " ".join(filter(None, ["dbt", command, invocation.selection])),
            command="retry" if invocation.is_retry else invocation.command,
            selection=invocation.selection,
            target=self._target(invocation.target),
            url=invocation.url,
            git_sha=invocation.git_sha,
            dbt_version=invocation.dbt_version,
            full_refresh=invocation.full_refresh,
            row_limit=invocation.row_limit,
        )

    def _newest(self, stamps: list[Stamp]) -> Stamp | None:
        """Return the newest of those that best fit the covered targets, up to the end of the window."""
        past = (each for each in stamps if each.generated_at <= self._end)
        return max(past, key=lambda each: (self._fit(each), each.generated_at), default=None)

    def _fit(self, stamp: Stamp) -> int:
        if stamp.target is None:
            return _MAY_BE_OF_TARGET if len(self._known_targets) > 1 else _OF_TARGET
        wanted = [name.lower() for name in self._targets or self._options.dbt_targets]
        # Where nothing ran and no target was asked for, any will do.
        is_wanted = self._target(stamp.target).lower() in ("", *wanted) or not (self._known_targets or wanted)
        return _OF_TARGET if is_wanted else _OF_ANOTHER_TARGET


def _columns(defined: list[DefinedColumn], in_warehouse: list[tuple[str, str]], is_all: bool) -> list[DefinedColumn]:
    """Return the warehouse's columns with what the project says of them, and then those that only the project names."""
    rest = {bare_name(column.name).lower(): column for column in defined}
    if not in_warehouse:
        return defined
    found = [
        replace(own, type=kind or own.type) if (own := rest.pop(name.lower(), None)) else DefinedColumn(name, kind)
        for name, kind in in_warehouse
    ]
    # A mark of personal data is never dropped.
    return found + [column for column in rest.values() if not is_all or column.tags or column.meta]


def _tidy(sql: str) -> str:
    return decode.uncut_sql(sql)[: limits.TRACED_SQL_CHARACTERS + 1]


def _or_nan(number: float | None) -> float:
    return nan if number is None else number
