"""Each table's columns, and the columns that each test is about."""

import re
from functools import lru_cache

from report.model.findings import ColumnState, TableState, TestState
from report.model.history import Node, Test
from report.model.lineage import UNLISTED, bare_name

# The arguments in which the common packages' tests name columns of their own table.
_COLUMN_ARGUMENTS = (
    *("combination_of_columns", "columns", "column_list", "column_names", "column_a", "column_b", "compare_columns"),
    *("expression", "lower_bound_column", "upper_bound_column"),
)
_NAME = re.compile(r"""'[^']*'|"[^"]+"|\[[^\]]+\]|`[^`]+`|\w+(?!\w|\s*\()""")


def list_columns(node: Node) -> list[ColumnState]:
    """Return the columns that the SQL gives, and then any others that the project's YAML declares."""
    declared = {bare_name(column.name).lower(): column for column in node.columns}
    traced = node.lineage.spellings if node.lineage else {}
    keys = dict.fromkeys([*(node.lineage.columns if node.lineage else ()), *declared])
    return [
        ColumnState(key, bare_name(declared[key].name) if key in declared else traced[key], declared.get(key))
        for key in keys
        if key != UNLISTED
    ]


def tested_columns(test: Test, table: TableState) -> tuple[str, ...]:
    texts = [test.column]
    for name, value in test.settings.items():
        # `field` is a column of the other table in a relationships test.
        if name.lower() in _COLUMN_ARGUMENTS or (name == "field" and not test.column):
            texts += map(str, value) if isinstance(value, list) else [str(value)]
    names = _names_in(*texts)
    return tuple([column.key for column in table.columns if column.key in names])


@lru_cache(maxsize=1024)
def _names_in(*texts: str) -> frozenset[str]:
    return frozenset(bare_name(name).lower() for text in texts for name in (text, *_NAME.findall(text)))


def attach_tests(table: TableState, tests: dict[str, TestState]) -> None:
    by_key = {column.key: column for column in table.columns}
    for test_id in table.tests:
        for key in tests[test_id].columns:
            by_key[key].tests.append(test_id)
