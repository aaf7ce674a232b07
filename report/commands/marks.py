"""Finds the manifests from which `check` learns which tables are private, where there is no Elementary to ask."""

from collections.abc import Collection
from math import inf
from pathlib import Path

from report.config import Connection
from report.model.artifacts import Archive
from report.model.history import Node
from report.store import Store


def tables_in_manifests(connections: Collection[Connection], store: Store) -> list[dict[str, Node]]:
    """A manifest can only make a table private, so every one at hand is read."""
    if not connections:
        return []
    from report.reader.artifacts.folders import ArtifactFolders
    from report.reader.artifacts.tables import tables_by_target
    from report.store.recordings.archive import recorded_projects

    folders = map(ArtifactFolders, dict.fromkeys(map(_artifacts, connections)))
    archives: list[Archive] = [*folders, *recorded_projects(store, inf).values()]
    return [tables for archive in archives for tables in tables_by_target(archive)]


def _artifacts(connection: Connection) -> tuple[Path, ...]:
    own = (connection.project_dir or Path()).expanduser() / "target" / "manifest.json"
    return connection.artifacts or ((own,) if own.is_file() else ())
