"""The ledgers, which record what each destination was sent."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from typing import Any

import sqlalchemy as sa

from report.model.alerts import RETENTION_SECONDS, AlertSelection, Notification, Route
from report.model.errors import ReportError
from report.model.wording import HOUR
from report.store.database import Store
from report.store.locks import locked
from report.store.retries import retried
from report.store.tables import alerts, key, watches

# A run waits for another rather than leave the alerts to it, since the other may have read fewer results.
_LOCK_TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Ledger:
    """What one destination was sent about one scope, which is a project and its environment."""

    store: Store
    scope: str
    destination: str
    # A digest of the selection and rules. Each view has its own `seen_until`, so a new one brings up no old incidents.
    view: str = ""
    # The destination's name, if it is a Slack channel from dbt's meta, which may stop naming it.
    meta_channel: str | None = None

    @classmethod
    def of_route(cls, store: Store, scope: str, route: Route, selection: AlertSelection) -> "Ledger":
        """The view leaves out the order and names of rules and filters, which change nothing."""
        rules = {key(rule.select, sorted(rule.statuses), sorted(rule.categories)) for rule in route.rules}
        filters = [
            sorted((name, sorted(values)) for name, values in conditions)
            for conditions in (selection.filters, selection.excludes)
        ]
        view = key(selection.select, selection.exclude, filters, sorted(rules))
        return cls(store, scope, route.destination.key, view, route.meta_channel)

    @retried
    def notifications(self) -> dict[str, Notification]:
        columns = [alerts.c[each.name].label(each.name) for each in fields(Notification)]
        with self.store.reading() as connection:
            rows = [row._asdict() for row in connection.execute(sa.select(*columns).where(alerts.c.feed == self.feed))]
        for row in rows:
            row["statuses"] = tuple(row["statuses"].split(","))
            row["cause_owners"] = tuple(json.loads(row["cause_owners"] or "[]"))
        return {row["subject"]: Notification(**row) for row in rows}

    def record(self, notifications: Iterable[Notification]) -> None:
        shared = {"feed": self.feed, "scope": key(self.scope), "meta_channel": self.meta_channel}
        rows = {}
        for each in notifications:
            encoded = {"statuses": ",".join(each.statuses), "cause_owners": json.dumps(each.cause_owners)}
            rows[each.subject] = asdict(each) | shared | encoded | {"id": key(self.feed, each.subject)}
        if rows:
            self._replace(list(rows.values()))

    @retried
    def _replace(self, rows: list[dict[str, Any]]) -> None:
        # A message that was sent must be recorded, even if the lock has expired meanwhile.
        with self.store.writing(needs_locks=False) as connection:
            outdated = [{"outdated": row["id"]} for row in rows]
            connection.execute(alerts.delete().where(alerts.c.id == sa.bindparam("outdated")), outdated)
            connection.execute(alerts.insert(), rows)

    @retried
    def clear(self) -> None:
        with self.store.writing() as connection:
            connection.execute(alerts.delete().where(alerts.c.feed == self.feed))

    @retried
    def seen_until(self) -> float | None:
        """Returns the time of the latest result in the last run that delivered everything, if there was one."""
        with self.store.reading() as connection:
            seen: float | None = connection.scalar(sa.select(watches.c.seen_until).where(watches.c.id == self.watch))
        return seen

    @retried
    def mark_seen(self, until: float) -> None:
        with self.store.writing() as connection:
            connection.execute(watches.delete().where(watches.c.id == self.watch))
            connection.execute(watches.insert().values(id=self.watch, seen_until=until))

    @property
    def feed(self) -> str:
        return key(self.scope, self.destination)

    @property
    def watch(self) -> str:
        return key(self.feed, self.view)


@contextmanager
def monitor_lock(store: Store, scope: str | None = None) -> Iterator[None]:
    """Keeps other runs from a scope's ledgers or, without a scope, from choosing one."""
    with locked(store, "monitor" if scope is None else f"monitor {scope}", _LOCK_TIMEOUT_SECONDS) as is_held:
        if not is_held:
            raise ReportError("Another `dqreport monitor` is still sending. Nothing is lost: run this one again.")
        yield


def incident_id(scope: str, notification: Notification) -> str:
    """Every alert on one incident has this id, so that a receiver can match its end to its start."""
    return key(scope, notification.subject, notification.opened_at)[:16]


@retried
def meta_channels_with_open_incidents(store: Store, scope: str) -> list[str]:
    is_open = (alerts.c.scope == key(scope), alerts.c.closed_at.is_(None), alerts.c.meta_channel.is_not(None))
    with store.reading() as connection:
        return sorted(set(connection.scalars(sa.select(alerts.c.meta_channel).where(*is_open))))


@retried
def prune(store: Store, as_of: float, suppression_hours: float) -> None:
    """The row of an open incident stays however old it is, since its end has yet to be sent."""
    before = as_of - max(RETENTION_SECONDS, suppression_hours * HOUR)
    with store.writing() as connection:
        connection.execute(alerts.delete().where(alerts.c.closed_at < before, alerts.c.sent_at < before))
        connection.execute(watches.delete().where(watches.c.seen_until < before))
