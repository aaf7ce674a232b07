"""Which owner of an exposure is due a mail on its verdict."""

from collections import defaultdict
from collections.abc import Mapping
from email.utils import parseaddr

from report.aggregator.alerts.observation import Observation
from report.config.channels import mailboxes
from report.model.alerts import Notification, VerdictChange
from report.model.copying import replace
from report.model.exposures import ExposureVerdict
from report.model.findings import Findings
from report.model.wording import series


def exposures_by_owner(findings: Findings) -> tuple[dict[str, list[ExposureVerdict]], list[str]]:
    """Returns the exposures of each address, worst first, and notices on the owners that cannot be mailed."""
    owned: dict[str, dict[str, ExposureVerdict]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    notices = []
    for exposure in findings.exposure_verdicts.values():
        for written in exposure.node.owner_emails:
            try:
                addresses = [parseaddr(each)[1] for each in mailboxes(written)]
            except ValueError:
                addresses = []
            if not addresses:
                notices.append(
                    f"The owner of {exposure.node.name} gets no mail at {written[:80]!r}, which is not a valid "
                    "address. Correct the exposure's owner.email in dbt."
                )
            for address in addresses:
                owned[spellings.setdefault(address.lower(), address)][exposure.id] = exposure
    if names := [each.node.name for each in findings.exposure_verdicts.values() if not each.node.owner_emails]:
        notices.append(f"Nobody is mailed about {series(names, 5)}. Give each exposure an owner.email in dbt.")
    return {address: list(exposures.values()) for address, exposures in owned.items()}, notices


def find_verdict_changes(
    observation: Observation, exposures: list[ExposureVerdict], known: Mapping[str, Notification]
) -> tuple[list[VerdictChange], list[Notification]]:
    """Returns what one owner is due, and what to record before any of it is sent.

    The first of a notification's statuses is the verdict that the owner knows, and any others are yet to be sent.
    An unchanged verdict is recorded too, so that a run that read the warehouse earlier cannot contradict it.
    """
    changes, records = [], []
    as_of, read_at = observation.findings.as_of, observation.read_at
    for exposure in exposures:
        before, verdict = known.get(exposure.id), exposure.verdict
        if before and observation.is_older_than(before):
            continue
        # An owner's first mail is always about a trouble.
        told, *unsent = before.statuses if before else ("ok" if exposure.troubles else verdict,)
        current = Notification(
            subject=exposure.id,
            statuses=(verdict,),
            opened_at=as_of,
            # It counts as closed, so that the row is pruned once the exposure or its owner is long gone.
            closed_at=as_of,
            known_until=observation.findings.latest_result_at or 0,
            sent_at=as_of,
            read_at=read_at,
        )
        if verdict != told or unsent:
            missed = tuple(each for each in unsent if each != verdict)
            changes.append(VerdictChange(exposure, told if before else None, missed, current))
            current = replace(current, statuses=(told, *missed, *([verdict] if verdict != told else [])))
        records.append(current)
    return changes, records
