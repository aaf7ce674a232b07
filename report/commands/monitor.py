"""`monitor`: send each destination what has changed since its last alert.

Most runs find that nothing has, so pandas and the rules are imported only for a full run.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from report.commands.analysis import OnStep
from report.commands.channels import Channels
from report.commands.connections import readers
from report.commands.fingerprint import take_fingerprint
from report.config import Settings
from report.deliver.dispatcher import Dispatcher
from report.deliver.files import check_writable
from report.model.alerts import Destination, Recipients, lacks_recipients
from report.model.errors import ReportError, UsageError
from report.store import open_store
from report.store.database import open_store_for_dry_run
from report.store.quiet import find_spell


@dataclass(frozen=True)
class MonitorResult:
    # A sentence for each message, or one on why there was none.
    delivered: Sequence[str]
    failures: Sequence[str]
    notices: Sequence[str]


def monitor(settings: Settings, on_step: OnStep = lambda step: None) -> MonitorResult:
    channels, dry_run = Channels(settings.mail, settings.chat), settings.report.dry_run
    _require_destination(settings, channels.default)
    # Making the channels checks their settings before the warehouse is read.
    named = (channels.default, *(rule.recipients for rule in settings.alerts.rules))
    destinations = list(map(channels.destinations, named))
    if settings.alerts.notify_exposure_owners:
        _require_mail(settings, channels)
    check_writable([dry_run / "preview"] if dry_run else [])

    dispatcher = Dispatcher(on_step, dry_run)
    notices = []
    if settings.alerts.test:
        _send_test(channels, dispatcher)
    else:
        notices = _send_alerts(settings, destinations, channels, dispatcher)
    dispatcher.finish()
    sent = dispatcher.previews if dry_run else dispatcher.delivered
    quiet = [] if sent or dispatcher.failures else ["Nothing has changed, so no alert was sent."]
    return MonitorResult([*quiet, *dispatcher.delivered], dispatcher.failures, notices)


def _send_test(channels: Channels, dispatcher: Dispatcher) -> None:
    from report.render.alerts import test_message

    for channel in channels.by_key.values():
        with dispatcher.attempt(channel.name):
            dispatcher.send(channel.name, channel, test_message())


def _send_alerts(
    settings: Settings, destinations: list[list[Destination]], channels: Channels, dispatcher: Dispatcher
) -> list[str]:
    """Returns the notices."""
    with (open_store_for_dry_run if dispatcher.dry_run else open_store)(settings.store, readers(settings)) as store:
        as_of, fingerprint = settings.options(now=datetime.now(UTC)).as_of.timestamp(), None
        if settings.alerts.full_read_interval and not dispatcher.dry_run:
            dispatcher.on_step("Looking for changes")
            fingerprint = take_fingerprint(settings, destinations, store, as_of)
        if fingerprint and (spell := find_spell(store, fingerprint, as_of)):
            return spell.notices
        from report.commands.alerting import send_due_alerts

        return send_due_alerts(settings, store, channels, dispatcher, fingerprint)


def _require_destination(settings: Settings, default: Recipients) -> None:
    alerts = settings.alerts
    # The owners of exposures can be the only recipients, but they get no test message and serve no rule.
    only_owners = alerts.notify_exposure_owners and not alerts.rules and not alerts.test
    # With a bot token, dbt's meta may name Slack channels.
    if lacks_recipients(alerts.rules, default) and not settings.chat.slack_token and not only_owners:
        raise ReportError(
            f"No destination is set{' for a rule without recipients' if alerts.rules else ''}. Give "
            "--email-to, --slack-webhook, --teams-webhook or another from `dqreport monitor --help`."
        )


def _require_mail(settings: Settings, channels: Channels) -> None:
    """The owners are not known before the warehouse is read, so the sender takes their place."""
    try:
        channels.mail_to(settings.mail.email_from or "")
    except UsageError as error:
        raise UsageError(f"notify_exposure_owners is on, but mail is not set up. {error}") from None
