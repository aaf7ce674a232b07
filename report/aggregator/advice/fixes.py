"""YAML to paste, in the syntax of the project's dbt version. A YAML library would take a second for thousands."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import starmap
from typing import Any

from msgspec import Struct

from report.model.findings import TableState
from report.model.history import Test

_CONDITIONS = ("warn_if", "error_if")
# dbt adds these to a test's arguments, or keeps them in its config.
_NOT_ARGUMENTS = ("model", "column_name", *_CONDITIONS)
_PLAIN_WORD = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[A-Za-z_][\w.]*", re.ASCII)
_is_plain_word = lru_cache(maxsize=1024)(_PLAIN_WORD.fullmatch)
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_SECTIONS = {"model": "models", "seed": "seeds", "snapshot": "snapshots"}

# Each line starts with its line break, so that they can be joined and indented as one text.
Lines = str
# A table's or a column's entry in a properties file. Its "tests" and "columns" are mappings by name, and its
# "exposures" are the ids of those that must declare the columns that they read.
Properties = Mapping[str, Any]


class TestEntry(Struct, frozen=True):
    """A generic test in a properties file, or a change to one."""

    arguments: Mapping[str, Any] = {}
    config: Mapping[str, Any] = {}
    name: str = ""

    def contradicts(self, other: "TestEntry") -> bool:
        own, others = {**self.arguments, **self.config}, {**other.arguments, **other.config}
        return any(own[key] != others[key] for key in own.keys() & others.keys())


def merged(first: Properties, second: Properties) -> Properties:
    """Where both set the same thing, the first wins."""
    both = dict(first)
    for key, value in second.items():
        own = both.setdefault(key, value)
        if own is not value and isinstance(own, dict):
            both[key] = merged(own, value)
    return both


def column_tests(tests: Mapping[str, Mapping[str, TestEntry]]) -> Properties:
    return {"columns": {column: {"tests": dict(own)} for column, own in tests.items()}}


def is_declared(test: Test) -> bool:
    """Whether it is a generic test of dbt's, whose entry can be written again."""
    return bool(test.type) and test.kind not in ("unit", "freshness") and test.in_metadata and not test.suite


def changed(test: Test, changes: Sequence[TestEntry]) -> Properties:
    """Return the test as it should read, with the name, arguments and thresholds that it already has."""
    arguments = {key: value for key, value in test.settings.items() if key not in _NOT_ARGUMENTS}
    config = {"severity": test.severity} if test.severity else {}
    config |= {key: test.settings[key] for key in _CONDITIONS if key in test.settings}
    for change in changes:
        arguments |= change.arguments
        config |= change.config
    # A quoted name or an expression is not the name of an entry under `columns`.
    is_under_column = test.column.isidentifier()
    if test.column and not is_under_column:
        arguments["column_name"] = test.column
    kind = f"{test.namespace}.{test.type}" if test.namespace else test.type
    tests = {kind: TestEntry(arguments, config, "" if test.label == test.type else test.name)}
    return column_tests({test.column: tests}) if is_under_column else {"tests": tests}


class Fixes:
    def __init__(self, dbt_version: str) -> None:
        version = tuple(map(int, re.findall(r"\d+", dbt_version)[:3])) or (1, 8)
        self._tests_key = "data_tests:" if version >= (1, 8) else "tests:"
        # dbt 1.10.5 added `arguments`, but reads it by default only from 1.10.8.
        self._nests_arguments = version >= (1, 10, 8)
        self._nests_config = version >= (1, 10)

    def configured(self, **settings: object) -> Properties:
        """Return settings such as meta, tags and freshness, which dbt 1.10 moved under config."""
        return {"config": settings} if self._nests_config else settings

    def document(self, table: TableState, properties: Properties) -> str:
        """Return a properties file that gives the table these properties."""
        name = table.node.dbt_name
        entry = self._entry(name, {key: value for key, value in properties.items() if key != "exposures"})
        if table.node.kind == "source":
            source = table.id.split(".", 2)[-1].removesuffix(f".{name}")
            return _under("sources:", f"\n- name: {_flow(source)}{_indented(_under('tables:', entry))}")[1:]
        document = _under(f"{_SECTIONS.get(table.node.kind, 'models')}:", entry)
        if exposures := properties.get("exposures"):
            # exposure_schema_validity needs `node` once a model feeds two exposures.
            read = {"column_name": "COLUMN_THAT_IT_READS", "node": f"ref('{name}')"}
            declared = self.configured(meta={"referenced_columns": [read]})
            document += _under("exposures:", "".join(self._entry(key.split(".", 2)[2], declared) for key in exposures))
        return document[1:]

    def _entry(self, name: str, properties: Properties) -> Lines:
        own = dict(properties)
        tests = "".join(starmap(self._test, own.pop("tests", {}).items()))
        columns = "".join(starmap(self._entry, own.pop("columns", {}).items()))
        body = _block(own) + _under(self._tests_key, tests) + _under("columns:", columns)
        return f"\n- name: {_flow(name)}{_indented(body)}"

    def _test(self, kind: str, test: TestEntry) -> Lines:
        arguments = _block(test.arguments)
        body = (
            _block({"name": test.name} if test.name else {})
            + (_under("arguments:", arguments) if self._nests_arguments else arguments)
            + _block({"config": test.config} if test.config else {})
        )
        return f"\n- {_flow(kind)}{':' if body else ''}{_indented(_indented(body))}"


def _block(mapping: Mapping[str, Any]) -> Lines:
    """Write a line for each key, and open up the mappings that hold more than plain values."""
    lines = ""
    for key, value in mapping.items():
        is_deep = isinstance(value, dict) and any(isinstance(each, dict | list) for each in value.values())
        lines += _under(f"{_flow(key)}:", _block(value)) if is_deep else f"\n{_flow(key)}: {_flow(value)}"
    return lines


def _under(heading: str, lines: Lines) -> Lines:
    return f"\n{heading}{_indented(lines)}" if lines else ""


def _indented(lines: Lines) -> Lines:
    return lines.replace("\n", "\n  ")


def _flow(value: object) -> str:
    if isinstance(value, str) and _is_plain_word(value):
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(each)}" for key, each in value.items()) + "}"
    # JSON is YAML, but YAML wants what cannot be printed escaped too.
    text = _as_json(value)
    return (
        text if text.isprintable() else "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)
    )
