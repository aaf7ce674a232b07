"""What the overview, mail, chat and Markdown say, as data with no markup."""

from typing import Any, Literal

from msgspec import Struct

from report.model.stories import DiffLine


class Span(Struct, frozen=True, array_like=True):
    text: str
    # The place in the report that the text links to, such as "#/tests", or the address of a web page.
    fragment: str = ""
    muted: bool = False


class Text(str):
    """A string that also knows which of its parts are links. A medium without inline links uses it as it is."""

    spans: list[Span]

    def __new__(cls, *parts: str | Span) -> "Text":
        spans = []
        for part in parts:
            if isinstance(part, Text):
                spans.extend(part.spans)
            else:
                spans.append(part if isinstance(part, Span) else Span(part))
        text = super().__new__(cls, "".join(span.text for span in spans))
        text.spans = spans
        return text


def link(text: str, fragment: str) -> Text:
    return Text(Span(text, fragment))


class Entry(Struct, frozen=True, kw_only=True):
    """One story, problem or fix. Its title, lines and facts may be `Text`, and may quote the warehouse."""

    # The status picks the colour and shape. The label says it in words, such as "Build failed" or "Fixed".
    status: str
    label: str
    title: str
    # The title links here. It is empty when the report is not hosted.
    url: str = ""
    # Sentences that say what is wrong and what it stopped.
    lines: list[str] = []
    # Short phrases that give its age, owners and reach.
    facts: list[str] = []
    # The id of the test, table or job that the entry is about, if there is one.
    subject: str = ""
    # Single words that the overview shows beside the title, such as "flaky".
    tags: list[str] = []
    # The id of the story that it tells, and whether it began since the last report.
    story: str = ""
    new: bool = False
    # A few lines of the SQL that changed, and a link to the commits that changed it.
    diff: list[DiffLine] = []
    commits: Span | None = None
    # Links to the tickets of its acknowledgements.
    tickets: list[Span] = []

    @property
    def outside_links(self) -> list[Span]:
        return [*([self.commits] if self.commits else []), *self.tickets]


class Section(Struct, frozen=True):
    heading: str
    # The most urgent entry comes first. A medium shows as many as fit and counts the rest.
    entries: list[Entry]
    when_empty: str = ""


class PagerEvent(Struct, frozen=True, kw_only=True):
    """What an on-call service is told about one story."""

    # All the events of a story have the same key.
    key: str
    action: Literal["trigger", "update", "resolve"]
    project: str
    category: str
    entry: Entry

    @property
    def summary(self) -> str:
        return f"{self.project}: {self.entry.label}: {self.entry.title}"


class Day(Struct, frozen=True):
    label: str
    # The score is None on a day without results.
    score: float | None
    badge: str


class Message(Struct, frozen=True, kw_only=True):
    # One line that can stand alone, as a mail's subject or a notification.
    subject: str
    heading: str
    # The badge is green, yellow, red or grey.
    badge: str
    lead: str
    # The score reads like "74%". An alert has no score, badge label or coverage.
    score: str = ""
    badge_label: str = ""
    coverage: str = ""
    # Each count is a status, its label and the number of tests that have it.
    counts: list[tuple[str, str, int]] = []
    trend: list[Day] = []
    warnings: list[str] = []
    sections: list[Section] = []
    # The address of the hosted report, if there is one.
    url: str = ""
    url_label: str = "Open the report"
    footer: str = ""
    # A generic webhook receives this as its JSON body.
    data: dict[str, Any] = {}
    # A pager receives these, in this order.
    pager_events: list[PagerEvent] = []
