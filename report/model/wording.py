"""Numbers, durations and lists as people write them.

The page formats some of these in static/js/format.js. Both are tested against tests/js/cases.json.
"""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

MINUTE = 60
HOUR = 3600
DAY = 86400
# The names are spelled out because strftime follows the host's locale.
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def count(amount: float, singular: str, plural: str | None = None) -> str:
    return f"{amount:,.0f} {singular if amount == 1 else plural or singular + 's'}"


def number(value: float) -> str:
    if abs(value) < 1:
        return f"{value:z.3g}"
    decimals = 0 if abs(value) >= 100 else 1
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def duration(seconds: float) -> str:
    if seconds < MINUTE:
        return f"{round(seconds, 2 if seconds < 1 else 1):g} s"
    if seconds < HOUR:
        return f"{round(seconds / MINUTE, 1 if seconds < 10 * MINUTE else 0):g} min"
    if seconds < 2 * DAY:
        return f"{round(seconds / HOUR, 1 if seconds < 10 * HOUR else 0):g} h"
    return f"{round(seconds / DAY, 1 if seconds < 10 * DAY else 0):,g} days"


def percent(passed: int, total: int) -> str:
    """Round down, so that 100% means that every test passed."""
    return f"{100 * passed // total}%" if total else "no score"


def series(items: Sequence[str], most: int | None = None) -> str:
    """Join as "a, b and c", or as "a, b and 7 more"."""
    return "".join(series_parts(items, most))


def series_parts(items: Sequence[str], most: int | None = None) -> list[str]:
    """Return the items and separators of a series without joining them, so that an item can stay a link."""
    if most is not None and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    parts = separated(items, ", ")
    if len(items) > 1:
        parts[-2] = " and "
    return parts


def separated(items: Sequence[str], separator: str) -> list[str]:
    """Return the items with the separator between each two."""
    parts = []
    for item in items:
        parts += [item, separator]
    return parts[:-1]


def day(instant: float, zone: ZoneInfo) -> str:
    local = datetime.fromtimestamp(instant, zone)
    return f"{local.day} {MONTHS[local.month - 1]}"


def moment(instant: float, zone: ZoneInfo, *, year: bool = False) -> str:
    local = datetime.fromtimestamp(instant, zone)
    return f"{day(instant, zone)}{f' {local.year}' if year else ''}, {local:%H:%M}"
