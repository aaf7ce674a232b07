"""Stored values to Python values. A decoder raises ValueError for a value that it cannot read."""

import json
import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import accumulate
from typing import Any

import msgspec

from report.model import limits, wording
from report.model.wording import DAY, HOUR, MINUTE

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH = _EPOCH.replace(tzinfo=None)
# 2000 to 2200. No dbt run lies outside; such a time is a placeholder.
RUN_TIMES = (946_684_800, 7_258_118_400)
_PERIOD_SECONDS = {"minute": MINUTE, "hour": HOUR, "day": DAY}
_TOO_LONG = "Compiled code is too long."
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Elementary's descriptions of anomalies write 30 as 30.000.
_PADDED_NUMBER = re.compile(r"(value is|metric is|which is) ?(-?\d{1,15}\.\d{2,3})\b")
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?$)', re.DOTALL)
_SURROGATE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
# JSON has no NaN or Infinity, but Elementary writes them. They stay text.
_VALUES = json.JSONDecoder(parse_constant=str, strict=False)


class Digits(str):
    """A number as it was stored, since sample cells keep every digit."""


_CELLS = json.JSONDecoder(parse_constant=Digits, parse_float=Digits, parse_int=Digits, strict=False)


def text(value: object) -> str:
    return limits.cut(str(value).strip())


def word(value: object) -> str:
    return text(value).lower()


def message(value: object) -> str:
    plain = text(_TERMINAL_COLOUR.sub("", str(value)))
    return _PADDED_NUMBER.sub(lambda match: f"{match[1]} {wording.number(float(match[2]))}", plain)


@lru_cache(maxsize=1024)
def run_id(value: object) -> str:
    """An invocation id, or the one that an execution id starts with."""
    return re.sub(r"\.(?:test|unit_test|source|model|seed|snapshot|function|operation|exposure)\..*", "", str(value))


def sql(value: object) -> str:
    return limits.cut(uncut_sql(value), limits.SQL_CHARACTERS)


def uncut_sql(value: object) -> str:
    """Without the blank lines that Jinja leaves, and never Elementary's placeholder for oversized code."""
    code = "\n".join(filter(None, map(str.rstrip, str(value).splitlines()))).lstrip()
    return "" if code == _TOO_LONG else code


def instant(value: object) -> float:
    """A time without a zone is UTC."""
    return _seconds(value) if isinstance(value, datetime) else _written_instant(str(value))


@lru_cache(maxsize=4096)
def _written_instant(text: str) -> float:
    return _seconds(datetime.fromisoformat(text.removesuffix("UTC").strip()))


def _seconds(time: datetime) -> float:
    return (time - (_EPOCH if time.tzinfo else _NAIVE_EPOCH)).total_seconds()


def run_time(value: object) -> float:
    """Decode the time of a run or result, and refuse a placeholder."""
    seconds = instant(value)
    if not RUN_TIMES[0] <= seconds < RUN_TIMES[1]:
        raise ValueError(value)
    return seconds


def number(value: Any) -> float:
    try:
        parsed = float(value)
    except (TypeError, OverflowError) as error:
        raise ValueError(value) from error
    if not math.isfinite(parsed):
        raise ValueError(value)
    return parsed


def flag(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1", "1.0", "t", "yes")


def json_value(value: object, *, numbers_as_text: bool = False) -> Any:
    if not isinstance(value, str):
        value = json.dumps(value, default=str)
    if value.count("[") + value.count("{") > limits.JSON_DEPTH and _depth(value) > limits.JSON_DEPTH:
        raise ValueError("nested too deeply")
    if not numbers_as_text:
        # The quick decoder is strict, so it leaves NaN, control characters and half surrogate pairs to the other.
        try:
            return msgspec.json.decode(value)
        except (msgspec.DecodeError, UnicodeError):
            pass
    if "\\ud" in value or "\\uD" in value:
        # Half a surrogate pair cannot be written as UTF-8.
        value = _SURROGATE.sub(lambda match: "\\ufffd" if match[1] else match[0], value)
    return (_CELLS if numbers_as_text else _VALUES).decode(value.strip() or "null")


def _depth(document: str) -> int:
    brackets = re.findall(r"[\[\]{}]", _JSON_STRING.sub("", document))
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0)


def mapping(value: object) -> dict[str, Any]:
    parsed = {} if value == "{}" else json_value(value) or {}
    if not isinstance(parsed, dict):
        raise ValueError("not an object")
    return parsed


def names(value: object) -> tuple[str, ...]:
    """Tags, owners or ids: a JSON list, or bare text with commas."""
    return _stored_names(value) if isinstance(value, str) else split_names(value)


@lru_cache(maxsize=4096)
def _stored_names(value: str) -> tuple[str, ...]:
    is_json = value.lstrip().startswith(("[", "{", '"')) or value.strip() == "null"
    return split_names(json_value(value) if is_json else value)


def split_names(value: object) -> tuple[str, ...]:
    if isinstance(value, dict):
        value = value.get("email") or value.get("name") or list(value)
    if isinstance(value, list | tuple):
        pieces = [name for item in value for name in split_names(item)]
        return tuple(sorted(set(pieces)))
    pieces = [] if value is None else str(value).split(",")
    return tuple(sorted({text(piece) for piece in pieces} - {""}))


def mailboxes(value: object) -> tuple[str, ...]:
    """An owner's email is text or a list, which Elementary stores as JSON. A comma may belong to a quoted name."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError):
            value = json_value(value)
    return tuple(filter(None, (text(each) for each in (value if isinstance(value, list) else [value]) if each)))


def threshold(value: object) -> float | None:
    """Decode a freshness limit as seconds."""
    limit = mapping(value)
    if limit.get("count") is None or not limit.get("period"):
        return None
    if (period := word(limit["period"])) not in _PERIOD_SECONDS:
        raise ValueError(period)
    return number(limit["count"]) * _PERIOD_SECONDS[period]


def names_before_cut(value: object) -> tuple[str, ...]:
    """Decode a list as `names` does. Of a list that was cut short, return the items that are whole."""
    try:
        return names(value)
    except ValueError:
        return split_names(re.findall(r'"([^"]*)"', str(value)))


def marks_before_cut(value: str) -> dict[str, Any]:
    """Recover the tags, and the keys that are true, from a `meta` that was cut short."""
    tags = re.findall(r'"tags":\s*(\[[^\]]*\]?|"[^"]*")', value)
    marks: dict[str, Any] = dict.fromkeys(re.findall(r'"([^"]*)":\s*true', value), True)
    return marks | {"tags": [tag for stored in tags for tag in names_before_cut(stored)]}
