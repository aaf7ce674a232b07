"""What alerts need to know of the test, build or job that an incident is about."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from report.config import values
from report.model.copying import replace
from report.model.findings import UNOWNED, Findings, Job, State, TableState, TestState
from report.model.stories import Story

S = TypeVar("S", bound=State)
T = TypeVar("T")

_CATEGORY_OF_KIND = {"anomaly": "anomaly", "schema": "schema_change", "freshness": "freshness"}


def category(state: State) -> str:
    if isinstance(state, Job):
        return "job"
    if not isinstance(state, TestState):
        return "model"
    return "custom_sql" if state.test.suite else _CATEGORY_OF_KIND.get(state.test.kind, "dbt_test")


def members(state: State, findings: Findings) -> list[State]:
    """A job is routed by the tests and builds that it runs. Anything else is routed by itself."""
    ids = state.subjects if isinstance(state, Job) else ()
    return [findings.states[each] for each in ids if each in findings.states] or [state]


def tables(state: State, findings: Findings) -> list[TableState]:
    ids = state.test.tables if isinstance(state, TestState) else (state.id,)
    return [findings.tables[table_id] for table_id in ids if table_id in findings.tables]


def owners(state: State, findings: Findings) -> list[str]:
    """Like edr, this lists the subject's own owners and those of its tables."""
    named = (owner for each in (state, *tables(state, findings)) for owner in each.owners)
    return [owner for owner in dict.fromkeys(named) if owner != UNOWNED]


def cause_owners(story: Story | None) -> tuple[str, ...]:
    return tuple(owner for owner in story.cause.owners if owner != UNOWNED) if story else ()


def with_cause_owners(findings: Findings) -> Findings:
    """Returns the findings in which each failing item also belongs to the owners of its cause."""
    added = {each.subject: cause_owners(story) for story in findings.stories for each in story.incidents}

    def owned(states: dict[str, S]) -> dict[str, S]:
        return states | {
            key: replace(states[key], owners=(*states[key].owners, *added[key])) for key in added.keys() & states
        }

    return replace(findings, tests=owned(findings.tests), tables=owned(findings.tables))


def subscribers(state: State, findings: Findings) -> list[str]:
    lists = _meta_values(state, findings, "subscribers", values.names)
    return list(dict.fromkeys(name for names in lists for name in names))


def meta_setting(state: State, findings: Findings, key: str, reader: Callable[[object], T]) -> T | None:
    """Returns the setting from the test's meta, or else from its table's."""
    return next(iter(_meta_values(state, findings, key, reader)), None)


def _meta_values(state: State, findings: Findings, key: str, reader: Callable[[object], T]) -> list[T]:
    own: list[dict[str, Any]] = [state.test.meta] if isinstance(state, TestState) else []
    found = []
    for meta in (*own, *(table.node.meta for table in tables(state, findings))):
        for section in (meta.get("alerts_config"), meta):
            if isinstance(section, dict) and section.get(key) is not None:
                # A mistake in one model's meta must not silence alerts, so the value is skipped.
                with suppress(ValueError):
                    found.append(reader(section[key]))
    return found
