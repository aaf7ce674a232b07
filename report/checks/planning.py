"""Gives each check of a suite to the project that it runs on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from report.checks.catalog import ProjectCatalog, projects_named, projects_with
from report.checks.model import Check, Suite
from report.checks.runner import Planned, Runner
from report.model.copying import replace
from report.model.wording import series


@dataclass(frozen=True, eq=False)
class ConnectedProject(ProjectCatalog):
    runner: Runner
    # The store's id of the project's database, which other projects may share.
    database_id: str
    # The ids of the checks that last ran on that database, each with the schema of its project if that is known.
    stored_checks: Mapping[str, str]


@dataclass(frozen=True)
class Assigned:
    plan: Planned
    project: ConnectedProject
    # Whether the check is known to belong to this project, and not just to its database.
    is_owned: bool = False


def assign(suite: Suite, projects: Sequence[ConnectedProject]) -> list[Assigned]:
    """Send each check where its tables are, else where it last ran, else where the suite's other checks go."""
    fault = project_fault(suite, projects)
    names_project = bool(suite.project) and not fault
    if names_project:
        projects = projects_named(suite.project, projects)
    by_tables = [None if fault else _by_its_tables(suite, check, projects) for check in suite.checks]
    default = next((each.project for each in by_tables if each), projects[0])

    def by_history(check: Check) -> Assigned:
        project = next((each for each in projects if suite.id_of(check) in each.stored_checks), default)
        plan = project.runner.plan(suite, check)
        return Assigned(replace(plan, fault=fault or plan.fault), project)

    assigned = [found or by_history(check) for check, found in zip(suite.checks, by_tables, strict=True)]
    return [replace(each, is_owned=True) for each in assigned] if names_project else assigned


def project_fault(suite: Suite, projects: Sequence[ConnectedProject]) -> str:
    if not suite.project or projects_named(suite.project, projects):
        return ""
    labels = series([each.label for each in projects if each.label]) or "none by name"
    return f"{suite.path} is for the project {suite.project}, but the connections lead to {labels}."


def has_run_on(suite: Suite, projects: Sequence[ConnectedProject]) -> bool:
    ids = [suite.id_of(check) for check in suite.checks]
    return any(each.stored_checks.get(key) in ("", each.schema) for each in projects for key in ids)


def _by_its_tables(suite: Suite, check: Check, projects: Sequence[ConnectedProject]) -> Assigned | None:
    if len(projects) < 2:
        return None
    plans = {each: each.runner.plan(suite, check) for each in projects}
    holding = [each for each, plan in plans.items() if plan.tables and each.runner.has_tables(plan)]
    if not holding:
        return None
    table = plans[holding[0]].tables[0]
    closest = projects_with(table, holding)
    # Some connections see the tables of other databases too.
    first, *others = [each for each in closest if each.runner.is_in_own_database(table)] or closest
    if any(each.database_id != first.database_id for each in others):
        labels = series([each.label or "one without a name" for each in (first, *others)])
        fault = f"{suite.where(check)}: {labels} each have {'.'.join(table)}. Name one in the suite, as project: NAME."
        return Assigned(replace(plans[first], fault=fault), first)
    return Assigned(plans[first], first, is_owned=not others and bool(first.known.named(table)))
