"""Runs checks on one warehouse, fetching no data that the privacy policy withholds."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sa
from msgspec import structs

from report.checks import conditions, custom, scans
from report.checks.bounds import NEVER
from report.checks.catalog import KnownTables
from report.checks.model import CUSTOM_TYPES, ROW_COUNT_TYPES, Check, Suite
from report.checks.results import errored
from report.model.copying import replace
from report.model.errors import QueryError, ReportError
from report.model.history import Node, Test
from report.model.personal_data import personal_columns
from report.model.privacy import Privacy, PrivacyPolicy
from report.model.withholding import why_not_stored
from report.model.wording import series
from report.store.checks import Result
from report.warehouse import Warehouse
from report.warehouse.tables import TableName, UserTable, find_table, is_same_table

# A T-SQL request takes 2,100 parameters, and a sample's query holds each value twice.
_MOST_VALUES_IN_SCAN = 1_000
_MOST_CHECKS_IN_SCAN = 200
_SAMPLE_FAILED = "Failing rows were counted, but could not be fetched. Run the check's SQL to see why."


@dataclass(frozen=True)
class Planned:
    """A check whose SQL, if it has any, has been through the guard."""

    check: Check
    sql: str
    # The table that the check is about comes first, and then any others that its SQL reads.
    tables: tuple[TableName, ...]
    # The tables that its SQL reads but that neither dbt's catalog nor the suite's allow_tables lists.
    unknown_tables: tuple[TableName, ...]
    # A mistake in the suite that keeps the check from running.
    fault: str = ""


class Runner:
    def __init__(
        self,
        warehouse: Warehouse,
        nodes: dict[str, Node],
        knows_tags: bool,
        pii_tags: Collection[str],
        disable_samples: bool | None,
    ) -> None:
        self._warehouse = warehouse
        self._pii_tags, self._disable_samples = pii_tags, disable_samples
        self._nodes, self._knows_tags = nodes, knows_tags
        self.known = KnownTables(nodes.values())
        self._tables: dict[TableName, UserTable] = {}
        self._has_table: dict[TableName, bool] = {}
        # The tables on which a check has met an error. A retry must see them as they are by then.
        self._suspect_tables: set[TableName] = set()
        # The columns that `unique` checks name, by table. They identify a row in a sample of a wide table.
        self._keys: dict[TableName, list[str]] = defaultdict(list)
        # A query may read the tables of the other projects, whose marks of personal data hold here too.
        self.other_projects: Sequence[Runner] = ()
        self._manifests: list[Runner] = []

    def add_manifests(self, manifests: Iterable[dict[str, Node]]) -> None:
        """Only their marks count. One may be out of date, so it never shows that a table is safe."""
        self._manifests += [Runner(self._warehouse, nodes, True, self._pii_tags, None) for nodes in manifests]

    def withhold_values(self) -> None:
        self._disable_samples = True

    def plan(self, suite: Suite, check: Check) -> Planned:
        if check.type == "unique":
            self._keys[check.table] += check.columns
        if check.type not in CUSTOM_TYPES:
            return Planned(check, "", (check.table,), ())
        from report.checks.guard import read_only_query

        try:
            sql, read = read_only_query(check.sql, self._warehouse)
        except ValueError as error:
            return _faulty(suite, check, str(error))
        if not check.table and not all(is_same_table(name, read[0]) for name in read):
            named = series([".".join(name) for name in read])
            return _faulty(suite, check, f"its SQL reads {named}. Name the one that it is about in table.")
        unlisted = (name for name in read if not any(is_same_table(name, each) for each in suite.allow_tables))
        unknown_tables = tuple(name for name in unlisted if self.known and not self._is_known_to_dbt(name))
        return Planned(check, sql, tuple(dict.fromkeys(filter(None, (check.table, *read)))), unknown_tables)

    def has_tables(self, plan: Planned) -> bool:
        for name in set(plan.tables) - self._has_table.keys():
            with suppress(ReportError):
                self._tables[name] = find_table(self._warehouse, name, plan.check.timeout)
            self._has_table[name] = name in self._tables
        return all(self._has_table[name] for name in plan.tables)

    def is_in_own_database(self, table: TableName) -> bool:
        return len(table) < 3 or self._warehouse.is_connected_to(table[0])

    def batches(self, plans: Sequence[Planned]) -> Iterator[list[Planned]]:
        """Group the checks so that those in one batch share a scan of their table."""
        while self._suspect_tables:
            self._tables.pop(self._suspect_tables.pop(), None)
        groups: dict[object, list[list[Planned]]] = defaultdict(lambda: [[]])
        for plan in plans:
            check = plan.check
            shares_scan = not plan.fault and check.type not in (*CUSTOM_TYPES, "unique", "column_type")
            batches = groups[(check.table, check.timeout) if shares_scan else check.name]
            values = sum(len(each.check.values) or 2 for each in (*batches[-1], plan))
            if batches[-1] and (values > _MOST_VALUES_IN_SCAN or len(batches[-1]) == _MOST_CHECKS_IN_SCAN):
                batches.append([])
            batches[-1].append(plan)
        return (batch for batches in groups.values() for batch in batches)

    def run(self, batch: Sequence[Planned]) -> list[Result]:
        started = time.monotonic()
        privacy = {plan.check.name: self._privacy(plan) for plan in batch}
        checks = [_restricted(plan.check, privacy[plan.check.name]) for plan in batch]
        try:
            found = {result.name: result for result in self._run(batch[0], checks)}
        except ReportError as error:
            found = {check.name: errored(check, error, batch[0].sql) for check in checks}
        if any(result.status == "error" for result in found.values()):
            self._suspect_tables.update(batch[0].tables)
        seconds = (time.monotonic() - started) / len(batch)
        results = []
        for plan in batch:
            result = found[plan.check.name]
            withheld = _why_no_sample(result, plan.check, privacy[result.name])
            results.append(replace(result, withheld=withheld, seconds=seconds))
        return results

    def validate(self, plan: Planned) -> list[str]:
        """Return the columns of the rows that a check would find, without reading any, or raise ReportError."""
        check, table = plan.check, self._look_up_tables(plan)
        try:
            if table is None:
                columns = self._warehouse.result_columns(plan.sql, check.timeout)
                if check.type == "sql_value":
                    custom.require_one_column(columns)
                return columns
            named = [conditions.stored_column(table, name) for name in check.columns]
            if check.type in (*ROW_COUNT_TYPES, "unique", "column_type"):
                return named
            query = conditions.failing_rows(table, conditions.failing_condition(check, table)).where(NEVER)
            # Selecting every column for every check would cost a wide table its width squared.
            self._warehouse.ask(query.with_only_columns(sa.null()), lambda *_: None, check.timeout)
            return list(table.types)
        except QueryError as error:
            raise ReportError(error.detail or str(error)) from None

    def _run(self, plan: Planned, checks: Sequence[Check]) -> list[Result]:
        check, table = checks[0], self._look_up_tables(plan)
        if table is None:
            run_sql = custom.check_rows if check.type == "sql" else custom.check_value
            return [run_sql(check, plan.sql, self._warehouse)]
        if check.type == "unique":
            return [scans.check_unique(check, table, self._warehouse)]
        if check.type == "column_type":
            return [scans.check_column_type(check, table, self._warehouse)]
        keys = [key for name, columns in self._keys.items() if is_same_table(name, table.name) for key in columns]
        return scans.scan(checks, table, keys, self._warehouse)

    def _look_up_tables(self, plan: Planned) -> UserTable | None:
        """Return the table of a built-in check, or None for custom SQL. Raise ReportError if a table is missing."""
        if plan.fault:
            raise ReportError(plan.fault)
        if plan.unknown_tables:
            named = series([".".join(name) for name in plan.unknown_tables])
            raise ReportError(f"Not in dbt's catalog: {named}. Check the spelling, or list each under allow_tables.")
        for name in plan.tables:
            if name not in self._tables:
                self._tables[name] = find_table(self._warehouse, name, plan.check.timeout)
        return None if plan.sql else self._tables[plan.check.table]

    def _is_known_to_dbt(self, name: TableName) -> bool:
        return any(runner.known.named(name) for runner in (self, *self.other_projects))

    def _privacy(self, plan: Planned) -> Privacy:
        """A table that another project or a manifest marks as private is private here too."""
        if any(runner._own_privacy(plan).is_private for runner in (*self.other_projects, *self._manifests)):
            return Privacy.PERSONAL_DATA
        return self._own_privacy(plan)

    def _own_privacy(self, plan: Planned) -> Privacy:
        name = plan.check.name
        reads = tuple(node.id for table in plan.tables for node in self.known.named(table))
        test = Test(id=name, kind="data", name=name, label=name, tags=plan.check.tags, reads=reads)
        return self._policy.of_test(test, tags_known=self._knows_tags and all(map(self.known.named, plan.tables)))

    @cached_property
    def _policy(self) -> PrivacyPolicy:
        # A ref may lead to another project's table. Of two nodes with one id, that with metadata wins.
        every_node = [node for runner in (*self.other_projects, self) for node in runner._nodes.values()]
        nodes = {node.id: node for node in sorted(every_node, key=lambda node: node.in_metadata)}
        return PrivacyPolicy(nodes, personal_columns(nodes, self._pii_tags), self._pii_tags, self._disable_samples)


def _restricted(check: Check, privacy: Privacy) -> Check:
    """Return the check as it must run so that its result holds no more data than is allowed."""
    sample_limit = 0 if privacy.hides_samples else check.sample_limit
    return structs.replace(check, sample_limit=sample_limit, may_quote_data=not privacy.hides_messages)


def _why_no_sample(result: Result, check: Check, privacy: Privacy) -> str:
    is_wanted = result.status != "pass" and result.failing_rows and check.sample_limit
    return (why_not_stored(privacy) or _SAMPLE_FAILED) if is_wanted and not result.sample else ""


def _faulty(suite: Suite, check: Check, fault: str) -> Planned:
    return Planned(check, "", (check.table,) if check.table else (), (), f"{suite.where(check)}: {fault}")
