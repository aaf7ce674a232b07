"""One read of the warehouse, and the slices and copies of the report that are made from it.

Each stage is imported when its turn comes, so that a mistake is reported before pandas loads and Plotly is packed
while it does.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from report.commands.artifacts import OpenArchive, fit_window, suggesting_artifacts
from report.commands.connections import open_warehouse
from report.commands.recorded import open_projects
from report.commands.stored_checks import CheckSources, ProjectHistory, open_checks
from report.config import Settings
from report.config.connections import ProjectConnection
from report.model.advice import RULES, RuleSettings
from report.model.copying import replace
from report.model.errors import UsageError
from report.model.options import Options
from report.model.selectors import parse_selector, run_terms
from report.model.wording import series
from report.render.plotly_bundle import PlotlyBundle, pack_plotly

if TYPE_CHECKING:
    from report.model.findings import Findings
    from report.model.history import History

OnStep = Callable[[str], None]


@dataclass(frozen=True)
class Analysis:
    history: "History"
    options: Options
    # The schema and warehouse that were read, without secrets.
    source: str
    plotly: Callable[[], PlotlyBundle]
    # The same, for telling one project from another in the store. It does not change when artifacts move.
    origin: str = ""

    @cached_property
    def findings(self) -> "Findings":
        from report.aggregator import aggregate

        return aggregate(self.history, self.options)

    @cached_property
    def page(self) -> bytes:
        from report.render.page import render_page

        return render_page(self.findings, self.options, self.plotly())

    def within(self, selector: str | None) -> "Analysis":
        """The part of this analysis that the selector matches."""
        return replace(self, options=replace(self.options, within=selector)) if selector else self

    def for_outsiders(self) -> "Analysis":
        """A copy that leaves the team's hands has no sample rows, unless the user has chosen."""
        return self if self.options.disable_samples is not None else self._without_samples

    @cached_property
    def _without_samples(self) -> "Analysis":
        return replace(self, options=replace(self.options, disable_samples=True))


def analyse(settings: Settings, on_step: OnStep, *, needs_page: bool = True, as_base: bool = False) -> Analysis:
    """The base of a comparison has no checks, as a branch runs none."""
    options = settings.options(now=datetime.now(UTC))
    if not needs_page:
        options = replace(options, advice=dict.fromkeys(RULES, RuleSettings(enabled=False)))
    picked_runs = run_terms(parse_selector(options.select), parse_selector(options.exclude))
    with ThreadPoolExecutor(max_workers=1) as background, ExitStack() as stack:
        plotly = background.submit(pack_plotly).result if needs_page else pack_plotly
        projects = stack.enter_context(open_projects(settings, options.window_start.timestamp()))
        if len(projects) > 1 and any(term.method == "invocation_id" for term in picked_runs):
            raise UsageError("invocation_id: names one project's run. Report on that project alone.")
        notices: list[str] = []
        for _, opened in projects:
            if opened:
                options, own = fit_window(options, opened.archive, settings)
                notices += own
        with nullcontext(CheckSources()) if as_base else open_checks(settings) as checks:
            read = [
                _read_archive(opened, project, options, checks, on_step)
                if opened
                else _read_warehouse(project, options, checks, on_step, as_base=as_base)
                for project, opened in projects
            ]
            history = _combined(read, checks.added_to(read, options))
        history = replace(history, notices=[*notices, *history.notices])
        from report.commands.tracing import add_lineage

        on_step("Tracing columns")
        origin = series([each.origin for each in read])
        add_lineage(history, origin)
        return Analysis(history, options, series([each.source for each in read]), plotly, origin)


def _combined(read: list[ProjectHistory], histories: list["History"]) -> "History":
    if len(histories) == 1:
        return histories[0]
    from report.reader.projects import combine, project_names

    given, found = [each.name for each in read], [each.name for each in histories]
    return combine(dict(zip(project_names(given, found, [each.schema for each in read]), histories, strict=True)))


def _read_archive(
    opened: OpenArchive, project: ProjectConnection, options: Options, checks: CheckSources, on_step: OnStep
) -> ProjectHistory:
    on_step(f"Reading {opened.description}")
    from report.reader.artifacts.source import ArtifactsSource
    from report.reader.assembly import assemble

    options = replace(options, dbt_targets=project.dbt_targets or options.dbt_targets)
    history = assemble(ArtifactsSource(opened.archive, options), options)
    log = checks.log_beside_artifacts(project.connection)
    origin = f"the artifacts of {opened.recorded_as or history.name} {history.target}"
    return ProjectHistory(history, project.name, "", log, opened.description, origin)


def _read_warehouse(
    project: ProjectConnection, options: Options, checks: CheckSources, on_step: OnStep, *, as_base: bool
) -> ProjectHistory:
    on_step("Connecting")
    with ExitStack() as opened:
        with suggesting_artifacts(project.connection, as_base=as_base):
            warehouse = opened.enter_context(open_warehouse(project.connection, for_report=True))
            from report.reader.elementary.schema import require_elementary

            if not checks:
                require_elementary(warehouse)
        from report.reader.assembly import assemble
        from report.reader.elementary.source import ElementarySource

        schema = f"schema {warehouse.schema} ({warehouse.schema_origin})" if warehouse.schema else "the checks"
        source = f"{schema} in {warehouse.description}"
        on_step(f"Reading {source}")
        # The log and the targets may each need a query, which then shares the wait for the results.
        with ThreadPoolExecutor(max_workers=1) as background, ElementarySource(warehouse, options) as elementary:
            log = background.submit(checks.log_of, warehouse)
            targets = project.dbt_targets or options.dbt_targets or warehouse.dbt_targets()
            history = assemble(elementary, replace(options, dbt_targets=targets))
        return ProjectHistory(history, project.name, warehouse.schema, log.result(), source, source)
