"""The `connections` key, and the list of projects that a report covers."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from report.config import values
from report.config.settings import Connection
from report.model.copying import replace

MAX_PROJECTS = 100
WAYS_TO_CONNECT = ({"engine"}, {"url"}, {"profile", "profile_target", "profiles_dir"})
_ENTRY_KEYS = (
    *("name", "url", "profile", "profile_target", "profiles_dir", "project_dir", "schema", "dbt_target"),
    "artifacts",
)


@dataclass(frozen=True)
class ProjectConnection:
    # This connection names at most one schema.
    connection: Connection
    name: str | None = None
    dbt_targets: tuple[str, ...] = ()


def read_connections(value: object) -> tuple[dict[str, Any], ...]:
    entries = []
    for number, given in enumerate(values.entries(value, _ENTRY_KEYS), start=1):
        entry = {}
        for key, each in given.items():
            reader = values.text if key == "name" else values.reader_of(key)
            with values.error_prefix(f"has a fault in entry {number}: its {key}"):
                # An unset variable must not quietly fall back on another project's warehouse.
                if each is None or not (read := reader(each)):
                    raise ValueError("is empty. Give it a value, or leave the key out.")
            entry[key] = read
        if sum(bool(way & entry.keys()) for way in WAYS_TO_CONNECT) > 1:
            raise ValueError(f"has both a URL and a profile in entry {number}. Give only one.")
        entries.append(entry)
    if len(entries) > MAX_PROJECTS:
        raise ValueError(f"has more than {MAX_PROJECTS} entries. Split the report.")
    return tuple(entries)


def overruled_by(names: Collection[str]) -> set[str]:
    """Return the settings that belong to other ways to connect than the one that these settings use, if any."""
    other_ways = [way for way in WAYS_TO_CONNECT if way.isdisjoint(names)]
    return set().union(*other_ways) if len(other_ways) < len(WAYS_TO_CONNECT) else set()


def list_projects(default: Connection, entries: tuple[dict[str, Any], ...]) -> list[ProjectConnection]:
    """An entry inherits what it leaves out from the default connection, unless it connects in another way."""
    projects: list[ProjectConnection] = []
    for entry in entries or ({},):
        overruled = overruled_by(entry)
        merged = {key: entry.get(key, value) for key, value in vars(default).items() if key not in overruled}
        connection = Connection(**merged)
        schemas = connection.schema[:1] if connection.artifacts else connection.schema
        for each in [replace(connection, schema=(name,)) for name in schemas] or [connection]:
            project = ProjectConnection(each, entry.get("name"), entry.get("dbt_target", ()))
            # A project that is named twice must not count twice.
            if project not in projects:
                projects.append(project)
    return projects
