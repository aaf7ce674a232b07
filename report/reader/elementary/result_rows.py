"""The rows stored with a test result: a sample of what failed, or the points of an anomaly series."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec
import sqlalchemy as sa

from report.model import limits
from report.model.history import Detail, Sample, Series
from report.reader import decode
from report.reader.dbt import status_of
from report.reader.elementary.schema import Chunks, Record, Table, constant


class _Point(msgspec.Struct, gc=False):
    # Without a timestamp column there is no bucket: the start is null, and the end is the start of the run.
    start_time: str | None = None
    end_time: str | None = None
    value: float | None = None
    min_value: float | None = None
    max_value: float | None = None
    # T-SQL has no booleans.
    is_anomalous: bool | int | None = None
    dimension: str | None = None
    dimension_value: Any = None


# A row's position, or 0 where Elementary stored none, and its JSON or the point that it holds.
_Row = tuple[int, str | _Point]
StoredRows = dict[str, list[_Row]]

_ANOMALY = "anomaly_detection"
# A point has some thirty keys and there are many, so only these few are decoded.
_POINT = msgspec.json.Decoder(_Point)


def read_stored_rows(table: Table, results: Table, wanted: sa.ColumnElement[bool], earliest: float) -> StoredRows:
    if not table.exists or "id" not in results or isinstance(wanted, sa.False_):
        return {}
    # Each row of a schema test stores all of its changes again, which the results already list.
    has_rows = results["test_type"].is_(None) | (results["test_type"] != constant("schema_change"))
    ids = sa.select(results["id"]).where(wanted, has_rows if "test_type" in results else sa.true())
    place, test_type = (table[name] if name in table else sa.literal_column("0") for name in ("row_index", "test_type"))
    columns = table["elementary_test_results_id"], table["result_row"], place, test_type

    def consume(chunks: Chunks) -> StoredRows:
        stored: StoredRows = defaultdict(list)
        for rows in chunks:
            for result_id, cell, position, stored_type in rows:
                text = cell if isinstance(cell, str) else json.dumps(cell)
                # A point takes a fifth of the memory of its text. Before Elementary 0.22, a row does not say it is one.
                stored[result_id].append((position or 0, _as_point(text) if stored_type == _ANOMALY else text))
            # Sorting after every chunk would be slow, so a result may first grow to twice the limit.
            _trim(map(stored.__getitem__, set(map(itemgetter(0), rows))), 2 * limits.STORED_ROWS_PER_RESULT)
        _trim(stored.values(), limits.STORED_ROWS_PER_RESULT)
        return stored

    conditions = table.around("detected_at", earliest), table["elementary_test_results_id"].in_(ids)
    return table.warehouse.fetch(table.select(columns, *conditions), consume)


def _trim(results: Iterable[list[_Row]], longest: int) -> None:
    for rows in results:
        if len(rows) > longest:
            # One too many is kept, to tell that some are lost.
            rows[:] = _in_order(rows)[: limits.STORED_ROWS_PER_RESULT + 1]


def _in_order(rows: list[_Row]) -> list[_Row]:
    """Equal rows without a position are not duplicates: five nulls are five rows."""
    ordered = sorted(rows, key=_rank)
    has_positions = ordered[0][0] != 0
    return [next(equal) for _, equal in groupby(ordered, _rank)] if has_positions else ordered


def _rank(row: _Row) -> tuple[int, str]:
    return row[0], str(row[1])


def add_stored_rows(detail: Detail, results: list[Record], stored: StoredRows, table: Table) -> bool:
    """Add the sample or the series to the detail. Return whether any chart lost points to a limit."""
    lost_points = False
    for result in results:
        rows: list[_Row]
        if inline := result["result_rows"]:
            source, column, rows = result.table, "result_rows", [(0, inline)]
        elif rows := stored.get(result["id"], []):
            source, column = table, "result_row"
        else:
            continue
        if (test_type := result["test_type"]) == _ANOMALY:
            by_dimension = _by_dimension_and_time(rows, source, column)
            detail.series += _series(result, by_dimension, detail.settings)
            longest = max(map(len, by_dimension.values()), default=0)
            lost_points |= len(rows) > limits.STORED_ROWS_PER_RESULT or longest > limits.POINTS_PER_SERIES
        elif test_type != "schema_change":
            texts = [text for _, text in _in_order(rows)[: limits.SAMPLE_ROWS + 1]]
            objects: list[dict[str, Any]] = [row for text in texts for row in source.decode(column, text, _rows, [])]
            detail.sample = _sample(objects) or detail.sample
    detail.series.sort(key=lambda each: (not any(each.anomalous), each.column, each.metric, each.dimension_value))
    detail.series_left_out = max(0, len(detail.series) - limits.SERIES_PER_TEST)
    del detail.series[limits.SERIES_PER_TEST :]
    return lost_points


def _rows(text: str, *, numbers_as_text: bool = True) -> list[dict[str, Any]]:
    """One object, a list of them, or such a list under the key "rows"."""
    value = decode.json_value(text, numbers_as_text=numbers_as_text)
    if isinstance(value, dict):
        wrapped = value.get("rows") if len(value) == 1 else None
        value = wrapped if isinstance(wrapped, list) and all(isinstance(row, dict) for row in wrapped) else [value]
    if value is not None and not (isinstance(value, list) and all(isinstance(row, dict) for row in value)):
        raise ValueError("not rows")
    return value or []


def _sample(objects: list[dict[str, Any]]) -> Sample | None:
    kept = objects[: limits.SAMPLE_ROWS]
    names = list(dict.fromkeys(name for row in kept for name in row))
    columns = names[: limits.SAMPLE_COLUMNS]
    rows = [[_cell(row.get(name)) for name in columns] for row in kept]
    trimmed = len(objects) > len(kept) or len(names) > len(columns)
    return Sample([limits.cut(name, limits.CELL_CHARACTERS) for name in columns], rows, trimmed) if columns else None


def _cell(value: object) -> str | None:
    if value is None:
        return None
    return limits.cut(str(value) if isinstance(value, str) else _as_stored(value), limits.CELL_CHARACTERS)


def _as_stored(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_stored(key)}: {_as_stored(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_stored, value)) + "]"
    return str(value) if isinstance(value, decode.Digits) else json.dumps(value, ensure_ascii=False)


def _as_point(text: str) -> str | _Point:
    """The text stays if it holds NaN, a number as text, several points, or a point without a readable time."""
    try:
        point = _POINT.decode(text)
        decode.instant(point.start_time or point.end_time)
    except (msgspec.DecodeError, RecursionError, ValueError):
        return text
    return point if point.end_time else text


def _points(text: str) -> list[_Point]:
    return [_loose_point(row) for row in _rows(text, numbers_as_text=False)]


def _loose_point(row: dict[str, Any]) -> _Point:
    end_time = str(row.get("end_time") or row.get("bucket_end"))
    start_time = str(row.get("start_time") or row.get("bucket_start") or "")
    decode.instant(start_time or end_time)
    return _Point(
        start_time,
        end_time,
        value=_finite(row.get("value")),
        min_value=_finite(row.get("min_value")),
        max_value=_finite(row.get("max_value")),
        is_anomalous=decode.flag(row.get("is_anomalous")),
        dimension=str(row.get("dimension") or ""),
        dimension_value=row.get("dimension_value"),
    )


def _finite(value: object) -> float | None:
    try:
        return decode.number(value)
    except ValueError:
        return None


def _by_dimension_and_time(rows: list[_Row], table: Table, column: str) -> dict[str, dict[float, _Point]]:
    """Of two points at one time the later row's counts. Sorting is slow, so it is left out unless there are such."""
    rows = [(position, _as_point(row) if isinstance(row, str) else row) for position, row in rows]
    groups = _grouped(row for _, row in rows if isinstance(row, _Point))
    if sum(map(len, groups.values())) == len(rows):
        return groups
    return _grouped(
        point
        for _, row in _in_order(rows)
        for point in ([row] if isinstance(row, _Point) else table.decode(column, row, _points, list[_Point]()))
    )


def _grouped(points: Iterable[_Point]) -> dict[str, dict[float, _Point]]:
    groups: dict[str, dict[float, _Point]] = defaultdict(dict)
    for point in points:
        value, time = point.dimension_value, decode.instant(point.start_time or point.end_time)
        groups[("NULL" if point.dimension else "") if value is None else str(value)][time] = point
    return groups


def _series(result: Record, groups: dict[str, dict[float, _Point]], settings: dict[str, Any]) -> list[Series]:
    # A result's settings are resolved from the test, its model and the project's vars. On the side that a test does
    # not watch, Elementary stores a measured value in place of a limit.
    direction = str(settings.get("anomaly_direction")).lower()
    series = []
    for dimension_value, by_time in groups.items():
        times = sorted(by_time)[-limits.POINTS_PER_SERIES :]
        ordered = [by_time[time] for time in times]
        series.append(
            Series(
                metric=decode.text(result["test_sub_type"]),
                column=decode.text(result["column_name"]),
                dimension=decode.text(ordered[0].dimension or ""),
                dimension_value=limits.cut(dimension_value, limits.CELL_CHARACTERS),
                status=status_of("test", result["status"].lower()),
                times=times,
                values=[point.value for point in ordered],
                lows=[None if direction == "spike" else point.min_value for point in ordered],
                highs=[None if direction == "drop" else point.max_value for point in ordered],
                anomalous=[bool(point.is_anomalous) for point in ordered],
            )
        )
    return series
