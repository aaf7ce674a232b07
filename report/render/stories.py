"""A story in words: what caused it, the evidence, and what it broke. Every medium shows the same entry."""

from collections import Counter
from collections.abc import Sequence

from report.model import wording
from report.model.copying import replace
from report.model.findings import URGENCY, Findings, Problem, TestState
from report.model.history import kind_of
from report.model.message import Entry, Section, Text, link
from report.model.stories import Cause, Story
from report.model.wording import count, series
from report.render import acknowledgements, entries, links, signals
from report.render.commits import commit_range, short_commit
from report.render.diffs import diff_excerpt
from report.render.labels import LABELS

_MOST_NAMES = 3
# What one incident does and what several do, by kind and status.
_VERBS = {
    ("test", "fail"): ("fails", "fail"),
    ("test", "warn"): ("warns", "warn"),
    ("test", "error"): ("could not run", "could not run"),
    ("build", "warn"): ("warns", "warn"),
    ("build", "fail"): ("is partial", "are partial"),
    ("build", "error"): ("failed", "failed"),
    ("job", "error"): ("has stopped", "have stopped"),
}


def open_items(findings: Findings) -> list[Story | Problem]:
    """Return the stories that are not known, in their order, and then the skips that no open incident explains."""
    told = {incident for story in findings.stories for incident in story.incidents}
    return [
        *(story for story in findings.stories if not story.is_known),
        *(each for each in findings.problems if each.incident not in told),
    ]


def open_entry(item: Story | Problem, findings: Findings, url: str, *, descriptions: bool = False) -> Entry:
    if isinstance(item, Story):
        return story_entry(item, findings, url, descriptions=descriptions)
    return entries.problem_entry(item, findings, url)


def open_entries(findings: Findings, url: str, *, descriptions: bool = False) -> list[Entry]:
    return [open_entry(item, findings, url, descriptions=descriptions) for item in open_items(findings)]


def known_section(findings: Findings, url: str) -> Section:
    """Return the stories whose open incidents are all acknowledged. Their evidence stays on their pages."""
    known = [story for story in findings.stories if story.is_known]
    return Section("Known", [replace(story_entry(story, findings, url), diff=[]) for story in known])


def nothing_broke(findings: Findings) -> str:
    is_any_new = any(each.new and each.acknowledged for story in findings.stories for each in story.incidents)
    return "Only known failures began" if is_any_new else "Nothing broke"


def story_entry(
    story: Story, findings: Findings, url: str, *, descriptions: bool = False, people: Sequence[str] = ()
) -> Entry:
    """`url` is the report's address, and `people` is shown in place of the owners."""
    cause, incidents, page = story.cause, story.incidents, links.to_story(story.id)
    commits = commit_range(cause, findings)
    at_least = any(each.at_least and each.opened_at == story.since for each in incidents)
    entry = Entry(
        status=story.status,
        label=status_label(story),
        title=title(story, findings),
        url=links.within(url, page),
        facts=[
            entries.since_fact(story.since, "at least " if at_least else "", page, findings),
            *(people or [entries.owners_fact(story.owners)]),
        ],
        story=story.id,
        new=story.new,
        diff=diff_excerpt(cause.changes),
        commits=commits if commits and commits.fragment else None,
        tickets=acknowledgements.ticket_links(incidents),
    )
    notes = acknowledgements.notes(incidents)
    reach = reach_sentence(story, findings)
    if story.tables == (cause.first_table,):
        # The sentence on its failures names that table.
        cause = replace(cause, first_table="")
    if len(incidents) > 1:
        what = [failures_sentence(story, findings), entries.skips_sentence(story.problems, findings)]
        return replace(entry, lines=_sentences(*notes, *evidence(cause, findings), *what, reach))

    failure = entries.problem_entry(story.problems[0], findings, url, descriptions=descriptions)
    state, what = findings.subject_of(incidents[0]), failure.lines
    if state.id not in cause.nodes and cause.kind != "unknown":
        name = link(state.title, links.to_item(state))
        what = [Text(name, ": ", what[0]), *what[1:]] if incidents[0].summary else [name, *what]
    if cause.summary == incidents[0].summary or (isinstance(state, TestState) and state.test.kind == cause.kind):
        # The failure is its own evidence, as a schema test is for a change of schema.
        cause = replace(cause, summary="")
    return replace(
        entry,
        lines=_sentences(*notes, *what, *evidence(cause, findings), reach),
        facts=[*entries.suite_fact(state), *entry.facts],
        subject=state.id,
        tags=[] if cause.kind == "job" else failure.tags,
    )


def status_label(story: Story) -> str:
    worst = min(story.incidents, key=lambda each: each.status != story.status)
    return LABELS[worst.kind][story.status]


def title(story: Story, findings: Findings) -> str:
    """A lone failure without a known cause goes by its own name."""
    if story.cause.kind == "unknown" and len(story.incidents) == 1:
        return entries.subject_title(findings.subject_of(story.incidents[0]))
    return headline(story.cause, findings)


def headline(cause: Cause, findings: Findings) -> Text:
    """Name the cause in one line, which holds no link and no value from the data."""
    # The model whose diff is shown comes first.
    keys = dict.fromkeys([*(each.subject for each in cause.changes if each.subject in cause.nodes), *cause.nodes])
    names = [name_of(key, cause, findings) for key in keys]
    named, many = series(names, 1) if names[_MOST_NAMES:] else series(names), len(names) > 1
    commit = f"Commit {short_commit(cause.commit)}" if cause.commit else ""
    match cause.kind:
        case "code" if _is_addition(cause):
            line = f"{commit} added {named}" if commit else f"{named} {'were' if many else 'was'} added"
        case "code":
            place, is_seed = _changed_place(cause, named), all(kind_of(key) == "seed" for key in cause.nodes)
            line = (
                f"{commit} changed {place}"
                if commit
                else f"{place} changed"
                if is_seed
                else f"The SQL changed in {place}"
            )
        case "test":
            tests, verb = f"{'tests' if many else 'test'} {named}", "changed" if cause.changes else "added"
            line = f"{commit} {verb} the {tests}" if commit else f"The {tests} {'were' if many else 'was'} {verb}"
        case "build":
            is_test = any(kind_of(key) in ("test", "unit_test", "check") for key in cause.nodes)
            line = f"{named} could not {'run' if is_test else 'be built'}"
        case "schema" if cause.columns and cause.first_table in cause.nodes:
            # The column's own table is not known, so the fault is placed at what reads it.
            line = f"{named} cannot find {series(cause.columns, _MOST_NAMES)}"
        case "schema" if cause.columns:
            columns = series(cause.columns, _MOST_NAMES)
            line = f"The {'columns' if cause.columns[1:] else 'column'} {columns} changed in {named}"
        case "schema":
            line = f"The columns of {named} changed"
        case "stale":
            line = f"{named} {'are' if many else 'is'} stale"
        case "volume" if cause.signal:
            line = f"Too {'few' if cause.signal.is_drop else 'many'} rows in {named}"
        case "volume":
            line = f"An unusual number of rows in {named}"
        case "data":
            line = f"The data changed in {named if many else _with_columns(named, cause.columns)}"
        case "job":
            line = f"The job {named} has stopped"
        case _:
            line = f"No cause found for the failures in {named}" if named else "No cause found"
    return Text(line)


def evidence(cause: Cause, findings: Findings) -> list[str]:
    """Return the sentences that back the headline. A diff is shown apart from them."""
    lines: list[str] = [cause.summary]
    if signal := cause.signal:
        lines.insert(0, Text(signals.sentence(signal, _linked(signal.subject, cause, findings), findings.zone), "."))
    elif cause.first_table and cause.first_table not in cause.nodes:
        lines.append(Text("It first shows in ", _linked(cause.first_table, cause, findings), "."))
    if cause.kind == "code" and not _is_addition(cause) and not any(change.diff for change in cause.changes):
        lines.append("The lines that changed are withheld or not stored.")
    if cause.kind == "data":
        lines.insert(0, _ruled_out(cause, findings))
    if cause.kind == "unknown":
        lines.append(Text("The cause is unknown. ", _ruled_out(cause, findings)))
    return _sentences(*lines)


def failures_sentence(story: Story, findings: Findings) -> Text:
    """Such as "7 tests fail and 1 warns in 4 tables."."""
    totals = Counter((each.kind, each.status) for each in story.incidents)
    phrases, last_kind = [], ""
    for kind, status in sorted(totals, key=lambda key: (key[0], URGENCY.index(key[1]))):
        total = totals[kind, status]
        amount = f"{total:,}" if kind == last_kind else count(total, kind)
        phrases.append(f"{amount} {_VERBS[kind, status][total > 1]}")
        last_kind = kind
    # Each build is of one table, so builds alone need no place.
    tables = story.tables if last_kind == "test" or len(story.tables) == 1 else ()
    place = name_of(tables[0], story.cause, findings) if len(tables) == 1 else count(len(tables), "table")
    return Text(link(series(phrases), links.to_story(story.id)), f" in {place}." if tables else ".")


def reach_sentence(story: Story, findings: Findings) -> str:
    """Say which exposures are affected, and whether the others are."""
    reached = [findings.exposures[key] for key in story.reach.exposures if key in findings.exposures]
    if not reached:
        tables = link(count(story.reach.tables, "table"), links.to_story(story.id))
        return Text("It reaches ", tables, " downstream.") if story.reach.tables else ""
    names = wording.series_parts([link(node.name, links.to_node(node.id)) for node in reached], 2)
    # The others are not called unaffected while another story reaches one of them.
    others = len(findings.exposures) - len(reached) if len(reached) == len(findings.affected_exposures) else 0
    rest = f"; the other {'exposure is' if others == 1 else f'{others:,} exposures are'} not" if others else ""
    return Text(*names, f" {'are' if reached[1:] else 'is'} affected{rest}.")


def name_of(key: str, cause: Cause, findings: Findings) -> str:
    state = findings.tables.get(key) or findings.states.get(key)
    return state.title if state else cause.names.get(key, key)


def _sentences(*lines: str) -> list[str]:
    """A database's error has no full stop, and would run into the next sentence."""
    return [line if line.endswith((".", "!", "?", "…")) else Text(line, ".") for line in lines if line]


def _linked(key: str, cause: Cause, findings: Findings) -> Text:
    """A table outside the selection has no page."""
    return link(name_of(key, cause, findings), links.to_node(key) if key in findings.tables else "")


def _is_addition(cause: Cause) -> bool:
    return not cause.changes and cause.passed_at is None


def _changed_place(cause: Cause, named: str) -> str:
    if len(cause.nodes) > 1:
        return named
    if not cause.columns and any(change.changes_rows for change in cause.changes):
        return f"the rows of {named}"
    return _with_columns(named, cause.columns)


def _with_columns(table: str, columns: Sequence[str]) -> str:
    if len(columns) == 1:
        return f"{table}.{columns[0]}"
    return f"{table} ({series(columns, _MOST_NAMES)})" if columns else table


def _ruled_out(cause: Cause, findings: Findings) -> Text:
    """Say only as much about the code as was compared."""

    def listed(keys: Sequence[str]) -> Text:
        return Text(*wording.series_parts([_linked(key, cause, findings) for key in keys], 2))

    if cause.passed_at is None:
        return Text("It has no earlier pass in this report to compare with.")
    other_parts = Text(listed(cause.changed_elsewhere), " changed in other parts.")
    if not cause.not_stored:
        if cause.changed_elsewhere:
            return Text("No code changed that this depends on; ", other_parts)
        return Text("No code changed upstream.")
    parts = [
        Text("No code changed in ", listed(cause.unchanged), ". ") if cause.unchanged else "",
        Text(other_parts, " ") if cause.changed_elsewhere else "",
    ]
    return Text(*parts, "The SQL of ", listed(cause.not_stored), " was not stored for both runs.")
