"""How a warehouse's column types behave. The defaults hold for most, and each warehouse states where it differs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import sqlalchemy as sa


@dataclass(frozen=True, kw_only=True)
class TypeTraits:
    floats_hold_nan: bool = True
    decimals_with_nan: tuple[str, ...] = ()
    # The function that tests for NaN. Without one, NaN equals itself.
    is_nan_function: str = ""
    bit_is_boolean: bool = False
    float_is_single_precision: bool = False
    # Whether a long number must be sent as text, because as a number it would be compared as a float.
    long_numbers_as_text: bool = False
    # Whether sample values must be cast to text, because Python cannot hold them all.
    samples_as_text: bool = False
    # The casts that some types need before they can be compared with a value, or grouped.
    compared_as: Mapping[str, sa.types.TypeEngine[Any]] = field(default_factory=dict)
    grouped_as: Mapping[str, sa.types.TypeEngine[Any]] = field(default_factory=dict)
    # A way to tell whether an integer column repeats a value, where one was measured to be faster than grouping.
    finds_repeats_by: Literal["counting", "sorting"] | None = None
    # The digits after the second that a time type has when its name gives none.
    default_time_digits: int = 6
    # Type names that stand for another type with a size.
    sized_aliases: Mapping[str, str] = field(default_factory=dict)
    # The sizes of float types that sqlglot takes for one type.
    float_bytes: Mapping[str, int] = field(default_factory=dict)
    # Whether `Warehouse.type_named` includes the size that the warehouse really keeps.
    type_names_have_size: bool = False
