"""Gathers all the advice on one test or table into one block of YAML, so that pasting one fix never undoes another."""

from collections import defaultdict
from functools import reduce

from report.aggregator.advice.context import AuditContext, Finding
from report.aggregator.advice.fixes import TestEntry, changed, is_declared, merged
from report.model.advice import Advice
from report.model.findings import TestState
from report.model.wording import series

Found = tuple[Advice, Finding]
_PLACEHOLDERS = (
    "KEY_COLUMN",
    "TIMESTAMP_COLUMN",
    "COLUMN_THAT_MATTERS",
    "COLUMN_THAT_IT_READS",
    "EACH_COLUMN",
    "ITS_TYPE",
    "@OWNER",
)


def with_yaml(found: list[Found], context: AuditContext) -> list[Advice]:
    """Return the advice with its YAML, and without any that asks for the opposite of more serious advice."""
    by_subject: dict[tuple[str, bool], list[Found]] = defaultdict(list)
    kept = []
    for advice, finding in found:
        own = by_subject[advice.subject, advice.is_test]
        if not (finding.change and any(other.change and finding.change.contradicts(other.change) for _, other in own)):
            own.append((advice, finding))
            kept.append(advice)
    for own in by_subject.values():
        _write_block(own, context)
    return kept


def _write_block(own: list[Found], context: AuditContext) -> None:
    about = own[0][1].about
    test = about.test if isinstance(about, TestState) else None
    table = context.table_of(about) if isinstance(about, TestState) else context.project.tables.get(about.id)
    can_change = test is not None and is_declared(test)
    fixed = [(advice, finding) for advice, finding in own if finding.properties or (finding.change and can_change)]
    if table is None or not fixed:
        return
    changes: list[TestEntry] = [finding.change for _, finding in fixed if finding.change]
    properties = reduce(merged, (finding.properties or {} for _, finding in fixed))
    if test and changes:
        properties = merged(properties, changed(test, changes))
        # dbt always stores `model`, so without it the arguments could not be read.
        unknown = "config, such as where and tags" if "model" in test.settings else "arguments and config"
        notes = ["This replaces the test's entry.", f"Keep any other {unknown}."]
    else:
        notes = ["Merge this into the table's entry.", "It replaces no test."]
    notes += [f"It covers {series([advice.rule for advice, _ in fixed])}."] if fixed[1:] else []
    notes += [f"Skip it if you drop the test, as {advice.rule} advises." for advice, _ in own if advice.drops][:1]
    document = context.fixes.document(table, properties)
    if placeholders := [word for word in _PLACEHOLDERS if word in document]:
        notes.append(f"Fill in {series(placeholders)}.")
    yaml = "".join(f"# {note}\n" for note in notes) + document
    for advice, _ in fixed:
        advice.yaml = yaml
