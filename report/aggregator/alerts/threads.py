"""Ties a destination's alerts to their stories.

An incident stays in the story in which it was first sent, even if a later diagnosis differs or the story's start leaves
the window. So whatever a destination was told has opened, it is told has ended.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping

from report.aggregator.alerts import subjects
from report.aggregator.alerts.changes import AlertChanges
from report.aggregator.alerts.observation import Observation
from report.model.alerts import Notification, StoryUpdate
from report.model.copying import replace
from report.model.stories import Story


def with_stories(
    changes: AlertChanges,
    ledger: Mapping[str, Notification],
    observation: Observation,
    id_of: Callable[[Notification], str],
) -> AlertChanges:
    open_before = {key: each for key, each in ledger.items() if each.closed_at is None}
    ended = {alert.notification.subject for alert in changes.alerts if not alert.is_open}
    lasting = {key: each for key, each in open_before.items() if key not in ended}
    # For the id of each story in the report, a notification of the thread in which it is told.
    told = {story.id: each for key, each in lasting.items() if each.thread and (story := observation.story_of(key))}
    told |= {each.story: each for each in open_before.values() if each.story}

    def placed(notification: Notification, story: Story | None) -> Notification:
        first = notification if notification.thread or not story else told.get(story.id, notification)
        notification = replace(notification, thread=first.thread or id_of(notification))
        if story:
            notification = replace(
                notification,
                story=first.story or story.id,
                headline=observation.headline(story),
                cause_owners=subjects.cause_owners(story),
            )
            told.setdefault(story.id, notification)
        return notification

    # Alerts that a store of format 1 recorded have no story, and nor has a drop in rows that came before its story.
    adopted = {
        key: placed(each, story)
        for key, each in lasting.items()
        if not each.story and not observation.is_older_than(each) and (story := observation.story_of(key))
    }
    alerts = list(changes.alerts)
    # The oldest incident starts a thread, so that the retry of a page that seemed to fail has the same key.
    for position, alert in sorted(enumerate(alerts), key=lambda pair: _seniority(pair[1].notification)):
        notification = alert.notification
        if alert.is_open:
            alerts[position] = replace(
                alert, notification=placed(notification, observation.story_of(notification.subject))
            )
    for position, alert in enumerate(alerts):
        story = observation.story_of_closed.get(alert.incident) if alert.event == "passed" else None
        if story and story.id in told:
            alerts[position] = replace(alert, notification=placed(alert.notification, story))

    before = open_before | adopted
    sent = [alert.notification for alert in alerts]
    updates = _updates(before, sent, observation)
    return AlertChanges(
        alerts=[replace(alert, update=updates.get(alert.notification.thread)) for alert in alerts],
        unsent=[*changes.unsent, *adopted.values()],
    )


def _seniority(notification: Notification) -> tuple[bool, float, str]:
    return notification.category == "volume", notification.opened_at, notification.subject


def _updates(
    before: dict[str, Notification], sent: list[Notification], observation: Observation
) -> dict[str | None, StoryUpdate]:
    still_open = defaultdict(list)
    for each in (before | {each.subject: each for each in sent}).values():
        if each.closed_at is None:
            still_open[each.thread].append(each)
    known = {each.thread for each in before.values()}
    latest = {each.thread: each for each in sorted(sent, key=lambda each: (bool(each.story), each.sent_at))}
    updates: dict[str | None, StoryUpdate] = {}
    for thread, last in latest.items():
        if thread:
            members = sorted(still_open[thread], key=lambda each: (-each.sent_at, each.subject))
            stories = (observation.story_of(each.subject) for each in members)
            updates[thread] = StoryUpdate(
                thread=thread,
                id=last.story,
                headline=last.headline,
                change="ended" if not members else "continued" if thread in known else "opened",
                still_open=members,
                story=next(filter(None, stories), None) or observation.stories.get(last.story or ""),
            )
    return updates
