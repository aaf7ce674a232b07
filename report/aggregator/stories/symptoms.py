"""What a failing test or an error message says about the kind of fault behind it."""

import re
from enum import Enum, auto
from functools import lru_cache

from report.model.findings import TestState


class Symptom(Enum):
    LATE = auto()
    DUPLICATES = auto()
    ROW_COUNT = auto()
    ORPHANS = auto()
    NULLS = auto()
    # A value is outside a list or a pattern, which no number of rows can bring about.
    WRONG_FORM = auto()
    # Any other rule, such as a range, which a sum can break through its rows too.
    WRONG_VALUE = auto()
    SCHEMA = auto()


# These can come from the rows of any table upstream, and not only from those that the tested column is made of.
ABOUT_ROWS = (Symptom.DUPLICATES, Symptom.ROW_COUNT, Symptom.ORPHANS)
FROM_MISSING_ROWS = (Symptom.LATE, Symptom.ROW_COUNT, Symptom.ORPHANS, Symptom.NULLS, Symptom.WRONG_VALUE)
FROM_EXTRA_ROWS = (Symptom.DUPLICATES, Symptom.ROW_COUNT, Symptom.WRONG_VALUE)

_BY_NAME = {
    Symptom.LATE: ("freshness", "recency", "recent_data"),
    Symptom.DUPLICATES: ("unique", "duplicate", "primary_key"),
    Symptom.ROW_COUNT: ("volume", "row_count", "rowcount", "fewer_rows", "dimension_anomalies", "at_least_one"),
    Symptom.ORPHANS: ("relationships", "foreign_key"),
    Symptom.NULLS: ("null",),
    Symptom.WRONG_FORM: ("accepted_values", "_in_set", "regex", "like_pattern", "not_empty"),
}
# How each warehouse words it: Postgres and Redshift, T-SQL, Snowflake, BigQuery, Databricks, DuckDB, Trino, ClickHouse.
_MISSING_COLUMN = re.compile(
    r"""column\ (\S+|"[^"]+")\ (?:does\ not\ exist|not\ found|cannot\ be\ resolved)
      | (?:invalid\ column\ name|invalid\ identifier|missing\ columns:)\ '([^']+)'
      | unrecognized\ name:\ (\w+) | name\ (\w+)\ not\ found\ inside
      | with\ name\ (\S+)\ cannot\ be\ resolved
      | does\ not\ have\ a\ column\ named\ "([^"]+)"
      | unknown\ expression\ (?:or\ function\ )?identifier\ (\S+)""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_THE_SQL = re.compile(
    r"timed? ?out\b|deadlock|could not connect|connection (?:\w+ ){0,2}(?:reset|refused|closed|lost|broken)"
    r"|communication link|no space left|login failed|too many connections|quota exceeded|terminating connection",
    re.IGNORECASE,
)
_SYNTAX = re.compile(r"syntax error|incorrect syntax|parser error|parse_syntax|mismatched input", re.IGNORECASE)
_BAD_VALUE = re.compile(
    r"conver(?:sion|ting)|invalid input|invalid_input|divi\w+[ _]by[ _]zero|out of range|overflow|too long|truncated"
    r"|is not recognized|bad \w+ value|cannot (?:cast|parse)|duplicate (?:key|row)|violat|more than (?:one|1) ",
    re.IGNORECASE,
)
_MISSING_TABLE = re.compile(
    r"\b(?:relation|table|object|schema)\b.{1,200}(?:does not exist|cannot be found|was not found)"
    r"|invalid object name|unknown table|permission (?:was )?denied|access denied",
    re.IGNORECASE,
)
# What Postgres and DuckDB add to an error: the line of SQL, and names that might have been meant.
_CONTEXT = re.compile(r"^\s*(?:LINE \d+|HINT|Did you mean|Candidate)\b.*", re.MULTILINE)
# dbt's own lines, which name the model and its file.
_FRAME = re.compile(r"^.*(?:Error in (?:model|test|snapshot|seed) |compiled code at ).*\n", re.MULTILINE)


def symptom_of(state: TestState) -> Symptom:
    return Symptom.SCHEMA if state.test.kind == "schema" else _by_name(state.test.type or state.test.kind)


@lru_cache(maxsize=1000)
def _by_name(name: str) -> Symptom:
    found = (symptom for symptom, parts in _BY_NAME.items() if any(part in name for part in parts))
    return next(found, Symptom.WRONG_VALUE)


def missing_column(message: str) -> str:
    """Return the column, in lower case, that an error says is not there."""
    match = _MISSING_COLUMN.search(message)
    return match[match.lastindex or 0].rpartition(".")[2].strip("\"'`").lower() if match else ""


@lru_cache(maxsize=1000)
def is_outage(message: str) -> bool:
    """Return whether an error is about the warehouse, so that no change of code explains it."""
    return bool(_NOT_THE_SQL.search(message))


def is_syntax_error(message: str) -> bool:
    return bool(_SYNTAX.search(message))


def is_bad_value(message: str) -> bool:
    return bool(_BAD_VALUE.search(_CONTEXT.sub("", message)))


def is_missing_table(message: str) -> bool:
    return bool(_MISSING_TABLE.search(_CONTEXT.sub("", message)))


def words_of(message: str) -> set[str]:
    """The line of SQL that an error quotes counts only if the error is about the SQL."""
    is_about_data = is_bad_value(message) or is_missing_table(message)
    text = _FRAME.sub("", f"{message}\n")
    return set(re.findall(r"\w+", (_CONTEXT.sub("", text) if is_about_data else text).lower()))
