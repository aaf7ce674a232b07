"""The spells in which `monitor` has nothing to send, and what shows that the store has changed under one."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from report.model.history import kind_of
from report.store.checks import RUNNING, CheckLog
from report.store.database import Conflict, Store
from report.store.locks import live_tokens
from report.store.recordings.tables import invocations
from report.store.retries import retried
from report.store.tables import alerts, check_runs, key, quiet_spells
from report.warehouse.functions import Count


class Unsettled(Exception):
    """No fingerprint can be taken now, so only a full read can tell what has changed."""


@dataclass(frozen=True, kw_only=True)
class QuietSpell:
    """A full run left nothing due, and nothing will be while its fingerprint and its scope's ledgers stay the same."""

    fingerprint: str
    scope: str
    # The fingerprint of those ledgers.
    ledgers: str
    # It holds for the windows that end between these two times, so they follow --as-of.
    starts_at: float
    ends_at: float
    # This is by the machine's clock, so that it also ends under an --as-of that never moves.
    expires_at: float
    notices: list[str]


@retried
def find_spell(store: Store, fingerprint: str, as_of: float) -> QuietSpell | None:
    """Returns the spell that still holds. It takes no lock, since a run that is sending now can count as the later."""
    spells = quiet_spells.c
    lasts = spells.starts_at <= as_of, spells.ends_at > as_of, spells.expires_at > time.time()
    with store.reading() as connection:
        row = connection.execute(quiet_spells.select().where(spells.fingerprint == fingerprint, *lasts)).first()
    if not row or row.ledgers != ledgers_fingerprint(store, row.scope):
        return None
    return QuietSpell(**row._asdict() | {"notices": json.loads(row.notices)})


@retried
def record_spell(store: Store, spell: QuietSpell) -> None:
    is_outdated = (quiet_spells.c.fingerprint == spell.fingerprint) | (quiet_spells.c.expires_at < time.time())
    # A run that has just recorded the same fingerprint is as right as this one.
    with suppress(Conflict), store.writing() as connection:
        connection.execute(quiet_spells.delete().where(is_outdated))
        connection.execute(quiet_spells.insert().values(asdict(spell) | {"notices": json.dumps(spell.notices)}))


@retried
def ledgers_fingerprint(store: Store, scope: str) -> str:
    """A run with other settings may write to the same ledgers."""
    times = (alerts.c[name] for name in ("opened_at", "closed_at", "known_until", "sent_at", "acknowledged_at"))
    query = sa.select(alerts.c.id, alerts.c.subject, alerts.c.statuses, *times).where(alerts.c.scope == key(scope))
    with store.reading() as connection:
        rows = connection.execute(query.order_by(alerts.c.id))
        # Every full run stamps an exposure's row anew, which must not end the spells of the others.
        return key([row[:3] if kind_of(row.subject) == "exposure" else row[:] for row in rows])


@retried
def checks_fingerprint(log: CheckLog, as_of: float) -> object:
    """A run's results change only while it runs. What lies after the window counts once the clock reaches it."""
    runs = check_runs.c
    begun = (runs.place == key(log.database_id), runs.started_at < as_of + 1)
    ended = sa.case((runs.finished_at <= as_of, runs.finished_at))
    summary = sa.select(Count(), sa.func.max(runs.started_at), Count(ended), sa.func.max(ended))
    with log.store.reading() as connection:
        totals = tuple(connection.execute(summary.where(*begun)).one())
        running = set(connection.scalars(sa.select(runs.id).where(*begun, runs.state == RUNNING)))
        if running & live_tokens(connection):
            raise Unsettled
    definitions = sorted(log.definitions().items())
    return log.database_id, totals, sorted(running), definitions, log.has_other_databases()


@retried
def recordings_fingerprint(store: Store) -> str:
    """An entry holds the digests of all its texts."""
    with store.reading() as connection:
        return key([tuple(row) for row in connection.execute(invocations.select().order_by(invocations.c.id))])
