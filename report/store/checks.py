"""The definitions, runs and results of checks on one warehouse."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from sys import intern
from typing import Any

import msgspec
import sqlalchemy as sa

from report.model.copying import replace
from report.model.history import Sample
from report.store.database import Store
from report.store.locks import live_tokens
from report.store.retries import retried
from report.store.tables import check_results as results
from report.store.tables import check_runs as runs
from report.store.tables import checks, key, statements

QUEUED, RUNNING, FINISHED, ABORTED = "queued", "running", "finished", "aborted"
# The state of a run that only records that its suite could not be read.
BROKEN = "broken"
# A list of this length is within every database's limit on parameters.
_MOST_IN_LIST = 500


class Origin(msgspec.Struct, frozen=True):
    """Where a suite's file or folder is, so that one team's is not taken for another's of the same name."""

    machine: str
    path: str
    # A digest of its git repository's address, if it has one, and its path from that repository's root.
    repository: str = ""
    in_repository: str = ""


class CheckDefinition(msgspec.Struct, frozen=True, kw_only=True):
    """What a report needs to know of a check, even without its file. It is stored as JSON."""

    suite: str
    name: str
    type: str
    path: str
    description: str = ""
    column: str = ""
    # The table that the check is about comes first.
    tables: tuple[tuple[str, ...], ...] = ()
    severity: str = "error"
    owners: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    settings: dict[str, Any] = {}
    retired: bool = False
    # The schedule of the check's suite.
    cron: str | None = None
    timezone: str = "UTC"
    paused: bool = False
    # A store of format 1 has no origins.
    origin: Origin | None = None
    # Elementary's schema in the project that it belongs to. Empty where it counts for any project of its database.
    project_schema: str = ""

    @property
    def id(self) -> str:
        return f"check.{self.suite}.{self.name}"


@dataclass(frozen=True, kw_only=True)
class Result:
    name: str
    # pass, warn, fail or error; or else queued, running or aborted.
    status: str
    message: str = ""
    failing_rows: int | None = None
    sample: Sample | None = None
    # Why there is no sample, in a sentence.
    withheld: str = ""
    sql: str = ""
    seconds: float | None = None
    attempts: int = 1


@dataclass(frozen=True, kw_only=True)
class SuiteRun:
    id: str
    suite: str
    # False when only some of its checks were chosen.
    is_whole: bool
    state: str
    started_at: float
    finished_at: float | None


@dataclass(frozen=True)
class CheckLog:
    store: Store
    # Results are kept by database, so that a run in development does not count for production. The tables have
    # a digest of this id in their column `place`.
    database_id: str

    def definitions(self) -> dict[str, CheckDefinition]:
        rows = _read(self.store, checks.select().where(checks.c.place == key(self.database_id)))
        return {each.id: each for each in (msgspec.json.decode(row.definition, type=CheckDefinition) for row in rows)}

    def live_definitions(self) -> list[CheckDefinition]:
        return [each for each in self.definitions().values() if not each.retired]

    def retire(self, definitions: Iterable[CheckDefinition]) -> None:
        self.define([msgspec.structs.replace(each, retired=True) for each in definitions])

    def define(self, definitions: Iterable[CheckDefinition]) -> None:
        self._define(list(definitions))

    @retried
    def _define(self, definitions: Sequence[CheckDefinition]) -> None:
        known = self.definitions()
        place = key(self.database_id)
        new: list[dict[str, str]] = []
        changed: list[dict[str, str]] = []
        for each in definitions:
            if each != known.get(each.id):
                row = {"keyed": key(self.database_id, each.id), "definition": msgspec.json.encode(each).decode()}
                (changed if each.id in known else new).append(row)
        if not new and not changed:
            return
        with self.store.writing() as connection:
            if new:
                connection.execute(checks.insert().values(id=sa.bindparam("keyed"), place=place), new)
            if changed:
                connection.execute(checks.update().where(checks.c.id == sa.bindparam("keyed")), changed)

    @retried
    def begin(self, token: str, suite: str, names: Sequence[str], at: float, *, is_whole: bool) -> None:
        """The run's id is the token of its suite's lock, so that it reads as aborted once the lock is dead."""
        unfinished = self._is_of_suite(suite) & (runs.c.state == RUNNING)
        with self.store.writing() as connection:
            if connection.scalar(sa.select(runs.c.id).where(runs.c.id == token)):
                # An earlier attempt was committed, though its answer was lost.
                return
            _close(connection, unfinished, ABORTED, None)
            run = {"id": token, "place": key(self.database_id), "suite": suite, "is_whole": is_whole, "started_at": at}
            connection.execute(runs.insert().values(state=RUNNING, **run))
            connection.execute(results.insert(), [{"run_id": token, "name": name, "status": QUEUED} for name in names])

    def mark_running(self, run_id: str, names: Iterable[str]) -> None:
        # A check that is being retried keeps its error until it has a new result.
        self._update(run_id, [{"named": name, "status": RUNNING} for name in names], results.c.status == QUEUED)

    @retried
    def record(self, run_id: str, suite: str, finished: Sequence[Result], at: float) -> None:
        owner = key(self.database_id, suite)
        texts = {key(owner, each.sql): each.sql for each in finished}
        with self.store.writing() as connection:
            kept = set(connection.scalars(sa.select(statements.c.id).where(statements.c.id.in_(list(texts)))))
            if new := [{"id": each, "owner": owner, "text": texts[each]} for each in texts.keys() - kept]:
                connection.execute(statements.insert(), new)
        rows = [
            {
                "named": each.name,
                "status": each.status,
                "finished_at": at,
                "seconds": each.seconds,
                "attempts": each.attempts,
                "failing_rows": each.failing_rows,
                "message": each.message,
                "statement_id": key(owner, each.sql),
                "sample": msgspec.json.encode(each.sample).decode() if each.sample else None,
                "withheld": each.withheld,
            }
            for each in finished
        ]
        self._update(run_id, rows)

    @retried
    def end(self, run_id: str, state: str, at: float) -> None:
        with self.store.writing() as connection:
            _close(connection, runs.c.id == run_id, state, at)

    @retried
    def forget_before(self, suite: str, moment: float) -> None:
        owner = key(self.database_id, suite)
        old = self._is_of_suite(suite) & (runs.c.started_at < moment)
        kept = results.join(runs, (runs.c.id == results.c.run_id) & self._is_of_suite(suite))
        in_use = sa.select(results.c.statement_id).select_from(kept).where(results.c.statement_id.is_not(None))
        with self.store.writing() as connection:
            connection.execute(results.delete().where(results.c.run_id.in_(sa.select(runs.c.id).where(old))))
            if connection.execute(runs.delete().where(old)).rowcount:
                unused = (statements.c.owner == owner) & statements.c.id.not_in(in_use.distinct())
                connection.execute(statements.delete().where(unused))

    def latest_run(self, suite: str, *, complete: bool = False, having: Sequence[str] = ()) -> SuiteRun | None:
        """Return the suite's latest run or, with `complete`, the latest that ran all its checks to the end.

        Two teams' suites may share a name, so `having` asks for a run with any of these checks.
        """
        wanted = self._is_of_suite(suite) & (runs.c.is_whole & (runs.c.state == FINISHED) if complete else sa.true())
        if having:
            wanted &= sa.exists().where(results.c.run_id == runs.c.id, results.c.name.in_(having[:_MOST_IN_LIST]))
        return next(iter(self._runs(wanted, runs.c.started_at.desc(), most=1)), None)

    def runs_between(self, start: float, end: float) -> list[SuiteRun]:
        return self._runs(self._between(start, end), runs.c.started_at, runs.c.id)

    def whole_runs_before(self, suite: str, moment: float, most: int) -> list[SuiteRun]:
        """Return the last runs of the whole suite before that moment, oldest first."""
        wanted = self._is_of_suite(suite) & runs.c.is_whole & (runs.c.started_at < moment)
        return self._runs(wanted, runs.c.started_at.desc(), most=most)[::-1]

    @retried
    def history(self, start: float, end: float) -> list[tuple[Any, ...]]:
        """Return the narrow columns of all results of the runs in that period."""
        columns = (results.c[name] for name in ("run_id", "name", "status", "finished_at", "seconds", "failing_rows"))
        query = sa.select(*columns, sa.case((results.c.status != "pass", results.c.message)).label("message"))
        with self.store.reading() as connection:
            found = connection.execute(query.join(runs, runs.c.id == results.c.run_id).where(self._between(start, end)))
            # pandas is slow to take a Row, and each of these texts recurs thousands of times in a long history.
            return [(intern(run), intern(name), intern(status), *rest) for run, name, status, *rest in found]

    def last_passes(self, before: float) -> dict[str, float]:
        """Return when each check last passed in a run before that time, by its id."""
        query = sa.select(runs.c.suite, results.c.name, sa.func.max(results.c.finished_at)).select_from(results)
        query = query.join(runs, runs.c.id == results.c.run_id).group_by(runs.c.suite, results.c.name)
        found = _read(self.store, query.where(self._between(0, before), results.c.status == "pass"))
        return {f"check.{suite}.{name}": at for suite, name, at in found}

    @retried
    def results_of(self, run_ids: Sequence[str]) -> dict[tuple[str, str], Result]:
        """Return the results of these runs, by run id and check name."""
        query = sa.select(results, statements.c.text).outerjoin(statements, statements.c.id == results.c.statement_id)
        with self.store.reading() as connection:
            return {
                (row.run_id, row.name): _result(row)
                for start in range(0, len(run_ids), _MOST_IN_LIST)
                for row in connection.execute(query.where(results.c.run_id.in_(run_ids[start : start + _MOST_IN_LIST])))
            }

    def has_other_databases(self) -> bool:
        return bool(_read(self.store, sa.select(checks.c.id).where(checks.c.place != key(self.database_id)).limit(1)))

    @retried
    def _runs(self, wanted: sa.ColumnElement[bool], *order: Any, most: int | None = None) -> list[SuiteRun]:
        query = sa.select(*(runs.c[each.name] for each in fields(SuiteRun))).where(wanted).order_by(*order).limit(most)
        with self.store.reading() as connection:
            # The locks are read before and after the runs, since a run may begin or end meanwhile.
            live = live_tokens(connection)
            found = [SuiteRun(**row) for row in connection.execute(query).mappings()]
            live |= live_tokens(connection)
        return [replace(run, state=ABORTED) if run.state == RUNNING and run.id not in live else run for run in found]

    @retried
    def _update(self, run_id: str, rows: Sequence[Mapping[str, Any]], *conditions: sa.ColumnElement[bool]) -> None:
        chosen = (results.c.run_id == run_id) & (results.c.name == sa.bindparam("named"))
        with self.store.writing() as connection:
            connection.execute(results.update().where(chosen, *conditions), rows)

    def _is_of_suite(self, suite: str) -> sa.ColumnElement[bool]:
        return (runs.c.place == key(self.database_id)) & (runs.c.suite == suite)

    def _between(self, start: float, end: float) -> sa.ColumnElement[bool]:
        return (runs.c.place == key(self.database_id)) & (runs.c.started_at >= start) & (runs.c.started_at < end)


def holds_checks(store: Store) -> bool:
    return bool(_read(store, sa.select(checks.c.id).limit(1)))


@retried
def _read(store: Store, query: "sa.Select[*tuple[Any, ...]]") -> Sequence[Any]:
    with store.reading() as connection:
        return connection.execute(query).all()


def _close(connection: sa.Connection, chosen: sa.ColumnElement[bool], state: str, at: float | None) -> None:
    pending = results.c.run_id.in_(sa.select(runs.c.id).where(chosen)) & results.c.status.in_((QUEUED, RUNNING))
    connection.execute(results.update().where(pending).values(status=ABORTED))
    connection.execute(runs.update().where(chosen).values(state=state, finished_at=at))


def _result(row: sa.Row[Any]) -> Result:
    return Result(
        name=row.name,
        status=row.status,
        message=row.message or "",
        failing_rows=row.failing_rows,
        sample=msgspec.json.decode(row.sample, type=Sample) if row.sample else None,
        withheld=row.withheld or "",
        sql=row.text or "",
        seconds=row.seconds,
        attempts=row.attempts or 0,
    )
