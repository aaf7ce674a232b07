"""Shares the stored checks and those of the suites' files among the projects of a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from report.checks.catalog import ProjectCatalog, projects_named, projects_with
from report.checks.definitions import Folders
from report.model.copying import replace
from report.store.checks import CheckDefinition, CheckLog


@dataclass(frozen=True, eq=False)
class Share(ProjectCatalog):
    """One project of a report. `share_out` fills in its checks, by their ids."""

    log: CheckLog | None
    definitions: dict[str, CheckDefinition] = field(default_factory=dict)
    # For each check whose suite cannot be read, the reason.
    faults: dict[str, str] = field(default_factory=dict)


def share_out(folders: Folders, shares: Sequence[Share]) -> None:
    """Give each check to one project of the database that it ran on or, if it never ran, to the likeliest project."""
    live = set()
    for log in {each.log.database_id: each.log for each in shares if each.log}.values():
        on_database = [each for each in shares if each.log and each.log.database_id == log.database_id]
        stored = log.definitions()
        broken = [suite for suite in folders.suites if suite.fault and suite.enabled]
        faults = {each.id: suite.fault for suite in broken for each in folders.checks_of_broken(suite, stored)}
        for key, definition in _updated_from_files(stored, folders).items():
            if not definition.retired:
                live.add(key)
            candidates = [
                each for each in on_database if definition.project_schema.lower() in ("", each.schema.lower())
            ]
            _assign(definition, candidates, faults.get(key))
    for key, (suite, check) in folders.checks.items():
        if key not in live:
            candidates = projects_named(suite.project, shares) if suite.project else list(shares)
            _assign(folders.definition(suite, check), candidates)


def _updated_from_files(stored: dict[str, CheckDefinition], folders: Folders) -> dict[str, CheckDefinition]:
    """Apply what has changed in the files since the checks last ran."""
    definitions = stored | {each.id: each for each in folders.newly_retired(stored)}
    clashing = folders.clashing_ids(stored)
    for key, old in definitions.items():
        if key in folders.checks and key not in clashing and not old.retired:
            suite, check = folders.checks[key]
            # Which tables its SQL reads was worked out when it ran.
            current = folders.definition(suite, check, old.tables if check.sql else ())
            definitions[key] = replace(current, project_schema=old.project_schema)
    return definitions


def _assign(definition: CheckDefinition, candidates: Sequence[Share], fault: str | None = None) -> None:
    if likeliest := projects_with(definition.tables[0] if definition.tables else (), candidates):
        likeliest[0].definitions[definition.id] = definition
        if fault:
            likeliest[0].faults[definition.id] = fault
