"""A column compared with values as users type them. The column's type decides what a value means."""

import math
import re
import struct
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import sqlalchemy as sa

from report.checks.readers import NUMBER
from report.config import values
from report.model.errors import ReportError
from report.warehouse.traits import TypeTraits

Condition = sa.ColumnElement[bool]
Expression = sa.ColumnElement[Any]

NEVER = sa.literal_column("0") == sa.literal_column("1")
INTEGER_TYPE = re.compile(r"u?(tiny|small|big|huge)?int(eger|\d+)?|long|short|byte")
_DECIMAL_TYPE = re.compile(r"dec(imal)?\d*|num(eric|ber)|bignum(eric)?|varint|\w*money")
_FLOAT_TYPE = re.compile(r"float\d*|double|real")
_TEXT_TYPE = re.compile(r"n?(var|bp)?char(acter)?|n?text|citext|string")
_INFINITY = re.compile(r"([+-]?)\.?inf(?:inity)?", re.IGNORECASE)
_NAN = re.compile(r"\.?nan", re.IGNORECASE)
_BITS_OF_WIDE_INTEGER = {"ubigint": 64, "uint64": 64} | {
    f"{sign}{name}": bits for sign in ("", "u") for name, bits in (("hugeint", 128), ("int128", 128), ("int256", 256))
}


class _Text(sa.types.UserDefinedType[str]):
    """Text that is sent without a cast, so that it also compares with an enum or a uuid."""

    cache_ok = True

    def literal_processor(self, dialect: sa.Dialect) -> Callable[[str], str] | None:
        return sa.Unicode().dialect_impl(dialect).literal_processor(dialect)


class _Steps(NamedTuple):
    """The values that an exact type can hold: whole multiples of its last decimal place."""

    scale: int
    least: int
    most: int

    def in_steps(self, number: Decimal) -> Fraction:
        if number.is_infinite():
            return Fraction(self.most + 1 if number > 0 else self.least - 1)
        return Fraction(number) * Fraction(10) ** self.scale

    def number(self, steps: int) -> Decimal:
        return Decimal(f"{steps}e{-self.scale}")


def kind_of(stored_type: str) -> str:
    """Return the type's first word, or nothing for an array."""
    bare = re.sub(r"nullable\(|lowcardinality\(", "", stored_type)
    return "" if bare.endswith("]") else re.split(r"[ (]", bare)[0]


def quoted_column(name: str, cast_to: sa.types.TypeEngine[Any] | None = None) -> Expression:
    column: Expression = sa.column(sa.quoted_name(name, quote=True))
    return sa.cast(column, cast_to) if cast_to else column


@dataclass(frozen=True)
class TypedColumn:
    name: str
    stored_type: str
    traits: TypeTraits

    @property
    def kind(self) -> str:
        return kind_of(self.stored_type)

    @property
    def column(self) -> Expression:
        return quoted_column(self.name, self.traits.compared_as.get(self.kind))

    def outside(self, least: str | None, most: str | None) -> Condition:
        """Return the condition that a value is below `least`, above `most` or NaN."""
        bounds = [bound.strip() for bound in (least, most) if bound is not None]
        if _TEXT_TYPE.fullmatch(self.kind) and all(re.fullmatch(NUMBER, bound) for bound in bounds):
            raise ReportError(
                f"{self.name} holds text, in which 100 sorts before 50. Cast it in a check of the type sql."
            )
        too_low = [] if least is None else [self._beyond(least, is_least=True)]
        too_high = [] if most is None else [self._beyond(most, is_least=False)]
        return sa.or_(*too_low, *too_high, *self._is_nan())

    def among(self, listed: Sequence[str]) -> Condition:
        """Return the condition that a value is listed. A value that the column cannot hold matches no row."""
        nans = [each for each in listed if self._is_number and _NAN.fullmatch(each.strip())]
        storable = [value for each in listed if each not in nans and (value := self._storable_value(each)) is not None]
        # An enum refuses to be compared with a label that it lacks.
        column = sa.cast(self.column, sa.Text) if self.kind.startswith("enum") else self.column
        matches = [*([column.in_(storable)] if storable else []), *(self._is_nan() if nans else [])]
        # Unlike NEVER, this stays null for a null when it is negated.
        return sa.or_(*matches) if matches else column != column

    @property
    def _is_number(self) -> bool:
        return any(pattern.fullmatch(self.kind) for pattern in (INTEGER_TYPE, _DECIMAL_TYPE, _FLOAT_TYPE))

    @property
    def _holds_nan(self) -> bool:
        if _FLOAT_TYPE.fullmatch(self.kind):
            return self.traits.floats_hold_nan
        return self.kind in self.traits.decimals_with_nan

    @property
    def _steps(self) -> _Steps | None:
        if bits := _BITS_OF_WIDE_INTEGER.get(self.kind):
            least = 0 if self.kind.startswith("u") else -(2 ** (bits - 1))
            return _Steps(0, least, least + 2**bits - 1)
        if INTEGER_TYPE.fullmatch(self.kind):
            return _Steps(0, -(2**63), 2**63 - 1)
        if _DECIMAL_TYPE.fullmatch(self.kind) and (size := re.search(r"\((\d+)(?:, ?(\d+))?\)", self.stored_type)):
            most = 10 ** int(size[1]) - 1
            return _Steps(int(size[2] or 0), -most, most)
        return None

    def _is_nan(self) -> list[Condition]:
        if not self._holds_nan:
            return []
        if function := self.traits.is_nan_function:
            return [getattr(sa.func, function)(self.column)]
        return [self.column == sa.literal_column("'NaN'")]

    def _beyond(self, typed: str, *, is_least: bool) -> Condition:
        if steps := self._steps:
            # As a value of the column's own type, the bound is compared exactly.
            bound = (math.ceil if is_least else math.floor)(steps.in_steps(self._number(typed)))
            if not steps.least <= bound <= steps.most:
                return self.column.is_not(None) if (bound > steps.most) == is_least else NEVER
            value = self._exact(steps.number(bound))
        elif self._is_number and not self._holds_nan and (number := self._number(typed)).is_infinite():
            return self.column.is_not(None) if (number > 0) == is_least else NEVER
        else:
            value = self._value(typed)
        return self.column < value if is_least else self.column > value

    def _storable_value(self, typed: str) -> Expression | None:
        if steps := self._steps:
            count = steps.in_steps(self._number(typed))
            is_storable = count.denominator == 1 and steps.least <= count <= steps.most
            return self._exact(steps.number(int(count))) if is_storable else None
        if self._is_number and not self._holds_nan and self._number(typed).is_infinite():
            return None
        return self._value(typed)

    def _value(self, typed: str) -> Expression:
        kind, word = self.kind, typed.strip()
        if _FLOAT_TYPE.fullmatch(kind):
            return self._float(self._number(typed))
        if self._is_number:
            return self._exact(self._number(typed))
        is_date, is_time = kind in ("date", "date32"), kind.startswith(("timestamp", "datetime", "smalldatetime"))
        if (is_date or is_time) and (infinity := _INFINITY.fullmatch(word)):
            return sa.literal(f"{infinity[1].strip('+')}infinity", _Text())
        try:
            if kind in ("bool", "boolean") or (kind == "bit" and self.traits.bit_is_boolean):
                return sa.literal(values.boolean(typed))
            if is_date:
                return sa.literal(date.fromisoformat(word))
            return _timestamp(word) if is_time else sa.literal(typed, _Text())
        except (ValueError, OverflowError):
            raise self._wrong_type(typed) from None

    def _number(self, typed: str) -> Decimal:
        if infinity := _INFINITY.fullmatch(typed.strip()):
            return Decimal(f"{infinity[1]}Infinity")
        if not re.fullmatch(NUMBER, typed.strip(), re.ASCII):
            raise self._wrong_type(typed)
        return Decimal(typed)

    def _exact(self, number: Decimal) -> Expression:
        is_small_integer = number == number.to_integral_value() and number.copy_abs() < 2**63
        if self.traits.long_numbers_as_text and (self.kind in _BITS_OF_WIDE_INTEGER or not is_small_integer):
            return sa.literal(f"{number:f}", _Text())
        return sa.literal(int(number) if is_small_integer else Decimal(f"{number:f}"))

    def _float(self, number: Decimal) -> Expression:
        """Round to the column's own precision, so that a stored 0.3 is not above 0.3."""
        if number.is_infinite():
            return sa.literal(float(number))
        nearest = max(-sys.float_info.max, min(float(number), sys.float_info.max))
        is_single = self.kind == "float" and self.traits.float_is_single_precision
        if is_single or self.kind in ("real", "float4", "float32"):
            with suppress(OverflowError):
                [nearest] = struct.unpack("<f", struct.pack("<f", nearest))
        return sa.literal(nearest)

    def _wrong_type(self, typed: str) -> ReportError:
        return ReportError(f"{typed[:80]!r} is not a value of the type {self.stored_type}, which {self.name} has.")


def _timestamp(typed: str) -> Expression:
    moment = datetime.fromisoformat(typed.upper())
    # Times without a zone are UTC, as they are in our connections.
    moment = (moment - (moment.utcoffset() or timedelta())).replace(tzinfo=None)
    # Python stops at microseconds, and some warehouses go on.
    if finer := re.search(r"\.\d{6}(\d*[1-9])", typed):
        return sa.literal(moment.isoformat(" ", "microseconds") + finer[1], _Text())
    return sa.literal(moment)
