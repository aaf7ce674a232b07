"""Several dbt projects as one History, in which equal ids stay apart."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

import pandas as pd

from report.model.copying import replace
from report.model.executions import stack_executions
from report.model.history import History, Run, package_of


def project_names(given: Sequence[str | None], found: Sequence[str], schemas: Sequence[str]) -> list[str]:
    """Give each project a name of its own: the one that it was given, else dbt's, else its schema's."""
    names: list[str] = []
    for own, dbts, schema in zip(given, found, schemas, strict=True):
        name = own or (schema if found.count(dbts) > 1 and schemas.count(schema) == 1 else dbts)
        # An id's parts are separated by dots, and a selector's by spaces and commas.
        name = re.sub(r"[^\w-]+", "_", name)
        taken = {each.lower() for each in names}
        candidates = (name, *(f"{name}-{number}" for number in range(2, len(given) + 2)))
        names.append(next(each for each in candidates if each.lower() not in taken))
    return names


def combine(histories: Mapping[str, History]) -> History:
    """Ids change only in a package that several projects hold, so that a ref to another project finds its table."""
    packages = _shared([_own_packages(history) for history in histories.values()])
    runs = _shared([set(history.runs) for history in histories.values()])
    table_names = _shared(
        [{node.name for node in each.nodes.values() if _is_own(node.id, each)} for each in histories.values()]
    )
    parts = {name: _as_part(history, name, packages, runs, table_names) for name, history in histories.items()}
    nodes = [node for part in parts.values() for node in part.nodes.values()]
    nodes.sort(key=lambda node: (node.id, _is_own(node.id, parts[node.project])))
    all_runs = sorted(
        (run for part in parts.values() for run in part.runs.values()), key=lambda run: (run.started_at, run.id)
    )
    earlier = [part.earlier_executions for part in parts.values() if part.earlier_executions is not None]
    return History(
        executions=stack_executions([part.executions for part in parts.values()]),
        tests=dict(sorted(item for part in parts.values() for item in part.tests.items())),
        nodes={node.id: node for node in nodes},
        runs={run.id: run for run in all_runs},
        details={key: detail for part in parts.values() for key, detail in part.details.items()},
        metadata_changed_at={key: at for part in parts.values() for key, at in part.metadata_changed_at.items()},
        earlier_passes={key: at for part in parts.values() for key, at in part.earlier_passes.items()},
        earlier_executions=stack_executions(earlier) if earlier else None,
        runs_of_earlier={key: run for part in parts.values() for key, run in part.runs_of_earlier.items()},
        revisions={key: own for part in parts.values() for key, own in part.revisions.items()},
        picked_runs={},
        tags_known=all(part.tags_known for part in parts.values()),
        warehouse_kind="",
        gaps=[replace(gap, location=f"{gap.location} of {name}") for name, part in parts.items() for gap in part.gaps],
        notices=_notices(parts),
        parts=parts,
    )


def _notices(parts: Mapping[str, History]) -> list[str]:
    """A notice that every project has is given once."""
    named = (
        notice if all(notice in other.notices for other in parts.values()) else f"{name}: {notice}"
        for name, part in parts.items()
        for notice in part.notices
    )
    return list(dict.fromkeys(named))


def _shared(sets: Sequence[set[str]]) -> set[str]:
    return {item for item, times in Counter(item for each in sets for item in each).items() if times > 1}


def _is_own(node_id: str, history: History) -> bool:
    """Return whether the project defines or builds the node, and does not merely refer to it."""
    return history.nodes[node_id].in_metadata or node_id in history.executions["subject"].cat.categories


def _own_packages(history: History) -> set[str]:
    return set(map(package_of, (*history.tests, *(key for key in history.nodes if _is_own(key, history)))))


def _as_part(history: History, project: str, packages: set[str], runs: set[str], table_names: set[str]) -> History:
    @cache
    def item_id(unique_id: str) -> str:
        kind, _, rest = unique_id.partition(".")
        package, dot, name = rest.partition(".")
        return f"{kind}.{package}@{project}{dot}{name}" if package in packages else unique_id

    def run_id(invocation: str) -> str:
        return f"{invocation}@{project}" if invocation in runs else invocation

    def ids(unique_ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(item_id, unique_ids))

    def renamed(frame: pd.DataFrame) -> pd.DataFrame:
        subject, run = (frame[name].cat.remove_unused_categories().cat for name in ("subject", "run"))
        return frame.assign(subject=subject.rename_categories(item_id), run=run.rename_categories(run_id))

    tests = [
        replace(test, id=item_id(test.id), project=project, tables=ids(test.tables), reads=ids(test.reads))
        for test in history.tests.values()
    ]
    nodes = [
        replace(
            node,
            id=item_id(node.id),
            project=project,
            name=f"{node.name} ({project})" if node.name in table_names else node.name,
            parents=ids(node.parents),
        )
        for node in history.nodes.values()
    ]

    def own_run(run: Run) -> Run:
        job = f"{project}: {run.job}" if run.job else ""
        return replace(run, id=run_id(run.id), project=project, job=job, subjects=ids(run.subjects))

    return replace(
        history,
        executions=renamed(history.executions),
        earlier_executions=None if history.earlier_executions is None else renamed(history.earlier_executions),
        runs_of_earlier={run.id: run for run in map(own_run, history.runs_of_earlier.values())},
        revisions={item_id(subject): own for subject, own in history.revisions.items()},
        tests={test.id: test for test in tests},
        nodes={node.id: node for node in nodes},
        runs={run.id: run for run in map(own_run, history.runs.values())},
        earlier_runs=list(map(own_run, history.earlier_runs)),
        earlier_passes={item_id(subject): at for subject, at in history.earlier_passes.items()},
        schedules={f"{project}: {job}": schedule for job, schedule in history.schedules.items()},
        details={(item_id(subject), run_id(run)): detail for (subject, run), detail in history.details.items()},
        metadata_changed_at={
            (kind, package_of(item_id(f"{kind}.{package}"))): at
            for (kind, package), at in history.metadata_changed_at.items()
        },
        picked_runs={term: run_id(run) for term, run in history.picked_runs.items()},
    )
