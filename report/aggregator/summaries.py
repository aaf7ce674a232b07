"""Plain sentences on what is wrong, with one item and with the project."""

import re
from collections.abc import Collection, Mapping
from math import inf

from report.model.findings import Incident, Job, Phase, State, TableState, TestState
from report.model.history import TABLE_KINDS, Detail, Run, Series
from report.model.stories import Story
from report.model.wording import DAY, count, duration, number, series

_SUMMARY_LENGTH = 240
# dbt dates an empty source to the year 1.
_AGE_OF_EMPTY = 1000 * 365 * DAY
_ERROR_HEADING = re.compile(r"\A\w+ Error in [^\n]*\n\s*")
_ODBC_WRAPPING = re.compile(r".*?\[SQL Server\](.*?)(?: \(\d+\) \(SQL\w+\).*)?")
_UNIT_FAILURE = "The model's output differs from the expected rows."
_CHANGES = {"column_removed": "Removed", "type_changed": "Changed type", "column_added": "Added"}


def summarise_all(states: Mapping[str, State], incidents: list[Incident], runs: Mapping[str, Run]) -> None:
    for state in states.values():
        state.summary = summarise(state)
        if state.summary and (row_limit := runs[state.run].row_limit):
            state.summary = f"With {row_limit}: {state.summary}"
    for incident in incidents:
        state = states[incident.subject]
        is_current = state.incident is incident and state.status == incident.status
        incident.summary = state.summary if is_current else _summarise_past(incident, state)
        for phase in incident.phases:
            phase.summary = _summarise_past(phase, state)


def summarise(state: State) -> str:
    if state.status == "skipped":
        return f"Skipped in its latest run; before that: {state.last_verdict}." if state.incident else ""
    if state.status == "unknown":
        return f"Its status is stored as “{state.word}”, which is not a known one."
    if state.status not in ("warn", "fail", "error"):
        return ""
    if state.status == "error" or not isinstance(state, TestState) or state.test.suite:
        return gist(state.message)
    detail = state.detail or Detail()
    if state.test.kind == "freshness":
        return _staleness(state, detail)
    if state.test.kind == "unit":
        return _UNIT_FAILURE
    changes = {word: [part.column for part in detail.parts if part.name == name] for name, word in _CHANGES.items()}
    if any(changes.values()):
        return " ".join(f"{word}: {series(columns, 3)}." for word, columns in changes.items() if columns)
    if unusual := [each for each in detail.series if any(each.anomalous)]:
        more = f" Also unusual: {count(len(unusual) - 1, 'more series', 'more series')}." if unusual[1:] else ""
        return _anomaly(unusual[0]) + more
    if state.test.kind == "data" and (detail.failed_rows or state.amount):
        rows = detail.failed_rows
        return f"{count(rows, 'row fails', 'rows fail')}." if rows else f"{count(state.amount or 0, 'failing result')}."
    return gist(state.message)


def _summarise_past(result: Incident | Phase, state: State) -> str:
    if isinstance(state, TestState) and state.test.kind == "unit" and result.status != "error":
        return _UNIT_FAILURE
    if isinstance(state, TestState) and result.amount and not _ERROR_HEADING.match(result.message):
        if state.test.kind == "freshness":
            return _age(result.amount) + "."
        if state.test.kind == "data" and not state.test.suite:
            return f"{count(result.amount, 'failing result')}."
    return gist(result.message)


def _age(seconds: float) -> str:
    return "The source has no rows" if seconds >= _AGE_OF_EMPTY else f"The newest row was {duration(seconds)} old"


def gist(message: str) -> str:
    """The line of a message that says what happened."""
    line = _ERROR_HEADING.sub("", message).partition("\n")[0].strip()
    if odbc := _ODBC_WRAPPING.fullmatch(line):
        line = odbc[1]
    return line if len(line) <= _SUMMARY_LENGTH else f"{line[:_SUMMARY_LENGTH]}…"


def _staleness(state: TestState, detail: Detail) -> str:
    name = "error_after" if state.status == "fail" else "warn_after"
    limit = getattr(detail, name) or state.test.settings.get(name)
    if state.amount is None:
        return "The source is stale."
    limit = limit if state.amount < _AGE_OF_EMPTY else None
    return _age(state.amount) + (f"; the limit is {duration(limit)}." if limit else ".")


def _anomaly(unusual: Series) -> str:
    last = max(index for index, flagged in enumerate(unusual.anomalous) if flagged)
    value, low, high = unusual.values[last], unusual.lows[last], unusual.highs[last]
    spell = duration if "freshness" in unusual.metric else number
    limits = list(dict.fromkeys(spell(limit) for limit in (low, high) if limit is not None))
    side = "at most " if low is None else "at least " if high is None else ""
    # With fail_on_zero, a zero is flagged on the side that has no limit too.
    is_within = value is not None and bool(side) and (low or 0) <= value <= (inf if high is None else high)
    expected = f"; expected {side}{' to '.join(limits)}" if limits and not is_within else ""
    shown = "missing" if value is None else spell(value)
    return f"{unusual.title} was {shown}{expected}."


def verdict(
    totals: dict[str, int],
    tests: Collection[TestState],
    tables: Collection[TableState],
    jobs: list[Job],
    stories: list[Story],
) -> str:
    total = sum(totals.values())
    unbuilt = [table for table in tables if table.unbuilt and not table.removed]
    statuses = [table.status for table in unbuilt if table.node.kind in TABLE_KINDS]
    skipped = statuses.count("skipped")
    failed = len(statuses) - skipped
    more = "more " if failed else ""
    troubles = [
        (totals["fail"], "fails", "fail"),
        (totals["error"], "could not run", "could not run"),
        (totals["warn"], "warns", "warn"),
        (totals["skipped"], "was skipped", "were skipped"),
        (totals["unknown"], "has an unknown status", "have an unknown status"),
        (failed, "build failed", "builds failed"),
        (skipped, f"{more}table was not built", f"{more}tables were not built"),
        (len(unbuilt) - len(statuses), "other step of dbt did not succeed", "other steps of dbt did not succeed"),
        (sum(job.overdue for job in jobs), "job has stopped", "jobs have stopped"),
    ]
    # Beside other trouble this would make the sentence too long, and the warnings below it name them anyway.
    if not any(trouble[0] for trouble in troubles):
        troubles = [(sum(state.overdue for state in tests), "is overdue", "are overdue")]
    sentence = series([count(*trouble) for trouble in troubles if trouble[0]])
    if 0 < len(stories) < sum(len(story.problems) for story in stories):
        sentence += ", from one cause" if len(stories) == 1 else f", from {len(stories):,} causes"
    if not total:
        return "No test has a result in this window" + (f", and {sentence}." if sentence else ".")
    if totals["pass"] < total:
        return (
            f"{totals['pass']:,} of {count(total, 'test')} {'passes' if totals['pass'] == 1 else 'pass'}: {sentence}."
        )
    return ("The only test passes" if total == 1 else f"All {total:,} tests pass") + (
        f", but {sentence}." if sentence else "."
    )
