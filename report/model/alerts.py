"""The types that the settings and stages of `monitor` share."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Literal, NamedTuple

from report.model.exposures import ExposureVerdict
from report.model.findings import URGENCY, Findings, Incident, Job, TableState, TestState
from report.model.signals import Signal
from report.model.stories import Story
from report.model.wording import DAY

# "passed" opened and closed between two runs of `monitor`. "withdrawn" came from a result that no longer counts.
AlertEvent = Literal["opened", "worsened", "lapsed", "closed", "passed", "removed", "withdrawn"]

# How long the store remembers a closed incident.
RETENTION_SECONDS = 90 * DAY


@dataclass(frozen=True, kw_only=True)
class Notification:
    """What a destination knows of the latest incident of one test, build, job or table's row count."""

    subject: str
    # The statuses that were sent, oldest first.
    statuses: tuple[str, ...]
    opened_at: float
    closed_at: float | None
    # The time of the latest verdict that the destination knows of.
    known_until: float
    # The suppression interval starts at this time, when the last failure was sent.
    sent_at: float
    # When the warehouse was read. A run that read it earlier must not undo this notification.
    read_at: float | None = None
    # An alert on the subject's removal needs these, as the warehouse may no longer hold them.
    title: str | None = None
    category: str | None = None
    # The id of the first incident that was sent of its story. It ties the story's alerts together and keys its page.
    thread: str | None = None
    # A story that has ended is not diagnosed again, so the alert on its end needs these.
    story: str | None = None
    headline: str | None = None
    cause_owners: tuple[str, ...] = ()
    # When a run first found it acknowledged. The alert on the lapse clears this.
    acknowledged_at: float | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class StoryUpdate:
    """Where a story stands for one destination, once it has all the alerts of this run."""

    thread: str
    # A drop in rows that belongs to no story has neither.
    id: str | None
    headline: str | None
    change: Literal["opened", "continued", "ended"]
    still_open: list[Notification]
    # None if the report no longer shows it as open.
    story: Story | None


@dataclass(frozen=True, kw_only=True)
class Drop:
    """A sharp drop in rows, which is sent like an incident that warns."""

    incident: Incident
    signal: Signal
    # The signals of the tables below it that dropped with it.
    downstream: list[Signal]
    # The story whose cause explains it.
    story: Story | None


@dataclass(frozen=True, kw_only=True)
class AlertSubject:
    """The test, build or job that an alert is about."""

    state: TestState | TableState | Job
    # These are the findings of the whole project if the selection hides the subject.
    findings: Findings
    # The subject's incidents, oldest first.
    incidents: list[Incident]
    category: str
    owners: list[str]
    subscribers: list[str]
    drop: Drop | None = None


@dataclass(frozen=True)
class Alert:
    event: AlertEvent
    # The incident has its true start, which may have left the window.
    incident: Incident
    # What the destination knows once it has this alert.
    notification: Notification
    # None if the warehouse no longer holds the subject.
    subject: AlertSubject | None
    # None for the end of an incident that was never sent as part of a story.
    update: StoryUpdate | None = None

    @property
    def is_open(self) -> bool:
        return self.incident.closed_at is None

    @property
    def owners(self) -> list[str]:
        """The subject's owners, and then those of its cause."""
        return list(dict.fromkeys([*(self.subject.owners if self.subject else ()), *self.notification.cause_owners]))

    @property
    def causes(self) -> list[Incident]:
        """The chain from the alert's own incident to its root cause."""
        chain = [self.incident]
        while chain[-1].cause and chain[-1].cause not in chain:
            chain.append(chain[-1].cause)
        return chain

    @property
    def urgency(self) -> tuple[bool, int, int]:
        """A sort key that puts open incidents first, then root causes, then the worst statuses."""
        return not self.is_open, len(self.causes), URGENCY.index(self.incident.status)


class VerdictChange(NamedTuple):
    """What the owner of an exposure is due to hear of it."""

    exposure: ExposureVerdict
    # The verdict that the owner knows, if there is one.
    told: str | None
    # The other verdicts that it has had since, whose mail failed.
    missed: tuple[str, ...]
    # What the owner knows once the mail has arrived.
    notification: Notification


class Destination(NamedTuple):
    """A webhook, a pager, a Slack channel or one recipient of mail. Each has a ledger of its own."""

    key: str
    channel_key: str
    # Only a recipient of mail has an address.
    address: str = ""


def destination_key(kind: str, recipients: str) -> str:
    """Stores hold these keys, so they must never change."""
    return f"{kind}:{hashlib.sha256(recipients.encode()).hexdigest()[:16]}"


def mail_key(addresses: Iterable[str]) -> str:
    return destination_key("mail", ",".join(sorted(map(str.lower, addresses))))


@dataclass(frozen=True, kw_only=True)
class Recipients:
    email_to: tuple[str, ...] = ()
    slack_channel_name: str | None = None
    slack_webhook: str | None = field(default=None, repr=False)
    teams_webhook: str | None = field(default=None, repr=False)
    webhook_url: str | None = field(default=None, repr=False)
    pagerduty_routing_key: str | None = field(default=None, repr=False)
    opsgenie_api_key: str | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return any(getattr(self, key) for key in RECIPIENT_KEYS)


RECIPIENT_KEYS = tuple(each.name for each in fields(Recipients))
PAGER_KEYS = ("pagerduty_routing_key", "opsgenie_api_key")


@dataclass(frozen=True, kw_only=True)
class AlertRule:
    """A rule that sends matching alerts to its recipients. An empty condition matches everything."""

    name: str = ""
    select: str | None = None
    statuses: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    # A rule without recipients uses the destinations given by flags or settings.
    recipients: Recipients = Recipients()


def lacks_recipients(rules: Sequence[AlertRule], default: Recipients) -> bool:
    """Whether some alerts would need the default recipients, and there are none."""
    return not default and not (rules and all(rule.recipients for rule in rules))


class Filter(NamedTuple):
    key: str
    # The values are in lower case, and any one of them is a match.
    values: tuple[str, ...]


class AlertSelection(NamedTuple):
    """What a run of `monitor` looks at."""

    select: str | None
    exclude: str | None
    filters: tuple[Filter, ...]
    excludes: tuple[Filter, ...]


@dataclass(eq=False)
class Route:
    """A destination with the rules that name it and the incidents that match them."""

    destination: Destination
    # The name of a Slack channel that only dbt's meta gives.
    meta_channel: str | None = None
    # Nothing names the destination any more, but it has yet to hear that an incident has ended.
    is_retired: bool = False
    # The key is the addresses of a mailing list that has this recipient. It is empty for chat.
    rules_by_list: dict[frozenset[str], list[AlertRule]] = field(default_factory=dict)
    incidents: set[Incident] = field(default_factory=set)

    @property
    def rules(self) -> list[AlertRule]:
        return [rule for rules in self.rules_by_list.values() for rule in rules]
