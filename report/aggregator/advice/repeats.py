"""The rule on tests that only repeat their parent's."""

from collections.abc import Iterator

import numpy as np

from report.aggregator.advice.context import NOT_NULL_TESTS, UNIQUE_TESTS, AuditContext, Finding, plain_name
from report.model.findings import TestState
from report.model.history import Status
from report.model.wording import count


def repeated_downstream(context: AuditContext, runs: float) -> Iterator[Finding]:
    for test in context.tests:
        table, column = context.table_of(test), plain_name(test.test.column)
        if test.test.kind != "data" or not column or table is None or len(table.node.parents) != 1:
            continue
        upstream = (each for parent in context.parents_of(table) for each in context.tests_of(parent))
        twins = [each for each in upstream if each.test.type == test.test.type and _says_the_same(test, each)]
        is_key_test = twins and test.test.type in (*UNIQUE_TESTS, *NOT_NULL_TESTS)
        if is_key_test and column in context.columns_with(table, UNIQUE_TESTS):
            continue
        for twin in twins:
            if (agreed := _agreements(test, twin, context)) >= runs:
                message = f"{twin.title} is the same test, and both gave the same result in all {count(agreed, 'run')}."
                yield Finding(test, f"{message} Drop this one.", drops=True)
                break


def _says_the_same(test: TestState, twin: TestState) -> bool:
    own, other = test.test, twin.test
    return (
        plain_name(own.column) == plain_name(other.column)
        and own.in_metadata
        and other.in_metadata
        and own.settings | {"model": "", "column_name": ""} == other.settings | {"model": "", "column_name": ""}
        # Dropping the stricter of the two would let bad data through.
        and other.severity in (own.severity, "error")
    )


def _agreements(test: TestState, twin: TestState, context: AuditContext) -> int:
    """Count the runs in which both tests agreed. Return 0 if they ever differed."""
    own, other = _verdicts(test, context), _verdicts(twin, context)
    if any(other.get(run, 0) != failures for run, failures in own.items()):
        return 0
    return len(own.keys() & other.keys())


def _verdicts(test: TestState, context: AuditContext) -> dict[int, float]:
    """Return the test's number of failures in each run, or -1 for a bad result with no count."""
    timeline, rows = context.timeline, slice(test.rows.start, test.rows.stop)
    status, amount = timeline.status[rows], timeline.amount[rows]
    judged = (status == Status.PASS) | (status == Status.WARN) | (status == Status.FAIL)
    failures = np.where(status == Status.PASS, 0, np.where(amount > 0, amount, -1))
    return dict(zip(timeline.run[rows][judged].tolist(), failures[judged].tolist(), strict=True))
