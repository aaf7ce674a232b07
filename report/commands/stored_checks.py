"""The suites and the store that a report draws on. Most reports have neither, and then import nothing for them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from report.commands.connections import open_warehouse, readers
from report.config import Connection, Settings
from report.model.copying import replace
from report.model.errors import UsageError
from report.model.history import History
from report.model.options import DEFAULT_STORE, Options

if TYPE_CHECKING:
    from report.checks.model import Suite
    from report.store import Store
    from report.store.checks import CheckLog
    from report.warehouse import Warehouse


class ProjectHistory(NamedTuple):
    history: History
    # Its name in dqreport.yml, if it has one.
    name: str | None
    schema: str
    log: "CheckLog | None"
    # These two are as in Analysis.
    source: str
    origin: str


@dataclass
class CheckSources:
    suites: Sequence["Suite"] = ()
    paths: Sequence[Path] = ()
    # The store, if there is one and it holds checks.
    store: "Store | None" = None
    owns_store: bool = False
    notices: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.store) or any(suite.checks for suite in self.suites)

    def log_of(self, warehouse: "Warehouse") -> "CheckLog | None":
        if not self.store:
            return None
        from report.store.identities import log_of, store_folder

        return log_of(self.store, warehouse.identity(store_folder(self.store)))

    def log_beside_artifacts(self, connection: Connection) -> "CheckLog | None":
        """Artifacts do not say which database they are of. One that is named is asked, or else the store's only one."""
        if not self.store:
            return None
        if connection.url or connection.engine or connection.profile or connection.profile_target:
            with open_warehouse(connection) as warehouse:
                return self.log_of(warehouse)
        from report.store.identities import only_log

        if not (log := only_log(self.store)):
            self.notices.append(
                "The results of checks are left out, as the store does not show which database is meant. "
                "Name it with --url or --profile."
            )
        return log

    def added_to(self, projects: Sequence[ProjectHistory], options: Options) -> list[History]:
        histories = [each.history for each in projects]
        histories[0] = replace(histories[0], notices=[*histories[0].notices, *self.notices])
        if not self:
            return histories
        from report.checks.catalog import KnownTables
        from report.checks.definitions import Folders
        from report.checks.sharing import Share, share_out
        from report.reader.assembly import extend
        from report.reader.checks.source import ChecksSource

        shares = [
            Share(each.name, each.schema, KnownTables(each.history.nodes.values()), each.log) for each in projects
        ]
        share_out(Folders(self.suites, self.paths, self.owns_store), shares)
        return [
            extend(
                history, ChecksSource(share.log, share.definitions, share.faults, share.known.named, options), options
            )
            for history, share in zip(histories, shares, strict=True)
        ]


@contextmanager
def open_checks(settings: Settings) -> Iterator[CheckSources]:
    sources = CheckSources(paths=settings.suite_paths, owns_store=not settings.store)
    if sources.paths:
        from report.checks.files import read_suites

        sources.suites = read_suites(sources.paths)
    faults = list(dict.fromkeys(suite.fault for suite in sources.suites if suite.fault))
    sources.notices += [f"A suite could not be read, so its checks cannot run. {fault}" for fault in faults]
    with ExitStack() as opened:
        if settings.store or Path(DEFAULT_STORE).exists():
            from report.store import open_existing_store
            from report.store.checks import holds_checks

            store = opened.enter_context(open_existing_store(settings.store, readers(settings)))
            if store is None and settings.store:
                sources.notices.append("The store that was given does not exist yet, so no check has a result.")
            sources.store = store if store and holds_checks(store) else None
        # Other tools keep their files in a folder named checks too, so only a place that was given must hold a suite.
        if faults and settings.suites and not sources:
            raise UsageError(faults[0])
        yield sources
