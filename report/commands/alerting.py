"""A full run of `monitor`: read the history, send what has changed, and record it only once it has arrived."""

import time
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

from report.aggregator.alerts import filters
from report.aggregator.alerts.changes import AlertChanges, find_changes
from report.aggregator.alerts.grouping import group_alerts
from report.aggregator.alerts.observation import Observation
from report.aggregator.alerts.routing import Router
from report.aggregator.alerts.threads import with_stories
from report.commands.analysis import Analysis, analyse
from report.commands.channels import Channels
from report.commands.owners import notify_owners
from report.config import Settings
from report.deliver.alerts import AlertSender
from report.deliver.dispatcher import Dispatcher
from report.model.alerts import Alert, AlertSelection, Notification, Route
from report.model.copying import replace
from report.model.errors import ReportError
from report.model.findings import Findings
from report.model.wording import HOUR
from report.render.alerts import alert_message
from report.render.stories import title
from report.store import Store
from report.store.alerts import Ledger, incident_id, meta_channels_with_open_incidents, monitor_lock, prune
from report.store.format_1 import Format1Ledgers
from report.store.quiet import QuietSpell, ledgers_fingerprint, record_spell
from report.store.scopes import find_scope


def send_due_alerts(
    settings: Settings, store: Store, channels: Channels, dispatcher: Dispatcher, fingerprint: str | None
) -> list[str]:
    """Returns the notices. The fingerprint was taken before this read, so that it hides no later change."""
    started_at = time.time()
    analysis = analyse(settings, dispatcher.on_step, needs_page=False)
    findings, alerts, is_dry_run = analysis.findings, settings.alerts, bool(dispatcher.dry_run)
    observation = Observation(
        analysis.history,
        findings,
        partial(_without_selection, analysis),
        started_at,
        lambda story: str(title(story, findings)),
        analysis.options.horizon,
    )
    router = Router(alerts, channels.default, channels.destinations, has_slack_token=bool(settings.chat.slack_token))
    has_filters = alerts.filters or alerts.excludes
    unknown_values = list(filters.unknown_values(observation.whole_project, alerts)) if has_filters else []
    filter_error = filters.why_nothing_passes(findings, alerts)

    with nullcontext() if is_dry_run else monitor_lock(store):
        scope = find_scope(
            store, analysis.history, findings, analysis.options, analysis.origin, remember=not is_dry_run
        )
    with nullcontext() if is_dry_run else monitor_lock(store, scope):
        routes = router.routes(observation, meta_channels_with_open_incidents(store, scope))
        notices = [*findings.notices, *unknown_values, *router.warnings(observation, routes)]
        if filter_error:
            # The filter may name a test that was just removed, so alerts on the end of an incident are still sent.
            routes = [replace(route, incidents=set()) for route in routes]
        run = _AlertRun(settings, observation, scope, store, channels, dispatcher)
        notices += run.send(routes)
        if alerts.notify_exposure_owners:
            notices += notify_owners(settings, observation, store, scope, channels, dispatcher)
        if not is_dry_run:
            prune(store, findings.as_of, alerts.suppression_interval)
        spell = run.quiet_spell(routes, fingerprint, notices) if fingerprint and not dispatcher.failures else None
    if filter_error:
        raise ReportError(" ".join([filter_error, *unknown_values, *dispatcher.failures]))
    # This is the last write, so that a run that is killed at any other is followed by a full one.
    if spell:
        record_spell(store, spell)
    return notices


def _without_selection(analysis: Analysis) -> Findings:
    if analysis.options.select or analysis.options.exclude:
        analysis = replace(analysis, options=replace(analysis.options, select=None, exclude=None))
    return analysis.findings


def _contents(alert: Alert) -> tuple[object, ...]:
    """Two alerts with the same contents read alike."""
    update = alert.update
    story = (update.id, update.change, len(update.still_open)) if update else None
    return alert.event, alert.notification.subject, alert.notification.opened_at, story


@dataclass(frozen=True)
class _AlertRun:
    """The work that is done while the scope is locked: read the ledgers, send, and record what arrived."""

    settings: Settings
    observation: Observation
    scope: str
    store: Store
    channels: Channels
    dispatcher: Dispatcher

    def send(self, routes: list[Route]) -> list[str]:
        """Returns the failures that are only notices."""
        format_1 = Format1Ledgers(self.store, self.scope, routes, self._selection)
        if not self.dispatcher.dry_run:
            format_1.adopt()
        due = {route: self._due_alerts(route, format_1) for route in routes}
        # Recipients on one list who are due the same alerts share a mail.
        batches = defaultdict(list)
        for route, alerts in due.items():
            batches[route.destination.channel_key, tuple(map(_contents, alerts))].append(route)
        notices, failures = [], self.dispatcher.failures
        for batch in batches.values():
            earlier = len(failures)
            self._send_batch(batch, due)
            # No setting can remove a retired channel, so one that no longer exists must not fail every run.
            if batch[0].is_retired:
                notices += failures[earlier:]
                del failures[earlier:]
        return notices

    def quiet_spell(self, routes: list[Route], fingerprint: str, notices: list[str]) -> QuietSpell | None:
        """Says for how long later runs need not read, unless a run right after this one would have work to do."""
        for route in routes:
            ledger = self._ledger(route)
            changes = self._changes(route, ledger.notifications(), ledger.seen_until())
            if changes.alerts or changes.unsent:
                return None
        as_of, longest = self.observation.findings.as_of, self.settings.alerts.full_read_interval * HOUR
        return QuietSpell(
            fingerprint=fingerprint,
            scope=self.scope,
            ledgers=ledgers_fingerprint(self.store, self.scope),
            starts_at=as_of,
            ends_at=min(self.observation.horizon.first_from(as_of), as_of + longest),
            expires_at=self.observation.started_at + longest,
            notices=notices,
        )

    def _changes(self, route: Route, known: dict[str, Notification], seen_until: float | None) -> AlertChanges:
        changes = find_changes(self.observation, route.incidents, known, seen_until, self.settings.alerts)
        return with_stories(changes, known, self.observation, partial(incident_id, self.scope))

    def _due_alerts(self, route: Route, format_1: Format1Ledgers) -> list[Alert]:
        ledger = self._ledger(route)
        seen_until = ledger.seen_until()
        if is_new := seen_until is None:
            seen_until = format_1.seen_until(route)
        changes = self._changes(route, format_1.notifications(route), seen_until)
        if not self.dispatcher.dry_run:
            ledger.record(changes.unsent)
            # Even if its first message fails, a new destination is due all that happens from now on.
            if is_new:
                ledger.mark_seen(seen_until or self.observation.latest_event_at)
        return changes.alerts

    def _send_batch(self, batch: list[Route], due: dict[Route, list[Alert]]) -> None:
        def record(route: Route, sent: list[Alert]) -> None:
            subjects = {alert.notification.subject for alert in sent}
            if not self.dispatcher.dry_run:
                self._ledger(route).record(
                    each.notification for each in due[route] if each.notification.subject in subjects
                )

        url, id_of = self.settings.report.report_url or "", partial(incident_id, self.scope)
        sender = AlertSender(
            self.dispatcher,
            self.channels.by_key[batch[0].destination.channel_key],
            render=lambda alerts: alert_message(alerts, self.observation.findings, url, id_of),
            before_sending=self.store.confirm_locks,
            on_delivered=record,
        )
        with self.dispatcher.attempt(sender.describe(batch)):
            sender.send(batch, group_alerts(due[batch[0]], self.settings.alerts))
            for route in batch:
                if not self.dispatcher.dry_run and route not in sender.missed:
                    ledger = self._ledger(route)
                    ledger.mark_seen(max(self.observation.latest_event_at, ledger.seen_until() or 0))

    def _ledger(self, route: Route) -> Ledger:
        return Ledger.of_route(self.store, self.scope, route, self._selection)

    @property
    def _selection(self) -> AlertSelection:
        report, alerts = self.settings.report, self.settings.alerts
        return AlertSelection(report.select, report.exclude, alerts.filters, alerts.excludes)
