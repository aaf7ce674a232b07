"""Opens a project's artifacts in place of a warehouse, and fits the default window to them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from report.config import Connection, Settings
from report.model.copying import replace
from report.model.declaration import MAX_DAYS
from report.model.errors import ReportError
from report.model.options import Options
from report.model.wording import DAY, MINUTE, count, moment, series

if TYPE_CHECKING:
    from report.model.artifacts import Archive

# The machine that ran dbt may have a clock that is this far ahead.
_CLOCK_SKEW = 5 * MINUTE


class OpenArchive(NamedTuple):
    archive: "Archive"
    # Where it lies, in a phrase.
    description: str
    # The name that it is recorded under, if it lies in the store.
    recorded_as: str = ""


def open_archive(connection: Connection) -> OpenArchive | None:
    """Return None if the project is to be read from its warehouse."""
    if not connection.artifacts:
        return None
    from report.reader.artifacts.folders import ArtifactFolders

    places = series([str(path) for path in connection.artifacts], 3)
    return OpenArchive(ArtifactFolders(connection.artifacts), f"dbt's artifacts in {places}")


def fit_window(options: Options, archive: "Archive", settings: Settings) -> tuple[Options, list[str]]:
    """Return options whose window holds the newest run, unless the user chose it, and a notice if it had to grow."""
    invocations, end = archive.invocations(), options.as_of.timestamp()
    stamps = (*archive.manifests(), *archive.catalogs())
    times = (*(each.completed_at for each in invocations), *(each.generated_at for each in stamps))
    for at in (*times, *(each.started_at for each in (*invocations, *archive.compiled_only()))):
        options.horizon.watch(at)
        options.horizon.watch(at - _CLOCK_SKEW)
    if settings.report.as_of is None:
        end = ceil(max([end, *(at for at in times if at < end + _CLOCK_SKEW)]))
        options = replace(options, as_of=datetime.fromtimestamp(end, UTC))
    past = [each for each in invocations if each.started_at <= end]
    # A fresh sources.json must not hide the older run_results.json beside it.
    newest = max(past, key=lambda each: (each.command != "freshness", each.started_at), default=None)
    if not newest or newest.started_at >= options.window_start.timestamp() or "days_back" in settings.given:
        return options, []
    age = int((end - newest.started_at) // DAY)
    options.horizon.watch(newest.started_at + (age + 1) * DAY)
    options = replace(options, days_back=min(age + options.days_back, MAX_DAYS))
    when = moment(newest.started_at, options.timezone, year=True)
    return options, [
        f"dbt's newest results are {count(age, 'day')} old, from {when}, so the report reaches back "
        f"{count(options.days_back, 'day')}."
    ]


@contextmanager
def suggesting_artifacts(connection: Connection, *, as_base: bool = False) -> Iterator[None]:
    """Add to an error that dbt's own files would do, if they are at hand."""
    try:
        yield
    except ReportError as error:
        folder = (connection.project_dir or Path()) / "target"
        if as_base:
            error.args = (f"{error}\nTo compare with production's artifacts and no warehouse, add: --base PATH",)
        elif any((folder / name).is_file() for name in ("manifest.json", "run_results.json")):
            error.args = (
                f"{error}\nTo read dbt's own files, with no warehouse or Elementary, add: --artifacts {folder}",
            )
        raise
