"""Acknowledgements: a team's word that it knows of a failure, for a while."""

from datetime import date
from typing import Literal

from msgspec import Struct

# From the mildest to the worst.
STATUSES = ("warn", "fail", "error")
# A name that starts like this is an id, and is not read as a selector.
ID_PREFIXES = ("test.", "unit_test.", "check.", "job.")


class Acknowledgement(Struct, frozen=True, kw_only=True):
    # Its position in the list, from 1.
    number: int
    # Each is an id, a name or a selector of tests or builds, or the id of a story.
    targets: tuple[str, ...]
    # The last day on which it holds, in the report's zone.
    until: date
    by: str = ""
    reason: str = ""
    ticket: str = ""
    # The worst status that it covers. None covers a test that fails, a failed build and a stopped job.
    status: str | None = None
    up_to: int | None = None


class Lapse(Struct, frozen=True):
    """Why an entry that names an open incident does not cover it."""

    entry: Acknowledgement
    why: Literal["date", "status", "rows"]
    # None if the window does not show when the entry last held.
    at: float | None
