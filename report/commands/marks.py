"""Finds the manifests from which `check` learns which tables are private, where there is no Elementary to ask."""

from math import inf
from pathlib import Path

from report.config import Connection
from report.model.artifacts import Archive
from report.model.history import Node
from report.store import Store


def tables_in_manifests(connection: Connection, store: Store, *, has_elementary: bool) -> list[dict[str, Node]]:
    """A manifest can only make a table private, so every one at hand is read."""
    if has_elementary and not connection.artifacts:
        return []
    from report.reader.artifacts.folders import ArtifactFolders
    from report.reader.artifacts.tables import tables_by_target
    from report.store.recordings.archive import recorded_projects

    own = (connection.project_dir or Path()).expanduser() / "target" / "manifest.json"
    paths = connection.artifacts or ((own,) if own.is_file() else ())
    archives: list[Archive] = [ArtifactFolders(paths), *recorded_projects(store, inf).values()]
    return [tables for archive in archives for tables in tables_by_target(archive)]
