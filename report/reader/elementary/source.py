"""One read of an Elementary schema.

A cloud warehouse takes about a second over any query, so those that need no other's answer are sent together:

1. the schema's columns, on connecting;
2. the results, the invocations and the metadata;
3. the details, row limits and last passes, what stopped commands ran, and a second look at the metadata;
4. the nights before the window, if an open incident began there;
5. the SQL of the latest builds, and around the start of open incidents.

The samples and series are asked for in the third step, and waited for only in the last.
"""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Self

import pandas as pd

from report.model.history import Detail, Gap, Run, kind_of
from report.model.options import Options
from report.reader.elementary import gaps, results
from report.reader.elementary.catalog import build_catalog, read_metadata, test_from_result
from report.reader.elementary.details import Details, add_samples_and_series, read_sql, request_details
from report.reader.elementary.metadata import Metadata, recheck
from report.reader.elementary.row_limits import read_wrapped_sql, row_limits
from report.reader.elementary.runs import as_runs, may_lack_newest, read_invocations, read_subjects
from report.reader.elementary.schema import (
    FRESHNESS,
    INVOCATIONS,
    RESULT_ROWS,
    RUN_RESULTS,
    TEST_RESULTS,
    Record,
    Schema,
    Table,
    open_schema,
)
from report.reader.records import Catalog, ExecutionKey, Source
from report.warehouse import Warehouse

_HISTORY_TABLES = (TEST_RESULTS, RESULT_ROWS, RUN_RESULTS, FRESHNESS, INVOCATIONS)


class ElementarySource(Source):
    """Use it in a `with` block, which sends the first queries, and ends the threads that run them side by side."""

    def __init__(self, warehouse: Warehouse, options: Options) -> None:
        self.warehouse_kind = warehouse.kind
        self._schema = open_schema(warehouse)
        self._start, self._end = options.window_start.timestamp(), options.as_of.timestamp()
        self._pool = ThreadPoolExecutor(max_workers=5)
        self._metadata: Metadata = {}
        self._invocations: list[Record] = []
        self._has_earlier_runs = True
        self._details = Details()
        self._catalog: Catalog | None = None
        self._lock = Lock()

    def __enter__(self) -> Self:
        self._read_window = self._start_reading_results(self._schema, (self._start, self._end))
        self._first_invocations = self._pool.submit(read_invocations, self._schema[INVOCATIONS])
        self._first_metadata = self._pool.submit(read_metadata, self._schema)
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def results(self) -> pd.DataFrame:
        self._metadata, self._invocations = self._first_metadata.result(), self._first_invocations.result()
        frame, self._details.result_tags = self._read_window()
        # The futures would keep their rows in memory.
        del self._read_window, self._first_metadata
        if may_lack_newest(self._invocations, frame):
            # Elementary writes the invocation last, so reading it after the results leaves the fewest without one.
            self._invocations = read_invocations(self._schema[INVOCATIONS])
        return frame

    def _start_reading_results(
        self, schema: Schema, *periods: tuple[float, float]
    ) -> Callable[[], tuple[pd.DataFrame, dict[str, set[str]]]]:
        from_dbt = self._pool.submit(results.read_run_results, schema[RUN_RESULTS], *periods)
        tests = self._pool.submit(results.read_test_results, schema[TEST_RESULTS], *periods)
        freshness = self._pool.submit(results.read_freshness, schema[FRESHNESS], *periods)
        return lambda: results.as_results(from_dbt.result(), tests.result(), freshness.result())

    def runs(self, with_results: Collection[str]) -> list[Run]:
        # This follows the results, so that it notices any metadata that dbt stored before them.
        self._recheck = self._pool.submit(recheck, self._schema, self._metadata, _HISTORY_TABLES)
        runs = as_runs(self._invocations, with_results, self._start)
        self._has_earlier_runs = not all(run.started_at >= self._start for run in runs)
        return runs

    def details(self, executions: pd.DataFrame) -> dict[ExecutionKey, Detail]:
        add_to = request_details(self._schema, executions, self._pool)
        # Decoding the metadata fills the wait for the details. Any earlier, it would hold up their queries.
        self._first_catalog()
        add_to(self._details)
        return dict(self._details.by_execution)

    def _first_catalog(self) -> Catalog:
        with self._lock:
            self._catalog = self._catalog or build_catalog(self._metadata)
            return self._catalog

    def row_limits(self, executions: pd.DataFrame) -> dict[str, str]:
        return row_limits(read_wrapped_sql(self._schema, executions), executions, self._first_catalog().nodes)

    def subjects_of(self, runs: Collection[Run]) -> dict[str, set[str]]:
        return read_subjects(self._schema, runs)

    def last_passes(self, subjects: Collection[str], targets: Collection[str]) -> dict[str, float]:
        return results.read_last_passes(self._schema, subjects, targets, self._start, self._has_earlier_runs)

    def catalog(self) -> Catalog:
        catalog, metadata = self._first_catalog(), self._metadata
        self._metadata = {}
        was_uploading, with_rows = self._recheck.result()
        if was_uploading:
            # dbt deletes a row to insert it anew, so each row is taken from whichever of two reads has it.
            for name in metadata:
                self._schema[name].unreadable.clear()
            metadata = {name: metadata[name] + rows for name, rows in read_metadata(self._schema).items()}
            catalog = build_catalog(metadata)
        with_rows |= {name for name, rows in metadata.items() if rows}
        catalog.tags_known &= bool(metadata["dbt_tests"]) and not was_uploading
        for test_id, row in self._details.result_rows.items():
            if test_id not in catalog.tests and kind_of(test_id) == "test":
                catalog.tests[test_id] = test_from_result(test_id, row)
        catalog.result_tags = self._details.result_tags
        return catalog

    def sql_of(self, executions: pd.DataFrame) -> dict[ExecutionKey, str]:
        return read_sql(self._schema[RUN_RESULTS], executions)

    def finish_details(self) -> None:
        add_samples_and_series(self._schema, self._details)

    def earlier(self, periods: Collection[tuple[float, float]]) -> tuple[pd.DataFrame, list[Run]]:
        # Some of these rows have been read before, and their unreadable values must not count twice.
        uncounted = {name: Table(table.warehouse, name) for name, table in self._schema.items()}
        frame, _ = self._start_reading_results(uncounted, *periods)()
        return frame, as_runs(self._invocations, set(frame["run"].unique()), self._start)

    def gaps(self, catalog: Catalog, executions: pd.DataFrame, *, has_runs: bool) -> list[Gap]:
        with_rows = self._recheck.result().with_rows
        return gaps.find_gaps(self._schema, catalog, executions, with_rows, has_runs=has_runs)

    def notices(self) -> list[str]:
        cut_charts = self._details.with_cut_charts
        return [
            *gaps.unreadable_notices(self._schema),
            *([gaps.cut_chart_notice(cut_charts)] if cut_charts else []),
            *([gaps.UPLOAD_NOTICE] if self._recheck.result().was_uploading else []),
        ]
