"""Long tables, read chunk by chunk into compact columns. Each distinct value is decoded once a chunk."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import pandas as pd
import sqlalchemy as sa
from pandas.api.types import union_categoricals

from report.reader import decode
from report.reader.elementary.schema import Chunks, Expression, Table


@dataclass(frozen=True)
class Field:
    """Labels become a categorical, with "" for NULL. Times and numbers become floats, with NaN."""

    shape: Literal["label", "time", "number"]
    decoder: Callable[[Any], str] = str


def read_chunks(
    table: Table, fields: Mapping[str, Field], columns: Mapping[str, Expression], *conditions: sa.ColumnElement[bool]
) -> list[pd.DataFrame]:
    """Frames with every field. Those that `columns` lacks are NULL throughout."""
    present = {name: column for name, column in columns.items() if not isinstance(column, sa.Null)}

    def to_frame(rows: Sequence[Sequence[Any]]) -> pd.DataFrame:
        cells = np.fromiter(chain.from_iterable(rows), object, len(rows) * len(present))
        stored = dict(zip(present, cells.reshape(len(rows), -1).T, strict=True))
        return pd.DataFrame(
            {
                name: _decode(table, getattr(present[name], "name", name), stored[name], field)
                if name in present
                else _nulls(len(rows), field)
                for name, field in fields.items()
            },
            copy=False,
        )

    def consume(chunks: Chunks) -> list[pd.DataFrame]:
        return [to_frame(rows) for rows in chunks]

    return table.warehouse.fetch(table.select(present.values(), *conditions), consume) if table.exists else []


def concatenate(frames: Sequence[pd.DataFrame], fields: Mapping[str, Field]) -> pd.DataFrame:
    """Categories come out sorted, so that codes do not depend on the order of rows."""
    columns: dict[str, Any] = {}
    for name, field in fields.items():
        pieces = [_nulls(0, field), *(frame[name].array for frame in frames)]
        columns[name] = (
            union_categoricals(pieces, sort_categories=True) if field.shape == "label" else np.concatenate(pieces)
        )
    return pd.DataFrame(columns, copy=False)


def _decode(table: Table, column: str, values: npt.NDArray[Any], field: Field) -> Any:
    if field.shape == "number":
        try:
            return np.nan_to_num(values.astype(float), nan=np.nan, posinf=np.nan, neginf=np.nan)
        except (TypeError, ValueError):
            return np.array([table.decode(column, value, decode.number, np.nan) for value in values])
    # NULL has the code -1, which picks the item appended last.
    codes, distinct = pd.factorize(values)
    if field.shape == "time":
        counts = np.bincount(codes + 1)[1:].tolist()
        times = (
            table.decode(column, value, decode.run_time, np.nan, occurrences)
            for value, occurrences in zip(distinct, counts, strict=True)
        )
        return np.array([*times, np.nan])[codes]
    labels = (
        distinct if field.decoder is str else [table.decode(column, value, field.decoder, "") for value in distinct]
    )
    label_codes, categories = pd.factorize(np.array([*labels, ""], dtype=object))
    return _categorical(label_codes[codes], categories)


def _nulls(length: int, field: Field) -> Any:
    return _categorical(np.zeros(length, np.int8), [""]) if field.shape == "label" else np.full(length, np.nan)


def _categorical(codes: npt.NDArray[Any], categories: Any) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object), validate=False)
