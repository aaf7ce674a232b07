"""Open the warehouse that a connection's settings name. The drivers are imported only at that point."""

from collections.abc import Iterator
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING

from report.config import Connection, Settings

if TYPE_CHECKING:
    import sqlalchemy as sa

    from report.warehouse import Warehouse
    from report.warehouse.target import Target


def open_warehouse(connection: Connection, *, for_report: bool = False) -> "Warehouse":
    from report.warehouse import connect

    return connect(
        url=connection.url,
        engine=connection.engine,
        schema=next(iter(connection.schema), None),
        profile=connection.profile,
        profiles_dir=connection.profiles_dir,
        target=connection.profile_target,
        project_dir=connection.project_dir,
        for_report=for_report,
        # A report needs pandas next, and loading it fills the wait for the login and the catalog.
        before_login=Thread(target=import_module, args=("pandas",)).start if for_report else lambda: None,
    )


def readers(settings: Settings) -> Iterator["Target | sa.URL"]:
    """Yield the URL or the profile's output of each warehouse, whose login the store may share."""
    from report.warehouse.profiles import load_profile
    from report.warehouse.urls import parse_url

    for project in settings.projects:
        given = project.connection
        if given.url or given.engine:
            yield parse_url(given.url or given.engine.url)
        else:
            profiles_dir, project_dir = (each and each.expanduser() for each in (given.profiles_dir, given.project_dir))
            yield load_profile(given.profile, profiles_dir, given.profile_target, project_dir).target
