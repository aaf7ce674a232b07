"""`record`: keep what dbt's artifacts say in the store, before dbt overwrites them."""

from dataclasses import dataclass
from datetime import UTC, datetime

from report.commands.analysis import OnStep
from report.commands.connections import readers
from report.config import Settings
from report.model.errors import ReportError, UsageError
from report.model.wording import DAY


@dataclass(frozen=True)
class RecordResult:
    # The names that the projects are recorded under.
    projects: list[str]
    # These are dbt's ids of invocations. One that gained a file counts as recorded.
    recorded: list[str]
    unchanged: list[str]
    # Those past their retention, whether they were in the store or only in the artifacts.
    deleted: list[str]
    # Names the store, without secrets.
    store: str
    notices: list[str]


def record(settings: Settings, on_step: OnStep = lambda step: None) -> RecordResult:
    if len(settings.recorded_project) > 1:
        raise UsageError("Give one --recorded-project, which is the name to record under.")
    name = next(iter(settings.recorded_project), "")
    if settings.connection.artifacts:
        given = [(settings.connection.artifacts, name)]
    else:
        given = [(each.connection.artifacts, each.name or "") for each in settings.projects]
    if not (given := [(paths, name) for paths, name in given if paths]):
        raise UsageError("Name dbt's target folder, as in: dqreport record --artifacts target")
    from report.reader.artifacts.folders import ArtifactFolders
    from report.reader.dbt import status_of
    from report.store import open_store
    from report.store.recordings.pruning import prune_recordings
    from report.store.recordings.recording import Recorder, recording_lock

    on_step("Reading dbt's artifacts")
    faults: list[ReportError] = []
    archives = [(ArtifactFolders(paths, faults.append), name) for paths, name in given]
    on_step("Recording")
    with open_store(settings.store, readers(settings)) as store, recording_lock(store):
        recorder, deleted = Recorder(store, status_of), set()
        for archive, name in archives:
            recorder.add(archive, name, settings.git_sha or "")
        projects = sorted({entry.project for entry in recorder.seen.values()})
        if messages := dict.fromkeys(map(str, [*faults, *recorder.faults])):
            raise ReportError(" ".join([*messages, "All else was recorded." if recorder.seen else ""]).strip())
        if settings.retention_days:
            on_step("Deleting old runs")
            now = datetime.now(UTC)
            end = min(now, settings.report.window_end(now)).timestamp()
            deleted = prune_recordings(store, projects, end - settings.retention_days * DAY)
    kept = sorted(recorder.seen.keys() - deleted, key=lambda each: recorder.seen[each].at)
    return RecordResult(
        projects=projects,
        recorded=[each for each in kept if each in recorder.changed],
        unchanged=[each for each in kept if each not in recorder.changed],
        deleted=sorted(deleted),
        store=store.description,
        notices=[notice for archive, _ in archives for notice in archive.notices()],
    )
