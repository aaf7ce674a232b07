"""Reads suites. A mistake names the file, the check and the nearest valid word."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from report.checks.keys import CHECK_KEYS, INHERITED_KEYS, SCHEDULE_KEYS, SUITE_KEYS, keys_of
from report.checks.model import ROW_COUNT_TYPES, TYPES, Check, Key, Suite
from report.checks.readers import NUMBER
from report.config import values
from report.config.yamlfile import load_yaml
from report.model.copying import replace
from report.model.errors import ReportError, UsageError

MOST_CHECKS = 5_000
_SHOWN_KEYS = ("values", "min", "max", "value", "data_type", "expect", "fail_above", "warn_above")


def read_suites(paths: Sequence[Path]) -> list[Suite]:
    """Read these files, and those in these folders at any depth. A suite with a mistake gets a `fault`."""
    files = {file.resolve(): file for path in paths for file in _files(path)}
    suites = [_suite_or_fault(file) for file in files.values()]
    for position, suite in enumerate(suites):
        same_name = [str(each.path) for each in suites if each.name.lower() == suite.name.lower()]
        if len(same_name) > 1:
            fault = f"{' and '.join(same_name)} both hold a suite named {suite.name.lower()}. Rename one."
            suites[position] = replace(suite, checks=(), fault=suite.fault or fault)
    return suites


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise UsageError(f"There is no suite or folder of suites at {path}. Check --suites.")
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.suffix.lower() in (".yml", ".yaml"))
    return sorted(file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts))


def _suite_or_fault(file: Path) -> Suite:
    document = None
    try:
        document = load_yaml(file, as_text=True)
        return _suite(file, document)
    except ReportError as error:
        name = re.sub(r"[^\w-]", "_", file.stem, flags=re.ASCII)[:100]
        suite = Suite(name=name, path=file, checks=(), fault=str(error))
    # A broken suite keeps its name and stays paused, as far as those keys can be read.
    for key in ("name", "enabled"):
        if (value := _peek(document, key)) is not None:
            with suppress(ValueError):
                suite = replace(suite, **{key: SUITE_KEYS[key].read(value)})
    return suite


def _suite(file: Path, document: object) -> Suite:
    with _errors_in(str(file)):
        given = _given(document, [*SUITE_KEYS, "schedule", "checks"])
        entries, schedule = given.pop("checks", None), given.pop("schedule", {})
        fields = _read({"name": file.stem} | given, SUITE_KEYS)
        if not isinstance(entries, list) or not 0 < len(entries) <= MOST_CHECKS:
            raise ValueError(f"it needs checks: a list of 1 to {MOST_CHECKS:,} entries that each start with a dash.")
    with _errors_in(f"{file}, schedule"):
        schedule = {"cron": schedule} if isinstance(schedule, str) else schedule
        timing = _read(_given(schedule, SCHEDULE_KEYS), SCHEDULE_KEYS)
    inherited = {key: fields.pop(key) for key in INHERITED_KEYS if key in fields}
    checks = []
    for number, entry in enumerate(entries, start=1):
        label = str(_peek(entry, "name") or f"number {number}")
        with _errors_in(f"{file}, check {label[:100]}"):
            checks.append(_check(entry, inherited))
    # Some databases would take names that differ only in case for one key.
    for name, times in Counter(check.name.lower() for check in checks).items():
        if times > 1:
            raise UsageError(f"{file} has two checks named {name}. Rename one.")
    timing["enabled"] = timing.get("enabled", True) and fields.get("enabled", True)
    return Suite(path=file, checks=tuple(checks), **(fields | timing))


def _check(entry: object, inherited: dict[str, Any]) -> Check:
    given = _given(entry, CHECK_KEYS)
    fields = _read(given, CHECK_KEYS)
    _require_keys(fields)
    if "value" in fields:
        fields["min" if fields["type"] in ("min", "min_row_count") else "max"] = fields.pop("value")
    if "column" in fields:
        fields["columns"] = fields.pop("column")
    fields["tags"] = tuple(dict.fromkeys((*inherited.get("tags", ()), *fields.get("tags", ()))))
    check = Check(**(inherited | fields), shown={key: given[key] for key in _SHOWN_KEYS if key in given})
    _require_consistency(check)
    return check


def _require_keys(fields: dict[str, Any]) -> None:
    """Refuse a check that lacks a key which its type needs, or has one that its type does not take."""
    for key in ("name", "type"):
        if key not in fields:
            raise ValueError(f"it needs a {key}.")
    kind = fields["type"]
    allowed = keys_of(kind)
    for key in fields:
        if key not in allowed:
            hint = values.suggestion(key, allowed) or f" Its keys are {', '.join(allowed)}."
            raise ValueError(f"the type {kind} takes no {key}.{hint}")
    for group in TYPES[kind]:
        present = [key for key in group if fields.get(key) not in (None, ())]
        if not present:
            raise ValueError(f"the type {kind} needs {' or '.join(group)}.")
        if len(present) > 1 and group != ("min", "max"):
            raise ValueError(f"the type {kind} needs either {' or '.join(group)}.")


def _require_consistency(check: Check) -> None:
    bounds = [bound.strip() for bound in (check.min, check.max) if bound is not None]
    if len(check.columns) > 1 and check.type != "unique":
        raise ValueError(f"the type {check.type} takes one column. Write a check for each.")
    if check.type in ROW_COUNT_TYPES and not all(re.fullmatch(r"[0-9]{1,18}", bound) for bound in bounds):
        raise ValueError("a row count must be a whole number, in digits alone.")
    numbers = [Decimal(bound) for bound in bounds if re.fullmatch(NUMBER, bound)]
    if len(numbers) == 2 and numbers[0] > numbers[1]:
        raise ValueError("its min is above its max, so nothing could pass.")
    if check.warn_above is not None and check.fail_above is not None and check.warn_above > check.fail_above:
        raise ValueError("its warn_above is over its fail_above, so it could never warn.")


def _given(mapping: object, keys: Iterable[str]) -> dict[str, Any]:
    """Return the keys in their plain spelling. A key without a value counts as left out."""
    if not isinstance(mapping, dict):
        raise ValueError("it must hold keys, each written as key: value.")
    with values.error_prefix("it"):
        return {key: value for key, value in values.keyed(mapping, list(keys)).items() if value is not None}


def _read(given: Mapping[str, object], keys: Mapping[str, Key]) -> dict[str, Any]:
    found = {}
    for key, value in given.items():
        with values.error_prefix(key):
            found[key] = keys[key].read(value)
    return found


def _peek(mapping: object, key: str) -> object:
    """Return the value of a key in something that has not been validated, or None."""
    items = mapping.items() if isinstance(mapping, dict) else ()
    return next((value for written, value in items if values.plain_key(written) == key), None)


@contextmanager
def _errors_in(where: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UsageError(f"{where}: {error}") from None
