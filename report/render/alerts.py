"""Puts alerts into words. They hold no sample rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from report.model import wording
from report.model.alerts import Alert, Notification, StoryUpdate
from report.model.copying import replace
from report.model.findings import UNOWNED, URGENCY, Findings, Problem
from report.model.message import Entry, Message, PagerEvent, Section
from report.render import links, signals
from report.render.alert_records import alert_document, category_of
from report.render.digest import project_label
from report.render.entries import fixed_entry, problem_entry
from report.render.stories import story_entry
from report.render.summary import FORMAT

_HEADINGS = {
    "opened": "New",
    "worsened": "Worse",
    "lapsed": "No longer acknowledged",
    "closed": "Fixed",
    "passed": "Broke and recovered",
    "removed": "Removed",
    "withdrawn": "Withdrawn",
}
_COUNTED = {"opened": "new", "worsened": "worse", "closed": "fixed", "passed": "recovered"}
_MOST_NAMES = 5


def alert_message(alerts: list[Alert], findings: Findings, url: str, id_of: Callable[[Notification], str]) -> Message:
    """The most urgent story gives the subject and the first line."""
    problems = {
        each.incident.subject: each for each in findings.problems if each.incident and not each.incident.closed_at
    }
    told: dict[StoryUpdate | int, list[Alert]] = defaultdict(list)
    for number, alert in enumerate(
        sorted(alerts, key=lambda alert: (alert.urgency[0], _is_drop(alert), alert.urgency))
    ):
        told[alert.update or number].append(alert)

    heads, causes, pager_events = [], [], []
    sections: dict[str, list[Entry]] = {event: [] for event in _HEADINGS}
    for part in told.values():
        entries = [_entry(alert, problems, url) for alert in part]
        head = _head(part, entries[0], findings, url)
        if not _is_alone(part):
            causes.append(head)
        elif part[0].is_open:
            entries = [head]
        elif head.title != entries[0].title:
            entries = [replace(entries[0], lines=[f"The cause was: {head.title}.", *entries[0].lines])]
        for alert, entry in zip(part, entries, strict=True):
            sections[alert.event].append(entry)
        heads.append(head)
        pager_events += _pager_events(part, head, project_label(findings), id_of)

    heading = f"{project_label(findings)}: {heads[0].label}: {heads[0].title}"
    first, *others = told.values()
    more = f", and {len(others):,} more" if others else ""
    lead = f"{_counts(alerts)} {'incidents' if alerts[1:] else 'incident'}."
    if not others and (earlier := _earlier(first)):
        lead += f" {wording.count(len(earlier), 'earlier one is', 'earlier ones are')} still open."
    zone = findings.zone
    return Message(
        subject=heading + (more or _extent(first, heads[0])),
        heading=heading + more,
        badge=_badge({entry.status for each in (heads, *sections.values()) for entry in each}),
        lead=lead,
        sections=[
            *([Section("Causes" if causes[1:] else "Cause", causes)] if causes else []),
            *(Section(_HEADINGS[event], each) for event, each in sections.items() if each),
        ],
        url=url,
        footer=f"As of {wording.moment(findings.as_of, zone, year=True)} {zone.key}.",
        data=alert_document(alerts, findings, url, id_of),
        # A subject that leaves one story and joins another has its old page resolved first.
        pager_events=sorted(pager_events, key=lambda event: event.action != "resolve"),
    )


def test_message() -> Message:
    entry = Entry(status="unknown", label="Test", title="Alerts reach this destination.")
    page = PagerEvent(key="dqreport-test", action="trigger", project="dqreport", category="test", entry=entry)
    return Message(
        subject="A test of dqreport's alerts",
        heading="A test of dqreport's alerts",
        badge="grey",
        lead=entry.title,
        data={"format": FORMAT, "event": "test"},
        pager_events=[page, replace(page, action="resolve")],
    )


def _badge(statuses: set[str]) -> str:
    if statuses == {"pass"}:
        return "green"
    if statuses <= {"pass", "skipped"}:
        return "grey"
    return "yellow" if statuses <= {"pass", "skipped", "warn"} else "red"


def _is_drop(alert: Alert) -> bool:
    return alert.incident.kind == "volume"


def _earlier(part: list[Alert]) -> list[Notification]:
    """Returns the story's open incidents that these alerts are not about."""
    subjects = {alert.notification.subject for alert in part}
    return [each for each in part[0].update.still_open if each.subject not in subjects] if part[0].update else []


def _is_alone(part: list[Alert]) -> bool:
    """True if one entry tells it all."""
    update = part[0].update
    if not update or not update.headline:
        return True
    is_larger = update.story and (len(update.story.incidents) > 1 or _is_drop(part[0]) or not part[0].is_open)
    return not (part[1:] or _earlier(part) or is_larger)


def _counts(alerts: list[Alert]) -> str:
    totals = Counter[str](alert.event for alert in alerts)
    return wording.series([f"{totals[event]:,} {_COUNTED.get(event, event)}" for event in _HEADINGS if totals[event]])


def _extent(part: list[Alert], head: Entry) -> str:
    """What a subject line adds to the cause: the one item that it is about, or how many there are."""
    earlier, title = _earlier(part), part[0].notification.title
    if earlier or part[1:]:
        return f" ({_counts(part)}{f', {len(earlier):,} still open' if earlier else ''})"
    return f" ({title})" if title and title not in head.title and not _is_drop(part[0]) else ""


def _head(part: list[Alert], first: Entry, findings: Findings, url: str) -> Entry:
    """Returns the entry that says where the story of these alerts stands."""
    update = part[0].update
    if not update or not update.headline:
        return first
    if part[0].is_open and update.story:
        people = _people(part, update.story.owners)
        return story_entry(update.story, findings, url, descriptions=True, people=people)
    people = _people(part)
    address = links.within(url, links.to_story(update.story.id)) if update.story else ""
    if update.still_open:
        titles = [each.title or each.subject for each in update.still_open]
        label = "Partly fixed" if any(alert.event == "closed" for alert in part) else "Still open"
        lines = [f"Still open: {wording.series(titles, _MOST_NAMES)}."]
        return Entry(status=_worst(update), label=label, title=update.headline, url=address, lines=lines, facts=people)
    if len({alert.event for alert in part} - {"passed"}) > 1:
        first = replace(first, status="skipped", label="Ended")
    # A rule or filter may have kept some of the story's failures from this destination.
    rest = wording.count(len(update.story.incidents), "incident is", "incidents are") if update.story else ""
    lines = [f"Elsewhere in this story, {rest} still open."] if rest else []
    return Entry(status=first.status, label=first.label, title=update.headline, url=address, lines=lines, facts=people)


def _worst(update: StoryUpdate) -> str:
    return min((each.statuses[-1] for each in update.still_open), key=URGENCY.index)


def _pager_events(
    part: list[Alert], head: Entry, project: str, id_of: Callable[[Notification], str]
) -> list[PagerEvent]:
    """A story has one page, which a fix of a part of it leaves as it is."""
    update = part[0].update
    page = PagerEvent(key="", action="resolve", project=project, category=category_of(part[0]), entry=head)
    # An incident that came and went is resolved too, as a trigger that seemed to fail may have arrived.
    events = [
        replace(page, key=f"dqreport-{id_of(alert.notification)}")
        for alert in part
        if alert.event == "passed" or not update
    ]
    if not update:
        return events
    page = replace(page, key=f"dqreport-{update.thread}")
    if update.change == "ended":
        events.append(page)
    elif part[0].is_open:
        titles = [each.title or each.subject for each in update.still_open]
        listed = [] if _is_alone(part) else [f"Open: {wording.series(titles, _MOST_NAMES)}."]
        entry = replace(head, status=_worst(update), lines=[*head.lines, *listed])
        events.append(replace(page, action="trigger" if update.change == "opened" else "update", entry=entry))
    return events


def _people(alerts: list[Alert], story_owners: Sequence[str] = ()) -> list[str]:
    owners = [*story_owners, *(owner for alert in alerts for owner in alert.owners)]
    subscribers = [name for alert in alerts if alert.subject for name in alert.subject.subscribers]
    named = {"Owner": [each for each in owners if each != UNOWNED], "Subscriber": subscribers}
    distinct = {role: list(dict.fromkeys(names)) for role, names in named.items() if names}
    return [f"{role}{'s' if names[1:] else ''}: {', '.join(names)}" for role, names in distinct.items()]


def _entry(alert: Alert, problems: dict[str, Problem], url: str) -> Entry:
    incident = alert.incident
    title = alert.notification.title or incident.subject
    if not alert.subject:
        return Entry(status="skipped", label="Removed", title=title, lines=["It is no longer in the project."])
    state, findings, drop, people = alert.subject.state, alert.subject.findings, alert.subject.drop, _people([alert])
    if drop and alert.is_open:
        entry = signals.entry(signals.SignalGroup(drop.signal, drop.downstream, []), findings, url)
        return replace(entry, facts=[entry.facts[0], *people])
    if alert.is_open:
        problem = problems.get(incident.subject) or Problem(incident=incident, since=incident.opened_at, new=True)
        return problem_entry(replace(problem, incident=incident), findings, url, descriptions=True, people=people)
    entry = fixed_entry(incident, findings, url, people=people)
    if _is_drop(alert):
        entry = replace(entry, title=title, url=links.within(url, links.to_node(incident.subject)))
    if alert.event == "withdrawn":
        lines = ["The result that raised the alert no longer counts."]
        return replace(entry, status="skipped", label="Withdrawn", lines=lines, facts=people)
    if _is_drop(alert) and alert.event == "closed":
        again = "It has dropped again since." if drop else "Any rows that were missing may not have arrived."
        return replace(entry, label="Recovered", lines=["A later build no longer shows the drop.", again])
    lines = [incident.summary] if alert.event == "passed" and incident.summary else []
    if state.incident:
        lines.append("It has broken again since.")
    return replace(entry, lines=lines)
