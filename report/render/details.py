"""What the page shows of one test or table. The browser opens these only on demand."""

import re
from collections.abc import Iterator
from typing import Any

from report.model import limits
from report.model.findings import Findings, TableState, TestState
from report.model.history import STATUS_NAMES, Detail, Series, Test
from report.model.withholding import safe_sql, without_names
from report.model.wording import count, duration
from report.render.acknowledgements import page_notes
from report.render.column_links import why_untraced
from report.render.payload import whole_seconds
from report.render.prose import Prose

_NO_DETAIL = Detail()
_TEMPORARY_TABLE = re.compile(r"__tmp_\d{14}", re.IGNORECASE)
# These settings repeat what the heading says, and these values mean that a setting is not used.
_HIDDEN_SETTINGS = ("model", "column_name")
_HIDDEN_VALUES: tuple[object, ...] = (None, "", "1 = 1", [], {})


def all_details(findings: Findings, *, without_values: bool) -> list[dict[str, Any]]:
    """Return the details of the tests, then the tables, then the exposures. The page finds them by position."""
    prose, trend = Prose(), findings.trend
    trends = zip(trend.table_passed.tolist(), trend.table_total.tolist(), strict=True)
    details = [
        *(_test(state, prose) for state in findings.tests.values()),
        *(_table(state, prose, *days) for state, days in zip(findings.tables.values(), trends, strict=True)),
        *({"description": prose.html(node.description)} for node in findings.exposures.values()),
    ]
    withheld = findings.withheld_names
    for detail in details if without_values else ():
        if detail.get("sql"):
            detail["sql"] = safe_sql(detail["sql"])
    # A name that is withheld from a table's list must not be readable in its SQL, or in the SQL that reads the table.
    for table, detail in zip(findings.tables.values(), details[len(findings.tests) :], strict=False):
        names = {name for key in (table.id, *table.node.parents) for name in withheld.get(key, ())}
        if names or table.quotes_personal_data:
            detail["sql"] = without_names(safe_sql(detail["sql"]), names)
    return details


def _test(state: TestState, prose: Prose) -> dict[str, Any]:
    test, detail = state.test, state.detail or _NO_DETAIL
    settings = test.settings | detail.settings
    shown: dict[str, Any] = {
        "name": test.name,
        "description": prose.html(test.description),
        "path": test.path,
        "severity": test.severity,
        "message": state.message,
        "lastVerdictAt": whole_seconds(state.last_verdict_at),
        "detailAt": whole_seconds(state.detail_at),
        "amount": state.amount,
        "failedRows": detail.failed_rows,
        "sql": detail.sql if _can_be_run(test, detail.sql) else "",
        "withheld": state.withheld,
        **page_notes([state.incident] if state.incident else []),
    }
    if test.kind == "freshness":
        warn_after = detail.warn_after or settings.get("warn_after")
        error_after = detail.error_after or settings.get("error_after")
        shown["freshness"] = {"loadedAt": detail.loaded_at, "warnAfter": warn_after, "errorAfter": error_after}
        settings |= {
            "warn_after": duration(warn_after) if warn_after else warn_after,
            "error_after": duration(error_after) if error_after else error_after,
        }
    shown["settings"] = list(_settings(settings))
    if rest := shown["settings"][limits.SETTINGS_PER_TEST :]:
        shown["settings"][limits.SETTINGS_PER_TEST :] = [("…", f"[cut: {len(rest):,} more]")]
    if detail.sample:
        shown["sample"] = detail.sample
    if detail.parts:
        shown["parts"] = [
            {"name": part.name, "column": part.column, "status": STATUS_NAMES[part.status], "message": part.message}
            for part in detail.parts
        ]
    if detail.series:
        shown["series"] = [_series(series) for series in detail.series]
        shown["seriesLeftOut"] = detail.series_left_out
    return shown


def _can_be_run(test: Test, sql: str) -> bool:
    """Elementary's monitors read tables that it drops at the end of the run, or store SQL with a part missing."""
    is_monitor = test.kind in ("anomaly", "schema") or test.type == "exposure_schema_validity"
    return bool(test.suite) or not (is_monitor or _TEMPORARY_TABLE.search(sql))


def _table(state: TableState, prose: Prose, passed: list[int], total: list[int]) -> dict[str, Any]:
    return {
        "description": prose.html(state.node.description),
        "alias": state.node.alias,
        "declared": {
            position: {"type": column.declared.type, "description": prose.html(column.declared.description)}
            for position, column in enumerate(state.columns)
            if column.declared
        },
        "whyUntraced": why_untraced(state),
        "message": state.message,
        "sql": (state.detail or _NO_DETAIL).sql,
        "passed": passed,
        "total": total,
        **page_notes([state.incident] if state.incident and state.incident.is_build else []),
    }


def _series(series: Series) -> dict[str, Any]:
    return {
        "title": series.title,
        "metric": series.metric,
        "times": list(map(int, series.times)),
        "values": series.values,
        "lows": _rounded(series.lows),
        "highs": _rounded(series.highs),
        "flagged": [index for index, anomalous in enumerate(series.anomalous) if anomalous],
    }


def _rounded(values: list[float | None]) -> list[float | None]:
    """Round the edges of an expected range, whose last digits mean nothing and compress badly."""
    return [None if value is None else round(value, 2 if abs(value) >= 1 else 6) for value in values]


def _settings(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if value is None or key in _HIDDEN_SETTINGS or value in _HIDDEN_VALUES:
            continue
        if isinstance(value, dict) and "period" not in value:
            yield from _settings(value, limits.cut(f"{prefix}{key}."))
        else:
            yield limits.cut(prefix + key), limits.cut(_setting(value))


def _setting(value: object) -> str:
    match value:
        case str():
            return value
        case bool():
            return "yes" if value else "no"
        case {"period": str(period), "count": int(amount)} if abs(amount) < 1e9:
            return count(amount, period)
        case dict():
            return ", ".join(f"{key}: {_setting(each)}" for key, each in value.items())
        case list():
            return ", ".join(map(_setting, value))
    return "null" if value is None else str(value)
