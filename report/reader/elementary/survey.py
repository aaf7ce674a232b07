"""A quick look at what Elementary's schema holds, for `doctor`."""

from datetime import UTC, datetime, timedelta
from typing import Literal

import sqlalchemy as sa
from msgspec import Struct

from report.model.wording import duration
from report.reader import decode
from report.reader.elementary.gaps import PURPOSES
from report.reader.elementary.runs import read_targets
from report.reader.elementary.schema import (
    FRESHNESS,
    INVOCATIONS,
    RESULT_ROWS,
    RUN_RESULTS,
    TEST_RESULTS,
    Table,
    open_schema,
    require_elementary,
)
from report.warehouse import Warehouse
from report.warehouse.functions import Count

STALE_AFTER = timedelta(hours=36)
# Metadata is stamped only when it changes, and sample rows only when a test fails, so neither can be stale.
_WRITTEN_EVERY_RUN = (TEST_RESULTS, RUN_RESULTS, FRESHNESS, INVOCATIONS)
_MAY_BE_UNUSED = ("dbt_sources", "dbt_seeds", "dbt_snapshots", "dbt_exposures", FRESHNESS, RESULT_ROWS)


class TableSurvey(Struct, frozen=True):
    name: str
    state: Literal["ok", "missing", "empty", "stale"]
    rows: int = 0
    latest: datetime | None = None
    hint: str = ""


class Survey(Struct, frozen=True):
    package_version: str | None
    targets: list[str]
    tables: list[TableSurvey]


def survey(warehouse: Warehouse, now: datetime) -> Survey:
    require_elementary(warehouse)
    schema = open_schema(warehouse)
    versions = [record["dbt_pkg_version"] for record in schema["metadata"].records(["dbt_pkg_version"])]
    tables = [_survey_table(schema[name], now) for name in PURPOSES]
    return Survey(max(versions, default=None), read_targets(schema[INVOCATIONS]), tables)


def _survey_table(table: Table, now: datetime) -> TableSurvey:
    setting = PURPOSES[table.name].setting
    if not table.exists:
        return TableSurvey(table.name, "missing", hint="Create it with `dbt run --select elementary`.")
    stamp = "detected_at" if "detected_at" in table else "generated_at"
    newest = sa.func.max(table[stamp]) if stamp in table else sa.null()
    ((rows, stored),) = table.warehouse.rows(table.select([Count(), newest]))
    if not rows:
        unused = "Fine if the project has none. Otherwise check" if table.name in _MAY_BE_UNUSED else "Check"
        return TableSurvey(table.name, "empty", hint=f"{unused} {setting}.")
    instant = table.decode(stamp, stored, decode.run_time, None)
    latest = None if instant is None else datetime.fromtimestamp(instant, UTC)
    if latest and table.name in _WRITTEN_EVERY_RUN and now - latest > STALE_AFTER:
        hint = f"Nothing new for {duration((now - latest).total_seconds())}. Check that dbt runs, and {setting}."
        return TableSurvey(table.name, "stale", rows, latest, hint)
    return TableSurvey(table.name, "ok", rows, latest)
