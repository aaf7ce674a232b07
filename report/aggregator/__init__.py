"""Pure functions from History to Findings."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy

from report.aggregator import causes, privacy, scores, summaries
from report.aggregator.acknowledgements import Acknowledger
from report.aggregator.attributes import describe_tables, describe_test
from report.aggregator.audits import audit_projects
from report.aggregator.by_table import ByTable
from report.aggregator.column_names import withhold_column_names
from report.aggregator.columns import attach_tests
from report.aggregator.durations import measure_durations
from report.aggregator.exposures import ExposureJudge
from report.aggregator.graph import Graph
from report.aggregator.incidents import count_recent_incidents, find_incidents, mark_changes, settle_open_incidents
from report.aggregator.jobs import find_jobs
from report.aggregator.noise import constant_warnings
from report.aggregator.problems import attach_skips, list_problems
from report.aggregator.reach import measure_reach
from report.aggregator.removal import mark_removed
from report.aggregator.runs import describe_runs
from report.aggregator.selection import Project, Selection, select
from report.aggregator.states import fill_states
from report.aggregator.stories import Explainer, story_urgency, tell_stories
from report.aggregator.timeline import Timeline
from report.aggregator.trends import daily_trend
from report.aggregator.unmatched import check_named_items
from report.aggregator.uptime import measure_uptime
from report.aggregator.volumes import find_signals, latest_signals, sharp_drops
from report.model.copying import replace
from report.model.exposures import ExposureVerdict
from report.model.findings import NOT_RUN, TOTALS_ORDER, Findings, Incident, Job, State, TableState, TestState
from report.model.history import History, Run
from report.model.options import Options
from report.model.signals import Signal
from report.model.wording import count


def aggregate(history: History, options: Options) -> Findings:
    as_of, zone = options.as_of.timestamp(), options.timezone
    project = _describe_project(history, options)
    signals = find_signals(project.timeline, project.graph, history.runs)
    jobs, job_incidents = _find_jobs(history, options, project)
    job_of = {job.id: job for job in jobs}
    explainer = Explainer(project, history, signals, [(job_of[each.subject], each) for each in job_incidents])
    selection = select(project, options, explainer.caused_by)
    is_narrowed = bool(options.select or options.exclude or options.within)
    verdicts = _judge_unselected(project, history, explainer, jobs, job_incidents, signals) if is_narrowed else {}
    tests, tables = selection.tests, selection.tables
    timeline = project.timeline
    if not selection.rows.all():
        timeline = Timeline(timeline.frame[selection.rows].reset_index(drop=True), zone, as_of, options.horizon)
    # A source's id names its freshness test, which takes the table's place here.
    states: dict[str, State] = {**tables, **tests}
    fill_states(states, timeline, history.details)

    runs = history.runs
    if is_narrowed:
        runs, jobs, job_incidents = _selected_runs_and_jobs(runs, jobs, job_incidents, timeline, states)
    _mark_tests(selection, project, timeline, jobs)
    withheld_names = withhold_column_names(project, without_values=bool(options.disable_samples))
    for test in tests.values():
        privacy.withhold_detail(test)
    incidents = _trace_incidents(project, history, states, timeline)
    summaries.summarise_all(states, incidents, history.runs)
    incidents = sorted([*incidents, *job_incidents], key=lambda incident: -incident.opened_at)
    latest = float(timeline.at.max()) if len(timeline.at) else None
    changes_since = mark_changes(incidents, timeline, latest or as_of, options.since) if latest or incidents else None
    with_jobs = states | {job.id: job for job in jobs}
    problems = list_problems(with_jobs, changes_since or as_of)
    stories = tell_stories(explainer, incidents, problems, with_jobs, project)
    acknowledger = Acknowledger(
        project, explainer.failing(), {**tables, **tests, **{job.id: job for job in jobs}}, timeline, options
    )
    entry_notices = acknowledger.apply(stories, changes_since or as_of)
    stories.sort(key=story_urgency)
    if not is_narrowed and _has_exposures(history):
        verdicts = ExposureJudge(project, history, jobs, incidents, stories, signals).verdicts()
    measure_durations(states, timeline)
    by_table = ByTable(timeline, tests, tables)
    measure_uptime(tables, tests, incidents, timeline, by_table, options.slo)
    advice = audit_projects(history, options, project, selection, timeline)
    if options.disable_passed_test_metrics:
        privacy.leave_out_passing_charts(tests.values())

    current = [test for test in tests.values() if not test.removed and test.status != NOT_RUN]
    scores.score_tables(current, tables)
    totals = {status: sum(test.status == status for test in current) for status in TOTALS_ORDER}
    overall = scores.score(current, [table for table in tables.values() if table.is_stored], tables)
    # Functions and hooks are no tables, but hold the badge back all the same.
    unbuilt = sum(table.unbuilt and not table.removed for table in tables.values())
    reached = set(project.graph.members(project.graph.downstream(tables)))
    exposures = {
        node.id: node
        for node in history.nodes.values()
        if node.kind == "exposure" and (node.id in reached or len(tables) == len(project.tables))
    }
    return Findings(
        project=options.project_name or history.name,
        env=options.env or history.target,
        as_of=as_of,
        days_back=options.days_back,
        repository_url=options.repository_url or "",
        zone=zone,
        selection=_selection_in_words(options),
        latest_result_at=latest,
        changes_since=changes_since,
        verdict=summaries.verdict(totals, current, tables.values(), jobs, stories),
        overall=replace(overall, stopped_jobs=sum(job.overdue for job in jobs), unbuilt_tables=unbuilt),
        groups=scores.score_groups(current, tables, overall),
        totals=totals,
        tests=tests,
        tables=tables,
        withheld_names=withheld_names,
        exposures=exposures,
        exposure_verdicts={key: each for key, each in verdicts.items() if key in exposures},
        incidents=incidents,
        problems=problems,
        stories=stories,
        signals=latest_signals(signals, timeline, tables),
        sharp_drops=sharp_drops(signals, tables),
        jobs=jobs,
        runs=describe_runs(runs, jobs, timeline, project),
        trend=daily_trend(timeline, tests, by_table),
        audit=advice,
        executions=timeline.frame,
        gaps=sorted(gap.location for gap in history.gaps),
        notices=[
            *([] if current else [history.why_no_tests or _empty_window(options)]),
            *history.notices,
            *check_named_items(project, options),
            *entry_notices,
        ],
    )


def _describe_project(history: History, options: Options) -> Project:
    graph = Graph(history.nodes)
    tables = describe_tables(history, graph, options)
    tests = {test.id: describe_test(test, tables) for test in history.tests.values()}
    states: list[TestState | TableState] = [*tables.values(), *tests.values()]
    privacy.decide_privacy(history, graph, states, options)
    executions = privacy.safe_executions(history.executions, states)
    timeline = Timeline(executions, options.timezone, options.as_of.timestamp(), options.horizon)
    picked_runs = defaultdict(list)
    for part in history.projects.values():
        for term, run in part.picked_runs.items():
            picked_runs[term].append(run)
    project = Project(tests, tables, graph, timeline, picked_runs)
    mark_removed(project, history)
    return project


def _has_exposures(history: History) -> bool:
    return any(node.kind == "exposure" for node in history.nodes.values())


def _judge_unselected(
    project: Project,
    history: History,
    explainer: Explainer,
    jobs: list[Job],
    job_incidents: list[Incident],
    signals: list[Signal],
) -> dict[str, ExposureVerdict]:
    """Judge the exposures on copies of all the states, so that what a selection leaves out still counts."""
    if not _has_exposures(history):
        return {}
    tests = {key: copy(state) for key, state in project.tests.items()}
    tables = {key: copy(state) for key, state in project.tables.items()}
    whole, timeline = replace(project, tests=tests, tables=tables), project.timeline
    states: dict[str, State] = {**tables, **tests}
    fill_states(states, timeline, {})
    _mark_overdue(tests.values(), project, jobs)
    incidents = [*_trace_incidents(whole, history, states, timeline), *job_incidents]
    incidents.sort(key=lambda incident: -incident.opened_at)
    states |= {job.id: job for job in jobs}
    stories = tell_stories(explainer, incidents, list_problems(states, timeline.as_of), states, whole)
    return ExposureJudge(whole, history, jobs, incidents, stories, signals).verdicts()


def _mark_overdue(tests: Iterable[TestState], project: Project, jobs: list[Job]) -> None:
    silent = project.timeline.overdue.union(*(job.waiting for job in jobs))
    for test in tests:
        test.overdue = test.id in silent and test.status != NOT_RUN and not test.removed


def _mark_tests(selection: Selection, project: Project, timeline: Timeline, jobs: list[Job]) -> None:
    """List each current test under its tables, and flag those that are overdue or only noise."""
    _mark_overdue(selection.tests.values(), project, jobs)
    noisy = constant_warnings(timeline)
    for test in (each for each in selection.tests.values() if not each.removed):
        test.noise = test.id in noisy
        for table_id in test.test.tables:
            if table_id in selection.tables:
                selection.tables[table_id].tests.append(test.id)
    for table in selection.tables.values():
        attach_tests(table, selection.tests)


def _trace_incidents(
    project: Project, history: History, states: dict[str, State], timeline: Timeline
) -> list[Incident]:
    incidents, membership = find_incidents(timeline, history.earlier_passes)
    attach_skips(states, causes.explain_skips(project, history.runs), incidents, membership, timeline)
    for subject, total in count_recent_incidents(timeline, membership).items():
        states[subject].recent_incidents = total
    settle_open_incidents(incidents, states)
    causes.link_upstream(incidents, project)
    measure_reach(incidents, project)
    return incidents


def _find_jobs(history: History, options: Options, project: Project) -> tuple[list[Job], list[Incident]]:
    """A job's rhythm is judged on all of its runs, whatever they held."""
    jobs: list[Job] = []
    incidents: list[Incident] = []
    states: dict[str, State] = {**project.tables, **project.tests}
    for name, part in history.projects.items():
        found = find_jobs(part, name, states, project.timeline, options.timezone, options.window_start.timestamp())
        jobs += found[0]
        incidents += found[1]
    return jobs, incidents


def _selected_runs_and_jobs(
    runs: dict[str, Run], jobs: list[Job], incidents: list[Incident], timeline: Timeline, selected: dict[str, State]
) -> tuple[dict[str, Run], list[Job], list[Incident]]:
    """Return the runs and jobs that involve the selected items, and those jobs' incidents."""
    involved = set(timeline.frame["run"].unique())
    runs = {run_id: run for run_id, run in runs.items() if run_id in involved}
    for job in jobs:
        if job.incident and selected.keys().isdisjoint(job.waiting):
            incidents.remove(job.incident)
            job.status, job.incident, job.summary, job.waiting = "pass", None, "", ()
    jobs = [job for job in jobs if job.incident or not runs.keys().isdisjoint(job.runs)]
    shown = {job.id for job in jobs}
    return runs, jobs, [incident for incident in incidents if incident.subject in shown]


def _selection_in_words(options: Options) -> str:
    excluded = f"without {options.exclude}" if options.exclude else None
    return ", ".join(filter(None, [options.select, options.within, excluded]))


def _empty_window(options: Options) -> str:
    # The sentence names the present, so it cannot be repeated later.
    options.horizon.watch(options.as_of.timestamp())
    end = f"{options.as_of.astimezone(options.timezone):%Y-%m-%d %H:%M}"
    return (
        f"No test has a result in the {count(options.days_back, 'day')} up to {end}, so there is no score. "
        "Check that dbt has run, or change --days-back, --as-of or the selection."
    )
