"""Cuts a message to the room that a medium has, with text that no client turns into a link or a mention."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote

from report.model.copying import replace
from report.model.message import Entry, Message, Section, Span
from report.model.stories import DiffLine
from report.model.wording import count
from report.render.links import web_address

Rendered = TypeVar("Rendered")

# The shorter lengths are for text that takes many bytes a character.
_TEXT_LENGTHS = (400, 100, 25)
_LONGEST_URL = 3000
_MOST_LINES = 5
_MOST_SENTENCES = 8
_MOST_DAYS = 30
# Each section first gets this many entries, so that a long one does not crowd out the next.
_ENTRIES_FOR_EACH_SECTION = 3
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# This matches the start of a link, a broadcast, a Slack or Teams tag, a card's date function or an encoded word.
_ACTIVE = re.compile(r":(?=//)|\bwww(?=\.)|@(?=here|channel|everyone)|<(?=[!@#]|at\b)|\{(?=\{)|=(?=\?)", re.IGNORECASE)


@dataclass(frozen=True)
class SectionExcerpt:
    """What is shown of a section."""

    heading: str
    entries: list[Entry]
    # Why the section is empty, or how many entries are left out.
    remark: str
    total: int


def fitted(
    message: Message,
    render: Callable[[Message, list[SectionExcerpt]], Rendered],
    *,
    fits: Callable[[Rendered], bool],
    most_entries: int,
) -> Rendered:
    """`render` gets the message with its text made safe, and the parts to show in place of its sections."""
    most = min(most_entries, sum(len(section.entries) for section in message.sections))

    def render_with(length: int, entries: int) -> Rendered:
        return render(_head(message, length), _excerpts(message.sections, length, entries))

    length = next((each for each in _TEXT_LENGTHS if fits(render_with(each, min(most, 1)))), _TEXT_LENGTHS[-1])
    # A binary search finds the largest number of entries that fits.
    entries = bisect_right(range(1, most + 1), False, key=lambda entries: not fits(render_with(length, entries)))
    return render_with(length, entries)


def inert(text: str, length: int) -> str:
    """Returns one line of at most that length. An invisible space breaks up what a client would act on."""
    line = _ACTIVE.sub("\\g<0>\u200b", " ".join(_CONTROLS.sub(" ", text).split()))
    return line if len(line) <= length else f"{line[: length - 1].rstrip()}…"


def _head(message: Message, length: int) -> Message:
    warnings = _lines(message.warnings, length)
    if rest := message.warnings[_MOST_LINES:]:
        warnings.append(f"And {count(len(rest), 'more warning')}.")
    return replace(
        message,
        subject=inert(message.subject, min(length, 200)),
        # Slack refuses a header over 150, and an emoji may count twice.
        heading=inert(message.heading, min(length, 150 if message.heading.isascii() else 75)),
        lead=inert(message.lead, length),
        coverage=inert(message.coverage, length),
        trend=message.trend[-_MOST_DAYS:],
        warnings=warnings,
        sections=[],
        url=_link(message.url),
        footer=inert(message.footer, length),
    )


def _excerpts(sections: list[Section], length: int, room: int) -> list[SectionExcerpt]:
    shown = [0] * len(sections)
    for limit in (*range(1, _ENTRIES_FOR_EACH_SECTION + 1), room):
        for index, section in enumerate(sections):
            left = room - sum(shown)
            shown[index] = min(limit, len(section.entries), shown[index] + left)
    return [
        _excerpt(section, length, entries)
        for section, entries in zip(sections, shown, strict=True)
        if section.entries or section.when_empty
    ]


def _excerpt(section: Section, length: int, shown: int) -> SectionExcerpt:
    total = len(section.entries)
    remark = f"{total - shown:,} {'more ' if shown else ''}in the full report." if shown < total else ""
    return SectionExcerpt(
        inert(section.heading, length),
        [_entry(entry, length) for entry in section.entries[:shown]],
        remark if total else inert(section.when_empty, length),
        total,
    )


def _entry(entry: Entry, length: int) -> Entry:
    commits = entry.commits
    return replace(
        entry,
        label=inert(entry.label, length),
        title=inert(entry.title, length) or "Unnamed",
        url=_link(entry.url),
        lines=_lines(entry.lines, length, _MOST_SENTENCES),
        facts=_lines(entry.facts, length),
        diff=[DiffLine(sign, inert(text, length)) for sign, text in entry.diff[:_MOST_LINES]],
        commits=Span(inert(commits.text, length), url) if commits and (url := _link(commits.fragment)) else None,
        tickets=[Span(inert(each.text, length), url) for each in entry.tickets if (url := _link(each.fragment))],
    )


def _lines(lines: list[str], length: int, most: int = _MOST_LINES) -> list[str]:
    return [line for text in lines[:most] if (line := inert(text, length))]


def _link(url: str) -> str:
    quoted = quote(web_address(url), safe="%/:?#&=@+,;[]!$*", errors="replace")
    return quoted if len(quoted) <= _LONGEST_URL else ""
