"""What every source of results gives. A source only fetches and decodes; it decides nothing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from math import nan
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from report.model.history import Column, Detail, Gap, Node, Run, Test

# `check` needs only a Catalog, and pandas would nearly double its start-up.
if TYPE_CHECKING:
    import pandas as pd

# A subject and a run.
ExecutionKey = tuple[str, str]


class ResultRecord(NamedTuple):
    """One stored result of a test or build. Several results can describe one execution."""

    subject: str
    run: str
    # The status as the source spells it, in lower case.
    word: str
    # An execution's time is the first of these three that any of its results has.
    completed_at: float = nan
    observed_at: float = nan
    stored_at: float = nan
    seconds: float = nan
    # A test's failures, a source's age in seconds, or a build's affected rows.
    amount: float = nan
    thread: str = ""
    full_refresh: bool = False
    message: str = ""
    # The length of a build's compiled SQL.
    sql_length: float = nan
    # True for the record of whatever ran it, such as dbt, and false for a second account, such as Elementary's.
    is_primary: bool = True


def results_frame(results: Iterable[ResultRecord]) -> "pd.DataFrame":
    """Return the results as a frame, with categoricals for text. A large source builds such a frame directly."""
    import pandas as pd

    types = {name: "category" if kind is str else kind for name, kind in ResultRecord.__annotations__.items()}
    return pd.DataFrame(list(results), columns=ResultRecord._fields, dtype=object).astype(types)


class Catalog(Struct):
    """The project's definitions as they are now."""

    nodes: dict[str, Node] = {}
    tests: dict[str, Test] = {}
    # Columns are kept by table, since a table can have columns and no definition of its own.
    columns: dict[str, list[Column]] = {}
    with_unreadable_columns: set[str] = set()
    # The sources whose definition shows that they have no freshness rule.
    without_thresholds: set[str] = set()
    # For each test, the tags that were stored with its results.
    result_tags: dict[str, set[str]] = {}
    # These three are as in History.
    changed_at: dict[tuple[str, str], float] = {}
    schedules: dict[str, Callable[[float], float] | None] = {}
    tags_known: bool = True
    # True if the definitions are known to be those of the covered targets, whichever target ran last.
    is_of_targets: bool = False
    # The compiled SQL of tables, for those that have no build to take it from.
    sql: dict[str, str] = {}
    # The tables whose columns are all known, from the warehouse itself.
    with_all_columns: set[str] = set()


class Source(ABC):
    """The assembly calls `results`, `runs` and `cover`, the next four methods at once, and the rest in order.

    An argument called `executions` is a frame as in History, with the further columns `has_primary`, `has_secondary`
    and `sql_length`.
    """

    warehouse_kind = ""
    has_elementary = True

    @abstractmethod
    def results(self) -> "pd.DataFrame":
        """Return at least the window's results, in the columns of `ResultRecord`."""

    @abstractmethod
    def runs(self, with_results: Collection[str]) -> list[Run]:
        """Return the recorded runs from the window on, and enough earlier ones to show each job's rhythm."""

    def cover(self, targets: Collection[str]) -> None:  # noqa: B027
        """Learn which dbt targets the report covers."""

    @abstractmethod
    def details(self, executions: "pd.DataFrame") -> dict[ExecutionKey, Detail]:
        """Return the bulky facts of these executions, but not what `sql_of` gives.

        Their samples and series may be left to `finish_details`.
        """

    def row_limits(self, executions: "pd.DataFrame") -> dict[str, str]:
        """Return "--empty" or "--sample" for each run that had the flag, where `runs` could not tell."""
        return {}

    def subjects_of(self, runs: Collection[Run]) -> dict[str, set[str]]:
        """Return the tests and builds that each of these runs held. They all lie before the window."""
        return {}

    def last_passes(self, subjects: Collection[str], targets: Collection[str]) -> dict[str, float]:
        """Return when each subject last passed before the window, on these dbt targets."""
        return {}

    @abstractmethod
    def catalog(self) -> Catalog:
        """Return the definitions of the tests and tables."""

    def sql_of(self, executions: "pd.DataFrame") -> dict[ExecutionKey, str]:
        """Return the compiled SQL of these executions, where it is stored."""
        return {}

    def finish_details(self) -> None:  # noqa: B027
        """Wait for any samples and series that the details still lack, and add them. It runs beside `sql_of`."""

    def earlier(self, periods: Collection[tuple[float, float]]) -> tuple["pd.DataFrame", list[Run]]:
        """Return at least the results of these periods before the window, as `results` does, and their runs."""
        return results_frame([]), []

    def gaps(self, catalog: Catalog, executions: "pd.DataFrame", *, has_runs: bool) -> list[Gap]:
        """Return what the source should hold and does not."""
        return []

    def why_no_tests(self) -> str:
        """Return a sentence if no test has a result at any time, and the cause is known."""
        return ""

    def notices(self) -> list[str]:
        """Return a sentence for anything else that went wrong while reading."""
        return []
