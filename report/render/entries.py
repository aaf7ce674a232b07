"""The entries and warnings that the overview, mail, chat and Markdown all show. They hold no sample rows."""

from collections.abc import Sequence

from report.model import wording
from report.model.findings import Findings, Incident, Job, Problem, Score, State, TableState, TestState
from report.model.message import Entry, Section, Span, Text, link
from report.model.wording import count, duration, moment, series
from report.render import links, signals
from report.render.labels import LABELS, STATUS_LABELS
from report.render.prose import Prose

_MOST_OWNERS = 3
_OLD_DAYS = 7
_MOST_JOBS = 5


def problem_entry(
    problem: Problem, findings: Findings, url: str, *, descriptions: bool = False, people: Sequence[str] = ()
) -> Entry:
    """Describe an open problem. `url` is the report's address, and `people` is shown in place of the owners."""
    incident = problem.incident
    if incident is None or incident.closed_at is not None:
        return _skipped_entry(problem, findings)
    state = findings.subject_of(incident)
    lines = [incident.summary]
    if state.incident is incident and state.summary != incident.summary:
        # The latest result was skipped or has an unknown status, which leaves the incident open.
        lines.append(state.summary)
    at_least = _at_least(incident)
    if incident.since > incident.opened_at:
        first = incident.phases[0]
        label, opened = LABELS[incident.kind][first.status], moment(incident.opened_at, findings.zone)
        lines.append(f"Before that: {label}, since {at_least}{opened}. {first.summary}".strip())
        at_least = ""
    if descriptions and isinstance(state, TestState):
        lines.append(Prose().plain(state.test.description))
    lines.append(skips_sentence([problem], findings))
    since = since_fact(incident.since, at_least, links.to_incident(incident), findings)
    return Entry(
        status=incident.status,
        label=LABELS[incident.kind][incident.status],
        title=subject_title(state),
        url=links.within(url, links.to_item(state)),
        lines=[line for line in lines if line],
        facts=[*suite_fact(state), since, *(people or [owners_fact(state.owners)]), *_reach(incident, findings)],
        subject=state.id,
        tags=_tags(state),
    )


def fixed_entries(findings: Findings, url: str) -> list[Entry]:
    return [fixed_entry(incident, findings, url) for incident in findings.incidents if incident.fixed]


def fixed_entry(incident: Incident, findings: Findings, url: str, *, people: Sequence[str] = ()) -> Entry:
    state = findings.subject_of(incident)
    closed_at = incident.closed_at or findings.as_of
    lasted = link(duration(closed_at - incident.opened_at), links.to_incident(incident))
    when = Text(f"{moment(closed_at, findings.zone)}, after {_at_least(incident)}", lasted)
    return Entry(
        status="skipped" if incident.removed else "pass",
        label="Removed" if incident.removed else "Fixed",
        title=subject_title(state),
        url=links.within(url, links.to_item(state)),
        facts=[when, *(people or [owners_fact(state.owners)])],
        subject=state.id,
        tags=_tags(state),
    )


def unusual_section(findings: Findings, url: str) -> Section:
    """Return the tests that passed although their latest value is unusual, unless a signal names them."""
    entries, named = [], signals.named_tests(findings)
    for advice in findings.audit.advice:
        if advice.look and advice.subject not in named:
            state = findings.tests[advice.subject]
            address = links.within(url, links.to_item(state))
            entries.append(
                Entry(
                    status="unknown", label="Unusual", title=subject_title(state), url=address, lines=[advice.message]
                )
            )
    return Section("Passed, but look", entries)


def held_back_sentence(score: Score) -> str:
    return f"Not green, because {score.held_back}." if score.held_back else ""


def warnings(findings: Findings) -> list[str]:
    """Return the reasons not to take the score at face value."""
    sentences = [*_limited_run_warning(findings), *_missed_run_warnings(findings), *_age_warning(findings)]
    tests = findings.current_tests
    if overdue := [state.title for state in tests if state.overdue]:
        total = link(f"{count(len(overdue), 'test is', 'tests are')} overdue", links.to_list("tests", is_="overdue"))
        others = ", among others" if len(overdue) > 3 else ""
        sentences.append(Text(total, f", so old results count in the score: {series(overdue[:3])}{others}."))
    if unknown := [state.word for state in tests if state.status == "unknown"]:
        words = f"{count(len(unknown), 'test has', 'tests have')} an unknown status"
        statuses = series(list(dict.fromkeys(unknown)), 3)
        sentences.append(Text(link(words, links.to_list("tests", status="unknown")), f": {statuses}."))
    if gaps := findings.gaps:
        sentences.append(
            f"This report is incomplete: {series(gaps, 3)} {'are' if len(gaps) > 1 else 'is'} missing, empty or out "
            "of date. The notes at the end of the overview say more."
        )
    return sentences


def _limited_run_warning(findings: Findings) -> list[str]:
    """Warn if the latest run that built tables used few rows or none."""
    runs = [state.run for state in findings.runs.values() if state.run.command in ("build", "run")]
    if not runs or not runs[-1].row_limit:
        return []
    run = runs[-1]
    return [
        f"dbt {run.command} {run.row_limit} ran on {moment(run.started_at, findings.zone)}. Its passes are not "
        f"counted, and the tables that it rebuilt {'are empty' if run.row_limit == '--empty' else 'hold a sample'}."
    ]


def _age_warning(findings: Findings) -> list[str]:
    """Warn of old results where too few runs are known for a job to count as stopped."""
    days = int((findings.as_of - (findings.latest_result_at or findings.as_of)) // wording.DAY)
    if days < _OLD_DAYS or any(job.overdue for job in findings.jobs):
        return []
    return [f"The newest result is {count(days, 'day')} old. The data may have changed since."]


def _missed_run_warnings(findings: Findings) -> list[str]:
    # A job that has stopped is left out, because it has an entry of its own.
    jobs = [job for job in findings.jobs if job.missed and not job.overdue]
    sentences: list[str] = []
    for job in jobs[:_MOST_JOBS]:
        days = series([wording.day(instant, findings.zone) for instant in reversed(job.missed)], 5)
        name = link(job.name, links.to_list("runs", job=job.name, is_="missed"))
        sentences.append(Text(name, f" missed {count(len(job.missed), 'night')}: {days}."))
    if rest := [job.name for job in jobs[_MOST_JOBS:]]:
        sentences.append(f"{count(len(rest), 'more job')} missed runs: {series(rest, 10)}.")
    return sentences


def _skipped_entry(problem: Problem, findings: Findings) -> Entry:
    """Describe skipped items whose cause is unknown or has since closed."""
    title = "Skipped, with no cause in this report"
    lines: list[str] = [Text(_skipped([problem], findings), ".")]
    if incident := problem.incident:
        title = "Not run again since a fix"
        state = findings.subject_of(incident)
        outcome = "been removed" if incident.removed else "passed"
        lines.append(Text("Likely cause: ", link(state.title, links.to_item(state)), f", which has {outcome} since."))
    when = moment(problem.since, findings.zone)
    return Entry(
        status="skipped", label=STATUS_LABELS["skipped"], title=title, lines=lines, facts=[when], new=problem.new
    )


def skips_sentence(problems: Sequence[Problem], findings: Findings) -> str:
    skipped = _skipped(problems, findings)
    return Text("Likely why ", skipped, ".") if skipped else ""


def _skipped(problems: Sequence[Problem], findings: Findings) -> Text:
    phrases = []
    keys = [key for problem in problems for key in problem.skipped_tables]
    if tables := [link(findings.tables[key].title, links.to_node(key)) for key in keys]:
        phrases.append(Text(*wording.series_parts(tables, 2), " were" if len(tables) > 1 else " was", " not built"))
    if total := sum(len(problem.skipped_tests) for problem in problems):
        causes = [each.incident.subject if each.incident else "none" for each in problems if each.skipped_tests]
        tests = link(count(total, "test"), links.to_list("tests", status="skipped", cause=causes))
        phrases.append(Text(tests, " were" if total > 1 else " was", " skipped"))
    return Text(*wording.separated(phrases, ", and "))


def since_fact(since: float, at_least: str, fragment: str, findings: Findings) -> Text:
    age = link(duration(findings.as_of - since), fragment)
    return Text(f"Since {at_least}{moment(since, findings.zone)} (", age, ")")


def _reach(incident: Incident, findings: Findings) -> list[Text]:
    reached = []
    if incident.reach.tables:
        reached.append(link(count(incident.reach.tables, "table"), links.to_incident(incident, "reach")))
    for key in incident.reach.exposures:
        if key in findings.exposures:
            reached.append(link(findings.exposures[key].name, links.to_node(key)))
    return [Text("Reaches ", *wording.series_parts(reached, 3))] if reached else []


def subject_title(state: TestState | TableState | Job) -> str:
    if isinstance(state, TestState) and state.place:
        return Text(state.test.label, " ", Span("on", muted=True), " ", state.place)
    return state.title


def owners_fact(names: Sequence[str]) -> Text:
    # "And 1 more" would take as much room as the owner that it hides.
    shown = names if len(names) <= _MOST_OWNERS + 1 else names[:_MOST_OWNERS]
    owners = [link(owner, links.to_list("tests", owner=owner)) for owner in shown]
    rest = len(names) - len(owners)
    return Text(*wording.separated(owners, ", "), f" and {rest:,} more" if rest else "")


def _tags(state: State) -> list[str]:
    if isinstance(state, TestState):
        return [tag for tag, applies in (("flaky", state.flaky), ("noise", state.noise)) if applies]
    return ["job"] if isinstance(state, Job) else []


def suite_fact(state: State) -> list[str]:
    return [f"Check in the suite {state.test.suite}"] if isinstance(state, TestState) and state.test.suite else []


def _at_least(incident: Incident) -> str:
    return "at least " if incident.at_least else ""
