"""The notes of acknowledgements, in words. They quote what users wrote, which stays text."""

import re
from collections.abc import Sequence

from report.model.acknowledgements import Acknowledgement, Lapse
from report.model.findings import Incident
from report.model.message import Span
from report.model.wording import count
from report.render.links import web_address

_MOST_NOTES = 3


def notes(incidents: Sequence[Incident]) -> list[str]:
    """Return a note for each entry that has lapsed, and then for each that holds."""
    lapsed = dict.fromkeys(_lapse_note(each.lapse) for each in incidents if each.lapse)
    entries = [each.acknowledged for each in incidents if each.acknowledged]
    is_partly = len(entries) < len(incidents)
    held = []
    for entry in dict.fromkeys(entries):
        total = entries.count(entry)
        lead = (
            f"{total:,} of its failures {'is' if total == 1 else 'are'} acknowledged" if is_partly else "Acknowledged"
        )
        held.append(f"{lead}{_by(entry)} until {_day(entry)}{_details(entry)}")
    found = [*lapsed, *held]
    rest = found[_MOST_NOTES:]
    return found[:_MOST_NOTES] + ([f"And {count(len(rest), 'more acknowledgement')}."] if rest else [])


def ticket_links(incidents: Sequence[Incident]) -> list[Span]:
    entries = (each.lapse.entry if each.lapse else each.acknowledged for each in incidents)
    addresses = dict.fromkeys(entry.ticket for entry in entries if entry and _is_link(entry.ticket))
    return [Span(f"Ticket {_last_part(address)}", address) for address in addresses][:_MOST_NOTES]


def page_notes(incidents: Sequence[Incident]) -> dict[str, object]:
    """Return what a test's, table's or story's page adds to its details, which is usually nothing."""
    lines = notes(incidents) if incidents else []
    return {"acknowledgement": {"notes": lines, "tickets": ticket_links(incidents)}} if lines else {}


def _lapse_note(lapse: Lapse) -> str:
    entry = lapse.entry
    why = {
        "date": f"ended on {_day(entry)}",
        "status": f"has lapsed, as the status is worse than {entry.status or 'fail'}",
        "rows": f"has lapsed, as more than {count(entry.up_to or 0, 'row fails', 'rows fail')}",
    }[lapse.why]
    return f"The acknowledgement{_by(entry)} {why}{_details(entry, '. It said: ')}"


def _by(entry: Acknowledgement) -> str:
    return f" by {entry.by}" if entry.by else ""


def _day(entry: Acknowledgement) -> str:
    return f"{entry.until.day} {entry.until:%b %Y}"


def _details(entry: Acknowledgement, before_reason: str = ": ") -> str:
    reason = before_reason + entry.reason if entry.reason else ""
    stop = "" if reason.endswith((".", "!", "?", "…")) else "."
    return reason + stop + (f" Ticket: {entry.ticket}." if entry.ticket and not _is_link(entry.ticket) else "")


def _is_link(ticket: str) -> bool:
    return bool(web_address(ticket) and re.fullmatch(r"\w+://[^\s/?#]+\S*", ticket))


def _last_part(address: str) -> str:
    return re.split(r"[?#]", address)[0].rstrip("/").rpartition("/")[2][:40]
