"""The part of `monitor` that mails the owners of exposures when a verdict changes."""

from report.aggregator.alerts.observation import Observation
from report.aggregator.alerts.owners import exposures_by_owner, find_verdict_changes
from report.commands.channels import Channels
from report.config import Settings
from report.deliver.dispatcher import Dispatcher
from report.model.alerts import destination_key
from report.render.owner_mail import owner_message
from report.store import Store
from report.store.alerts import Ledger

# So many always fit into a mail whole.
_CHANGES_IN_A_MAIL = 20


def notify_owners(
    settings: Settings, observation: Observation, store: Store, scope: str, channels: Channels, dispatcher: Dispatcher
) -> list[str]:
    """Returns the notices. The caller holds the scope's lock."""
    findings, url = observation.findings, settings.report.report_url or ""
    owned, notices = exposures_by_owner(findings)
    for address, exposures in owned.items():
        # An owner who also gets alerts has a separate ledger for those.
        ledger = Ledger(store, scope, destination_key("owner", address.lower()))
        changes, records = find_verdict_changes(observation, exposures, ledger.notifications())
        if not dispatcher.dry_run:
            ledger.record(records)
        for start in range(0, len(changes), _CHANGES_IN_A_MAIL):
            part = changes[start : start + _CHANGES_IN_A_MAIL]
            channel = channels.mail_to(address)
            message = owner_message(part, findings, url)
            label = f"{channel.name}: {message.subject}"
            with dispatcher.attempt(label):
                store.confirm_locks()
                dispatcher.send(label, channel, message)
                if not dispatcher.dry_run:
                    ledger.record(change.notification for change in part)
    return notices
