"""What to tell users about tables that are missing or empty, and values that cannot be read."""

from typing import NamedTuple

import pandas as pd

from report.model import limits
from report.model.history import Gap, Status, kind_of
from report.model.wording import count, series
from report.reader.elementary.catalog import NODE_TABLES
from report.reader.elementary.schema import (
    FRESHNESS,
    INVOCATIONS,
    RESULT_ROWS,
    RUN_RESULTS,
    TEST_RESULTS,
    Schema,
    is_present,
)
from report.reader.executions import of_kind
from report.reader.records import Catalog


class Purpose(NamedTuple):
    """What one of Elementary's tables is for."""

    # As in Gap.
    subject: str
    # What the report loses without it.
    loss: str
    # The settings that most often empty it, in words and as the YAML that fills it again.
    setting: str = "the dbt var disable_dbt_artifacts_autoupload"
    fix: str = "vars:\n  disable_dbt_artifacts_autoupload: false"


PURPOSES = {
    TEST_RESULTS: Purpose(
        "results",
        "tests have no samples, charts or settings",
        "the dbt var disable_tests_results",
        "vars:\n  disable_tests_results: false",
    ),
    RESULT_ROWS: Purpose(
        "samples",
        "there are no sample rows or anomaly charts",
        "the dbt vars test_sample_row_count and disable_tests_results, and the dbt flag "
        "require_explicit_package_overrides_for_builtin_materializations, which must be false",
        "flags:\n  require_explicit_package_overrides_for_builtin_materializations: false\n"
        "vars:\n  test_sample_row_count: 5",
    ),
    RUN_RESULTS: Purpose(
        "builds",
        "there are no builds, unit tests or durations",
        "the dbt var disable_run_results",
        "vars:\n  disable_run_results: false",
    ),
    FRESHNESS: Purpose(
        "freshness",
        "the age of sources is unknown",
        "the dbt var disable_freshness_results, and the dbt flag source_freshness_run_project_hooks, "
        "which must be true",
        "flags:\n  source_freshness_run_project_hooks: true\nvars:\n  disable_freshness_results: false",
    ),
    INVOCATIONS: Purpose(
        "runs",
        "runs cannot be told apart by job or target",
        "the dbt var disable_dbt_invocation_autoupload",
        "vars:\n  disable_dbt_invocation_autoupload: false",
    ),
    "dbt_models": Purpose("models", "models have no owners, tags or lineage"),
    "dbt_tests": Purpose("tests", "tests that never ran or were removed cannot be found"),
    "dbt_sources": Purpose("sources", "sources have no owners or tags"),
    "dbt_seeds": Purpose("seeds", "seeds have no owners or tags"),
    "dbt_snapshots": Purpose("snapshots", "snapshots have no owners, tags or lineage"),
    "dbt_exposures": Purpose("exposures", "no dashboard or other exposure is shown"),
    "dbt_columns": Purpose(
        "columns",
        "the tags of columns are unknown",
        "the dbt vars columns_upload_strategy and disable_dbt_columns_autoupload",
        "vars:\n  columns_upload_strategy: all",
    ),
}

UPLOAD_NOTICE = (
    "dbt had not finished writing its metadata, so personal data may be unmarked and sample rows are left out by "
    "default. Make the report again once a dbt run has ended."
)


def find_gaps(
    schema: Schema, catalog: Catalog, executions: pd.DataFrame, with_rows: set[str], *, has_runs: bool
) -> list[Gap]:
    """`with_rows` names the tables that are not empty."""
    if not is_present(schema):
        return []
    sound = _unneeded_tables(catalog, executions) | with_rows
    absent = [name for name in PURPOSES if not schema[name].exists or name not in sound]
    stale = [name for name in _silent_tables(executions, has_runs=has_runs) if name not in absent]
    return [_gap(schema, name, is_stale=name in stale) for name in (*absent, *stale)]


def _unneeded_tables(catalog: Catalog, executions: pd.DataFrame) -> set[str]:
    """Return the tables that may rightly be empty in this project."""
    # The categories also hold the exposures that had a run result.
    kinds = set(map(kind_of, (*catalog.nodes, *executions["subject"].cat.categories.tolist())))
    unneeded = {name for kind, name in NODE_TABLES.items() if kind not in kinds}
    if not any(test.kind == "freshness" for test in catalog.tests.values()):
        unneeded.add(FRESHNESS)
    # Only a test that found something has rows to store.
    found_rows = set(executions.loc[executions["status"].isin((Status.WARN, Status.FAIL)), "subject"].unique())
    tests = [catalog.tests[subject] for subject in found_rows if subject in catalog.tests]
    if not any(test.kind in ("data", "anomaly") and not test.samples_disabled for test in tests):
        unneeded.add(RESULT_ROWS)
    return unneeded


def _silent_tables(executions: pd.DataFrame, *, has_runs: bool) -> list[str]:
    """Return the tables that hold nothing of the window, though the others show that they should."""
    tests, sources = (executions["has_secondary"][of_kind(executions, kind)] for kind in ("test", "source"))
    written = {
        TEST_RESULTS: tests.empty or tests.any(),
        RUN_RESULTS: executions.empty or executions["has_primary"].any(),
        FRESHNESS: sources.empty or sources.any(),
        INVOCATIONS: executions.empty or has_runs,
    }
    return [name for name, is_written in written.items() if not is_written]


def _gap(schema: Schema, name: str, *, is_stale: bool) -> Gap:
    subject, loss, setting, fix = PURPOSES[name]
    if schema[name].exists:
        notice = f"{name} {'has nothing in this window' if is_stale else 'is empty'}, so {loss}. Check {setting}."
    else:
        state = "lacks columns that are needed" if schema[name].types else "is missing"
        notice = f"{name} {state}, so {loss}. Run `dbt run --select elementary`, and check {setting}."
    return Gap(subject, name, notice, fix)


def cut_chart_notice(results: int) -> str:
    return (
        f"The charts of {count(results, 'result')} are cut: at most {limits.STORED_ROWS_PER_RESULT:,} stored points "
        f"are read for one, and a chart shows its newest {limits.POINTS_PER_SERIES:,}."
    )


def unreadable_notices(schema: Schema) -> list[str]:
    places = [
        (f"{total:,} in {table.name}.{column}", total)
        for table in schema.values()
        for column, total in sorted(table.unreadable.items())
    ]
    if not places:
        return []
    values = count(sum(total for _, total in places), "stored value")
    return [f"{values} could not be read and had to be left out: {series([text for text, _ in places], 6)}."]
