"""Whether a dashboard, or any other exposure, can be trusted. Times are seconds since 1970, UTC."""

from typing import Literal

from msgspec import Struct

from report.model.history import Node

Trust = Literal["broken", "warning", "unknown", "ok"]
# From worst to best, which is the order in which exposures are listed.
VERDICTS: tuple[Trust, ...] = ("broken", "warning", "unknown", "ok")

TroubleKind = Literal[
    "emptied",
    "stopped",
    "late",
    "not_refreshed",
    "duplicates",
    "few_rows",
    "many_rows",
    "row_count",
    "unmatched",
    "blanks",
    "values",
    "structure",
    "logic",
    "check_error",
    "unchecked",
]


class ExposureVerdict(Struct, frozen=True, kw_only=True):
    """It is drawn from the whole project's results, so no selection changes it."""

    node: Node
    verdict: Trust
    # What gives it this verdict, without repeats. Warnings are not listed beside what breaks it.
    troubles: tuple[TroubleKind, ...] = ()
    # The ids of the open stories that reach it, most urgent first. Some may lie outside the selection.
    stories: tuple[str, ...] = ()
    # When the first of its troubles began, and whether that may have been earlier still.
    since: float | None = None
    at_least: bool = False
    # The owners of its troubles, which is empty if nobody owns them. The exposure's own are the node's.
    owners: tuple[str, ...] = ()
    # When all that troubles it last passed. While it is ok, this is the time of the latest result upstream.
    last_ok_at: float | None = None
    # The oldest among the latest successful builds of the tables that it reads.
    refreshed_at: float | None = None
    # The number of tests upstream that have a result.
    tests: int = 0

    @property
    def id(self) -> str:
        return self.node.id
