"""Compares the incidents in the window with what a destination was last sent.

Results can vanish or change after an alert, so the last notification is compared with the present state, and not only
with the results that came later.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from math import inf

from report.aggregator.alerts import drops, subjects
from report.aggregator.alerts.observation import Observation
from report.config.alerts import hours
from report.config.destinations import Alerts
from report.model.alerts import RETENTION_SECONDS, Alert, AlertEvent, AlertSubject, Notification
from report.model.copying import replace
from report.model.findings import Findings, Incident, Job, TableState
from report.model.history import Status, kind_of
from report.model.wording import HOUR


@dataclass
class AlertChanges:
    # The alerts of one subject are in the order in which they happened.
    alerts: list[Alert] = field(default_factory=list)
    # These are recorded without an alert, such as incidents that came and went within the suppression interval.
    unsent: list[Notification] = field(default_factory=list)


def find_changes(
    observation: Observation,
    routed: Collection[Incident],
    ledger: Mapping[str, Notification],
    seen_until: float | None,
    settings: Alerts,
) -> AlertChanges:
    """`seen_until` is None for a new destination, which hears only of open incidents."""
    as_of = observation.findings.as_of
    since = as_of if seen_until is None else max(seen_until, as_of - RETENTION_SECONDS)
    # Only a subject's latest incident is sent, so that a flapping test gives one alert a run.
    latest = {
        each.subject: each
        for each in reversed(observation.findings.incidents)
        if each in routed and (each.closed_at is None or (each.closed_at > since and not each.removed))
    }
    latest |= {key: drop.incident for key, drop in observation.drops.items() if drop.incident in routed}
    changes = AlertChanges()
    for subject_id in sorted({*latest, *ledger}):
        last = ledger.get(subject_id)
        if last and observation.is_older_than(last):
            continue
        if last and last.closed_at is None and (closing := _closing_alert(last, observation)):
            changes.alerts.append(closing)
            last = closing.notification
        if (incident := latest.get(subject_id)) and (subject := observation.subject(subject_id)):
            _add_incident(subject_id, incident, subject, last, observation, settings, changes)
    return changes


def _closing_alert(last: Notification, observation: Observation) -> Alert | None:
    """Returns the alert on the end of an incident that the destination knows as open, if it has ended."""
    subject = observation.subject(last.subject)
    is_drop = last.category == "volume"
    find_end = _end_of_drop if is_drop else _end_of_known
    end = find_end(last, subject, observation) if subject else _end_of_unknown(last, observation)
    if not end:
        return None
    event, closed_at = end
    known_until = closed_at if event == "closed" and not is_drop else last.known_until
    last = replace(last, closed_at=closed_at, known_until=known_until, read_at=observation.read_at)
    is_build = (subject.category if subject else last.category) == "model"
    # The window may hold nothing of the incident but its end.
    remembered = Incident(
        subject=last.subject.removeprefix(drops.PREFIX),
        kind="volume" if is_drop else "job" if kind_of(last.subject) == "job" else "build" if is_build else "test",
        status=last.statuses[-1],
        opened_at=last.opened_at,
        closed_at=closed_at,
        at_least=not is_drop,
        run="",
        message="",
        amount=None,
    )
    found = next((each for each in (subject.incidents if subject else ()) if each.closed_at == closed_at), remembered)
    return Alert(event, replace(found, opened_at=last.opened_at, removed=event == "removed"), last, subject)


def _end_of_known(
    last: Notification, subject: AlertSubject, observation: Observation
) -> tuple[AlertEvent, float] | None:
    state, as_of = subject.state, observation.findings.as_of
    if fixed_at := _first_recovery(subject, after=last.known_until):
        return "closed", fixed_at
    if state.incident:
        return None
    removed_at = next((each.closed_at for each in reversed(subject.incidents) if each.removed), None)
    if removed_at or state.removed:
        return "removed", max(removed_at or as_of, last.opened_at)
    if state.last_verdict == "pass" and (passed_at := state.last_verdict_at or 0) > last.opened_at:
        return "closed", passed_at
    # A failure that merely left the window still stands.
    # So does one whose artifacts dbt has overwritten.
    keeps_runs = observation.history.projects[state.project].has_elementary or kind_of(state.id) == "check"
    if state.last_verdict == "pass" or (keeps_runs and observation.in_window(last.opened_at)):
        return "withdrawn", as_of
    return None


def _end_of_drop(
    last: Notification, subject: AlertSubject, observation: Observation
) -> tuple[AlertEvent, float] | None:
    as_of, table = observation.findings.as_of, last.subject.removeprefix(drops.PREFIX)
    own = next((each for each in subject.findings.sharp_drops if each.subject == table), None)
    if own and own.since > last.known_until:
        # It recovered unseen, and this is a new stretch.
        return "closed", max(_passes(subject, last.known_until, own.since), default=own.since)
    if own or subject.drop:
        return None
    if subject.state.removed:
        return "removed", as_of
    if builds := _passes(subject, last.opened_at):
        return "closed", builds[-1]
    return ("withdrawn", as_of) if observation.in_window(last.opened_at) else None


def _end_of_unknown(last: Notification, observation: Observation) -> tuple[AlertEvent, float] | None:
    """A subject that is absent was removed only if the history would otherwise have held it."""
    whole, history = observation.whole_project, observation.history
    match kind_of(last.subject):
        case "job":
            is_gone = (whole.latest_result_at or 0) > last.known_until
        case "check":
            is_gone = not observation.in_window(last.known_until)
        case "test" if history.lacks("tests"):
            is_gone = False
        case "unit_test" if models := _models_of(last.subject, whole):
            # No metadata lists unit tests, but a build of a model runs all that it has.
            runs = (history.runs.get(model.run) for model in models if model.status == "pass")
            is_gone = any(run and run.command == "build" for run in runs)
        case _:
            is_gone = any(node.in_metadata and node.kind != "table" for node in history.nodes.values())
    return ("removed", whole.as_of) if is_gone else None


def _models_of(unit_test: str, findings: Findings) -> list[TableState]:
    """Apart from the kind, a unit test's id starts with the id of its model."""
    as_model = unit_test.replace("unit_test", "model", 1)
    return [table for key, table in findings.tables.items() if as_model.startswith(f"{key}.") and not table.removed]


def _first_recovery(subject: AlertSubject, after: float) -> float | None:
    state = subject.state
    if isinstance(state, Job):
        ends = [each.closed_at for each in subject.incidents if each.closed_at is not None and not each.removed]
        if not state.incident and not any(each.removed for each in subject.incidents):
            ends.append(state.last_started_at)
        return next((end for end in ends if end > after), None)
    return next(iter(_passes(subject, after)), None)


def _passes(subject: AlertSubject, after: float, before: float = inf) -> list[float]:
    rows = slice(subject.state.rows.start, subject.state.rows.stop)
    times, statuses = (subject.findings.executions[column].to_numpy()[rows] for column in ("at", "status"))
    return list(map(float, times[(statuses == Status.PASS) & (times > after) & (times < before)]))


def _add_incident(
    subject_id: str,
    incident: Incident,
    subject: AlertSubject,
    last: Notification | None,
    observation: Observation,
    settings: Alerts,
    changes: AlertChanges,
) -> None:
    state, as_of = subject.state, observation.findings.as_of
    story = subject.drop.story if subject.drop else None
    if incident.acknowledged or (story and story.is_known):
        if last and last.closed_at is None and last.acknowledged_at is None and not subject.drop:
            changes.unsent.append(replace(last, acknowledged_at=as_of, read_at=observation.read_at))
        return
    interval = _suppression_seconds(subject, settings) if last else 0
    suppressed = last is not None and as_of < last.sent_at + interval
    if last and suppressed:
        observation.horizon.watch(last.sent_at + interval)
    latest = Notification(
        subject=subject_id,
        statuses=(incident.status,),
        opened_at=incident.opened_at,
        closed_at=incident.closed_at,
        known_until=incident.closed_at or max(state.last_verdict_at or 0, incident.opened_at),
        sent_at=as_of,
        read_at=observation.read_at,
        title=f"Rows of {state.title}" if subject.drop else state.title,
        category=subject.category,
    )
    if last and last.closed_at is None:
        is_worse = incident.status not in (*last.statuses, "warn")
        if incident.closed_at is None and (is_worse or _is_lapse_unsent(incident, last)) and not suppressed:
            latest = replace(
                last,
                statuses=(*(each for each in last.statuses if each != incident.status), incident.status),
                acknowledged_at=None,
                known_until=latest.known_until,
                sent_at=as_of,
                read_at=latest.read_at,
                title=latest.title,
                category=latest.category,
            )
            event: AlertEvent = "worsened" if is_worse else "lapsed"
            changes.alerts.append(Alert(event, replace(incident, opened_at=last.opened_at), latest, subject))
    elif incident.closed_at is None:
        # An incident that was wrongly sent as closed is sent again, even within the interval.
        if not suppressed or (last and incident.opened_at <= last.known_until):
            changes.alerts.append(Alert("opened", incident, latest, subject))
    elif not last or incident.opened_at > (last.closed_at or 0):
        if last and suppressed:
            changes.unsent.append(replace(latest, sent_at=last.sent_at))
        else:
            changes.alerts.append(Alert("passed", incident, latest, subject))


def _is_lapse_unsent(incident: Incident, last: Notification) -> bool:
    """The ledger shows a lapse whose time is unknown, and the time shows one whose entry no run saw in force."""
    lapse = incident.lapse
    return lapse is not None and (last.acknowledged_at is not None or last.sent_at < (lapse.at or 0))


def _suppression_seconds(subject: AlertSubject, settings: Alerts) -> float:
    own = subjects.meta_setting(subject.state, subject.findings, "alert_suppression_interval", hours)
    if own is None or settings.override_dbt_project_config:
        return settings.suppression_interval * HOUR
    return own * HOUR
