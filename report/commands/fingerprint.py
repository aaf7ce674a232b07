"""A digest of everything but the clock and the ledgers that decides what `monitor` sends."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata

from report.commands.artifacts import suggesting_artifacts
from report.commands.connections import open_warehouse
from report.commands.stored_checks import CheckSources, open_checks
from report.config import Connection, Settings
from report.config.destinations import Chat, Mail, Publishing
from report.model.alerts import Destination
from report.model.copying import replace
from report.model.errors import QueryError
from report.reader.elementary.fingerprint import fingerprint
from report.store import Store
from report.store.checks import CheckLog
from report.store.quiet import Unsettled, checks_fingerprint, recordings_fingerprint
from report.store.tables import key


def take_fingerprint(
    settings: Settings, destinations: Sequence[Sequence[Destination]], store: Store, as_of: float
) -> str | None:
    """`destinations` are the default ones and each rule's. Returns None if only a full read can tell."""
    parts: list[object] = [_version(), _without_secrets(settings), destinations]
    with suppress(Unsettled), open_checks(settings) as checks:
        parts += [checks.suites, checks.notices, [path.resolve() for path in checks.paths]]
        for project in settings.projects:
            if settings.recorded or project.connection.artifacts:
                source = recordings_fingerprint(store) if settings.recorded else _of_artifacts(project.connection)
                log = checks.log_beside_artifacts(project.connection)
            else:
                source, log = _of_warehouse(project.connection, checks)
            parts += [project.name, project.dbt_targets, source, log and checks_fingerprint(log, as_of)]
        return key(repr(parts))
    return None


def _version() -> str:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version("dqreport")
    return ""


def _without_secrets(settings: Settings) -> object:
    """A password could be guessed from its digest. What a login leads to counts in its place."""
    rest = replace(
        settings,
        report=replace(settings.report, as_of=None, quiet_logs=False),
        connection=Connection(),
        connections=(),
        store=None,
        mail=Mail(),
        chat=Chat(),
        publish=Publishing(),
        # A set is written in another order by each process.
        given=frozenset(),
    )
    return rest, "days_back" in settings.given, bool(settings.report.as_of), bool(settings.chat.slack_token)


def _of_warehouse(connection: Connection, checks: CheckSources) -> tuple[object, CheckLog | None]:
    with suggesting_artifacts(connection):
        warehouse = open_warehouse(connection)
    with warehouse:
        try:
            rows = fingerprint(warehouse)
        except QueryError:
            # The full read may still succeed, or else says what is wrong.
            raise Unsettled from None
        # A file's size and time also show rows that were changed in place.
        file = warehouse.identity(None) if warehouse.kind == "duckdb" else None
        place = warehouse.description, warehouse.schema, warehouse.schema_origin, warehouse.dbt_targets()
        return (place, file, rows), checks.log_of(warehouse)


def _of_artifacts(connection: Connection) -> object:
    from report.reader.artifacts.folders import artifact_files

    try:
        files = {file.absolute(): file.stat() for given in connection.artifacts for file in artifact_files(given)}
    except OSError:
        raise Unsettled from None
    return [(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in files.items()]
