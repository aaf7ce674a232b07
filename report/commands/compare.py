"""`compare`: judge a pull request's run against a base, and write the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from math import ceil
from typing import TYPE_CHECKING

from report.commands.analysis import Analysis, OnStep, analyse
from report.commands.recorded import open_recorded
from report.config import Connection, Settings
from report.deliver.files import check_writable, replace_files
from report.model.copying import replace
from report.model.declaration import MAX_DAYS
from report.model.errors import ReportError, UsageError
from report.model.history import History, kind_of, package_of
from report.model.options import Options
from report.model.wording import DAY, HOUR, series

if TYPE_CHECKING:
    from report.model.comparison import Comparison


@dataclass(frozen=True, kw_only=True)
class CompareResult:
    """The verdict, and the ids behind it as in the JSON."""

    verdict: str
    headline: str
    introduced: Sequence[str]
    worse: Sequence[str]
    still_failing: Sequence[str]
    fixed: Sequence[str]
    not_checked: Sequence[str]
    changed: Sequence[str]
    reach: Sequence[str]
    notices: Sequence[str]
    # Where the base was read, and a short account for a log.
    base: str
    lines: Sequence[str]


def compare(settings: Settings, on_step: OnStep = lambda step: None) -> CompareResult:
    report = settings.report
    if not settings.connection.artifacts:
        raise UsageError("Name the pull request's run, as in: --artifacts target")
    check_writable(filter(None, (report.json_path, report.markdown_path)))
    comparison, source = _judge(settings, on_step)
    from report.render import comparison as render

    outputs = ((report.json_path, render.comparison_json), (report.markdown_path, render.comparison_markdown))
    replace_files({path: rendered(comparison) for path, rendered in outputs if path})
    lists = ("introduced", "worse", "still_failing", "fixed", "not_checked", "changed")
    return CompareResult(
        verdict=comparison.verdict,
        headline=render.comparison_headline(comparison),
        **{name: sorted(each.id for each in getattr(comparison, name)) for name in lists},
        reach=list(comparison.reach),
        notices=comparison.notices,
        base=source,
        lines=list(render.comparison_lines(comparison)),
    )


def _judge(settings: Settings, on_step: OnStep) -> "tuple[Comparison, str]":
    on_step("Reading the pull request's run")
    branch, options = _read_branch(settings)
    base = _read_base(settings, branch, on_step)
    from report.aggregator import aggregate
    from report.aggregator.comparison import compare_findings
    from report.commands.tracing import add_lineage
    from report.lineage.branches import align_with_base, compare_with_base

    on_step("Comparing")
    revisions = align_with_base(branch, base.history)
    add_lineage(branch, f"a branch of {branch.name}")
    compare_with_base(revisions, branch, base.history)
    findings = aggregate(branch, replace(options, advice=base.options.advice))
    trusts_metadata = base.history.metadata_is_own
    return compare_findings(findings, base.findings, revisions, trusts_metadata=trusts_metadata), base.source


def _read_branch(settings: Settings) -> tuple[History, Options]:
    """The window and target of the settings are the base's. The branch has those of its newest run."""
    from report.reader.artifacts.folders import ArtifactFolders
    from report.reader.artifacts.source import DEFAULT_TARGET, ArtifactsSource
    from report.reader.assembly import assemble

    archive = ArtifactFolders(settings.connection.artifacts)
    places = series([str(path) for path in settings.connection.artifacts], 3)
    invocations = archive.invocations()
    if not (ran := [each for each in invocations if each.command != "freshness"]):
        raise ReportError(
            f"{places} holds no results of a build or test, so there is nothing to judge. Compare right after "
            "`dbt build`: `docs generate` and `compile` run nothing, and overwrite run_results.json."
        )
    if not (manifests := archive.manifests()):
        raise ReportError(f"{places} has no manifest.json, which says what the branch holds. Keep it with the results.")
    end = max(*(each.completed_at for each in invocations), *(each.generated_at for each in manifests))
    options = settings.options(now=datetime.now(UTC))
    options = replace(
        options,
        as_of=datetime.fromtimestamp(ceil(end), UTC),
        days_back=min(ceil((end - ran[0].started_at) / DAY) + 1, MAX_DAYS),
        dbt_targets=[ran[-1].target or DEFAULT_TARGET],
    )
    return replace(assemble(ArtifactsSource(archive, options), options), revisions={}), options


def _read_base(settings: Settings, branch: History, on_step: OnStep) -> Analysis:
    base = _read_same_project(settings, branch, on_step)
    began = min(run.started_at for run in branch.runs.values() if run.command != "freshness")
    # An older sources.json may be production's own, left over in the folder.
    shared = [run for key, run in branch.runs.items() if key in base.history.runs and run.started_at > began - HOUR]
    folders = [path.expanduser().resolve() for path in settings.connection.artifacts]
    holds_branch = not settings.base or any(
        path.expanduser().resolve() in folder.parents for path in settings.base for folder in folders
    )
    if shared and holds_branch:
        # The run has been stored beside production's, and must not be judged against itself.
        before = datetime.fromtimestamp(min(run.started_at for run in shared) - 1, UTC)
        base = _read_same_project(replace(settings, report=replace(settings.report, as_of=before)), branch, on_step)
        if base.history.has_elementary:
            base = replace(base, history=replace(base.history, metadata_is_own=False))
    history = base.history
    if not any(kind_of(key) != "source" for key in history.executions["subject"].unique()):
        raise ReportError(
            f"The base, {base.source}, has no result of a build or test to compare with. Give production's artifacts "
            "of `dbt build`, not of `docs generate` or `compile`, or check --days-back and --dbt-target."
        )
    from report.reader.scope import DEVELOPMENT

    is_chosen = settings.base or settings.report.dbt_target
    if not is_chosen and history.target == branch.target and history.target.lower() in DEVELOPMENT:
        raise ReportError(
            f"The base, {base.source}, holds only runs of {history.target}, the pull request's own target. "
            f"Point it at production, or confirm it with --dbt-target {history.target}."
        )
    return base


def _read_same_project(settings: Settings, branch: History, on_step: OnStep) -> Analysis:
    others = []
    for alone in _possible_bases(settings, branch.name):
        base = analyse(alone, on_step, needs_page=False, as_base=True)
        items = (*base.history.nodes, *base.history.tests)
        is_named = any(run.project for run in base.history.runs.values())
        if not items or (base.history.name == branch.name if is_named else branch.name in map(package_of, items)):
            return base
        others.append(base.history.name)
    raise ReportError(
        f"The pull request's run is of the project {branch.name}, but the base is of {series(others)}. "
        "Give the base of the same project."
    )


def _possible_bases(settings: Settings, project_name: str) -> Iterator[Settings]:
    """Yield settings that each read one project, where the store or dqreport.yml has several."""
    settings = replace(settings, connection=replace(settings.connection, artifacts=()))
    if settings.base:
        yield replace(settings, connection=Connection(artifacts=settings.base))
    elif settings.recorded:
        with open_recorded(settings) as archives:
            names = sorted(archives, key=lambda name: name != project_name)
        yield from (replace(settings, recorded_project=(name,)) for name in names)
    else:
        for project in settings.projects:
            report = replace(settings.report, dbt_target=project.dbt_targets or settings.report.dbt_target)
            yield replace(settings, connection=project.connection, connections=(), report=report)
