"""Long tables, read chunk by chunk into compact columns. A value that repeats is decoded once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from operator import itemgetter
from sys import intern
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import pandas as pd
import sqlalchemy as sa
from msgspec import Struct
from pandas.api.types import union_categoricals

from report.reader import decode
from report.reader.elementary.schema import Chunks, Expression, Table, constant

Array = npt.NDArray[Any]

_SEPARATOR = "\x1f"
# The forms in which dbt and Elementary write a time, with 0 for any digit. The longest leaves room for one more byte.
_TIME_FORMS = np.array([b"0000-00-00T00:00:00.000000Z", b"0000-00-00 00:00:00"], "S28")
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")


class Field(Struct, frozen=True):
    """Labels become a categorical, with "" for NULL. Times and numbers become floats, with NaN."""

    shape: Literal["label", "time", "number"]
    decoder: Callable[[Any], str] = str
    # Whether most rows of a run have one of a few values. One look-up then serves all such fields of a row.
    # They can arrive joined, so only the last may hold free text. JSON is none, as it escapes the separator.
    is_common: bool = False


class _Distinct:
    """Numbers the distinct values that some fields have together. They are in a cell each, or all in one."""

    def __init__(self, names: list[str], places: list[int]) -> None:
        self._names, self._cells, self._key = names, len(places), itemgetter(*places)
        self._numbers: dict[Any, int] = defaultdict(count().__next__)
        self._codes = [np.empty(0, np.int32)]

    def add(self, rows: Sequence[Sequence[Any]]) -> None:
        self._codes.append(np.fromiter(map(self._numbers.__getitem__, map(self._key, rows)), np.int32, len(rows)))

    def result(self) -> tuple[dict[str, Array], Array]:
        """Return each field's values, and each row's place among them."""
        keys: Iterable[Any] = self._numbers
        if is_joined := self._cells < len(self._names):
            keys = [key.split(_SEPARATOR, len(self._names) - 1) for key in keys]
        columns = {}
        for place, name in enumerate(self._names):
            columns[name] = values = _objects(map(itemgetter(place), keys) if len(self._names) > 1 else keys)
            if is_joined:
                values[values == ""] = None
        return columns, np.concatenate(self._codes)


def read_frame(
    table: Table, fields: Mapping[str, Field], columns: Mapping[str, Expression], *conditions: sa.ColumnElement[bool]
) -> pd.DataFrame:
    """Return a frame with every field. Those that `columns` lacks are NULL throughout."""
    if not table.exists:
        return concatenate([], fields)
    present = {name: columns[name] for name in fields if name in columns and not isinstance(columns[name], sa.Null)}
    common = [name for name in present if fields[name].is_common]
    own = {name: place for place, name in enumerate(name for name in present if name not in common)}
    shared = [present[name] for name in common]
    if table.warehouse.concatenates_any_type and len(shared) > 1:
        # A driver spends its time on cells, and not on characters.
        shared = [sa.func.concat(*[part for cell in shared for part in (constant(_SEPARATOR), cell)][1:])]

    def decoded(name: str, values: Array, occurrences: Array | None = None) -> Any:
        return _decode(table, getattr(present[name], "name", name), values, fields[name], occurrences)

    def consume(chunks: Chunks) -> pd.DataFrame:
        distinct = [_Distinct(common, list(range(len(own), len(own) + len(shared))))]
        distinct += [_Distinct([name], [place]) for name, place in own.items() if fields[name].shape == "label"]
        pieces = {name: [np.empty(0)] for name in own if fields[name].shape != "label"}
        for rows in chunks:
            for each in distinct:
                each.add(rows)
            for name in pieces:
                pieces[name].append(decoded(name, _objects(map(itemgetter(own[name]), rows), len(rows))))
        found = {name: np.concatenate(pieces.pop(name)) for name in list(pieces)}
        for each in distinct:
            stored, codes = each.result()
            occurrences = np.bincount(codes)
            found |= {name: decoded(name, values, occurrences)[codes] for name, values in stored.items()}
        absent = {name: _nulls(len(codes), field) for name, field in fields.items() if name not in found}
        return pd.DataFrame(found | absent, copy=False)

    return table.warehouse.fetch(table.select([*map(present.__getitem__, own), *shared], *conditions), consume)


def concatenate(frames: Sequence[pd.DataFrame], fields: Mapping[str, Field]) -> pd.DataFrame:
    """Categories come out sorted, so that codes do not depend on the order of rows."""
    columns: dict[str, Any] = {}
    for name, field in fields.items():
        pieces = [_nulls(0, field), *(frame[name].array for frame in frames)]
        columns[name] = (
            union_categoricals(pieces, sort_categories=True) if field.shape == "label" else np.concatenate(pieces)
        )
    return pd.DataFrame(columns, copy=False)


def _objects(values: Iterable[Any], length: int = -1) -> Array:
    return np.fromiter(values, object, length)


def _decode(table: Table, column: str, values: Array, field: Field, occurrences: Array | None) -> Any:
    occurrences = np.ones(len(values), int) if occurrences is None else occurrences
    if field.shape == "number":
        try:
            numbers = values.astype(float)
        except (TypeError, ValueError):
            pairs = zip(values, occurrences.tolist(), strict=True)
            return np.array([table.decode(column, value, decode.number, np.nan, total) for value, total in pairs])
        return np.where(np.isinf(numbers), np.nan, numbers)
    if field.shape == "time":
        return _times(table, column, values, occurrences)
    # NULL has the code -1, which picks the item appended last.
    codes, distinct = pd.factorize(values)
    labels = (
        distinct if field.decoder is str else [table.decode(column, value, field.decoder, "") for value in distinct]
    )
    label_codes, categories = pd.factorize(np.array([*map(intern, labels), ""], dtype=object))
    return _categorical(label_codes[codes], categories)


def _times(table: Table, column: str, values: Array, occurrences: Array) -> Array:
    """Times of the usual forms are decoded in bulk. Any others are few, or repeat."""
    seconds = np.full(len(values), np.nan)
    with suppress(ValueError):
        texts = values.astype(_TIME_FORMS.dtype)
        is_usual = np.isin(np.frombuffer(texts.tobytes().translate(_DIGITS_AS_ZERO), texts.dtype), _TIME_FORMS)
        # numpy takes no zone, so the Z is cut off.
        seconds[is_usual] = texts[is_usual].astype("S26").astype("datetime64[us]").view(np.int64) / 1e6
    rest = np.flatnonzero(~((seconds >= decode.RUN_TIMES[0]) & (seconds < decode.RUN_TIMES[1])))
    codes, distinct = pd.factorize(values[rest])
    counts = np.bincount(codes + 1, occurrences[rest])[1:].astype(int).tolist()
    times = (
        table.decode(column, value, decode.run_time, np.nan, total)
        for value, total in zip(distinct, counts, strict=True)
    )
    seconds[rest] = np.array([*times, np.nan])[codes]
    return seconds


def _nulls(length: int, field: Field) -> Any:
    return _categorical(np.zeros(length, np.int8), [""]) if field.shape == "label" else np.full(length, np.nan)


def _categorical(codes: Array, categories: Any) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object), validate=False)
