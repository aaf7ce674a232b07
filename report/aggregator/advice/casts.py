"""The rule on casts that turn bad values into nulls. A full SQL parser would be too slow for thousands of models."""

import re
from collections.abc import Iterator

from report.aggregator.advice.context import KEY_NAME, NOT_NULL_TESTS, UNIQUE_TESTS, AuditContext, Finding, plain_name
from report.aggregator.advice.fixes import TestEntry, column_tests
from report.model.wording import count, series

_FUNCTION = r"try_cast|try_convert|try_parse|try_to_\w+|safe_cast"
_NAME = r'\w+|"[^"]+"|\[[^\]]+\]|`[^`]+`'
_COMMENT_OR_TEXT = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*'", re.DOTALL)
# A cast counts only as a whole item of a select list. Inside coalesce, for example, it makes no null.
_ITEM_START = re.compile(rf"(?:\bselect|\bdistinct|,)\s*(?:({_NAME})\s*=\s*)?\b({_FUNCTION})\s*\(", re.IGNORECASE)
_ITEM_END = re.compile(rf"\s*(?:(?:as\s+)?({_NAME})\s*)??(?:,|\bfrom\b)", re.IGNORECASE)
_TIME_TYPE = re.compile(r"(?:\bas\s+|convert\s*\(\s*|_to_)(?:small)?(?:date|timestamp)", re.IGNORECASE)


def unguarded_cast(context: AuditContext) -> Iterator[Finding]:
    for table in context.models:
        sql = table.detail.sql if table.detail and context.known_layer(table) == "silver" else ""
        if not any(start in sql.lower() for start in ("try_", "safe_")):
            continue
        guarded, keys = context.columns_with(table, NOT_NULL_TESTS), context.columns_with(table, UNIQUE_TESTS)
        unguarded = {
            name.strip('"`[]'): function.upper()
            for name, function, is_time in _cast_columns(_COMMENT_OR_TEXT.sub(" ", sql))
            if (column := plain_name(name)) not in guarded and (is_time or column in keys or KEY_NAME.search(column))
        }
        if unguarded:
            made = f"{count(len(unguarded), 'key or time column')} with {series(sorted(set(unguarded.values())))}"
            yield Finding(
                table,
                f"It makes {made} and no not_null test: {series(list(unguarded), 5)}. "
                "If a null can be right, as for a date yet to come, limit the test with where.",
                properties=column_tests({name: {"not_null": TestEntry()} for name in unguarded}),
            )


def _cast_columns(sql: str) -> Iterator[tuple[str, str, bool]]:
    """Yield the name and function of each cast that reaches the model's result, and whether it makes a time."""
    closings, outermost = _brackets(sql)
    for start in _ITEM_START.finditer(sql):
        closing = closings.get(start.end() - 1)
        end = _ITEM_END.match(sql, closing + 1) if closing else None
        if end is None or not (name := start[1] or end[1]):
            continue
        word = rf"(?<!\w){re.escape(plain_name(name))}(?!\w)"
        is_renamed = re.search(rf"(?i){word}[\]\"`]?\s+as\s", sql[end.end() :])
        if re.search(rf"(?i){word}|\*", outermost) and not is_renamed:
            yield name, start[2], bool(_TIME_TYPE.search(sql, start.start(2), end.start()))


def _brackets(sql: str) -> tuple[dict[int, int], str]:
    """Return where each bracket closes, and the text that lies outside all brackets."""
    opened: list[int] = []
    closings, outside, resumed = {}, [], 0
    for bracket in re.finditer(r"[()]", sql):
        if bracket[0] == "(":
            outside += [] if opened else [sql[resumed : bracket.start()]]
            opened.append(bracket.start())
        elif opened:
            closings[opened.pop()], resumed = bracket.start(), bracket.end()
    return closings, " ".join([*outside, "" if opened else sql[resumed:]])
