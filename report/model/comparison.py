"""What a branch's run shows when it is set beside a base, which is usually production."""

from typing import Literal

from msgspec import Struct

from report.model.stories import Change

# `file` means that only dbt's checksum shows a change, and `materialization` that nothing else changed.
ChangeKind = Literal["sql", "file", "materialization", "added", "removed"]


class Judgement(Struct, kw_only=True):
    """One test or build on both sides. A status is empty where that side has no verdict."""

    id: str
    title: str
    is_build: bool
    status: str
    base_status: str
    # What is wrong on the branch, or why it has no verdict there.
    summary: str = ""
    # The base's number of failures, if the test still fails and has another number.
    base_failures: float | None = None
    # True if the base does not have it, or has it with other arguments.
    is_new: bool = False


class ChangedItem(Struct, kw_only=True):
    id: str
    title: str
    kind: ChangeKind
    change: Change
    removed_columns: tuple[str, ...] = ()
    untested_columns: tuple[str, ...] = ()
    exposures: tuple[str, ...] = ()


class Comparison(Struct, kw_only=True):
    project: str
    # Each side's target and time, in a phrase.
    branch: str
    base: str
    # The tests and builds that have a verdict on the branch, and those that dbt skipped.
    tests: int
    builds: int
    skipped: int
    # False if only builds and unit tests ran, or dbt read no rows or a sample.
    has_tested_data: bool
    introduced: list[Judgement] = []
    worse: list[Judgement] = []
    still_failing: list[Judgement] = []
    fixed: list[Judgement] = []
    # These fail in the base and have no verdict on the branch.
    not_checked: list[Judgement] = []
    changed: list[ChangedItem] = []
    changed_tests: list[ChangedItem] = []
    # The name of each exposure that the changes feed, by its id.
    reach: dict[str, str] = {}
    notices: list[str] = []

    @property
    def verdict(self) -> Literal["breaks", "untested", "ok"]:
        return "breaks" if self.introduced or self.worse else "ok" if self.has_tested_data else "untested"
