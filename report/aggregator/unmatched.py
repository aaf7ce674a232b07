"""Settings that name a tag, table or layer which the project does not have."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from report.aggregator.matching import matching_items
from report.aggregator.selection import Project
from report.model.errors import UsageError
from report.model.options import Options
from report.model.selectors import parse_selector
from report.model.wording import series

# Two swapped letters in a tag of four are this alike, and phi and pii are not.
_LIKENESS = 0.75


def check_named_items(project: Project, options: Options) -> list[str]:
    """Notices of entries that match nothing. Raises UsageError where such an entry would let samples out."""
    notices = [*_pii_tags(project, options), *_layers(project, options), *_slo(project, options)]
    # They may name what lies outside an audience's slice.
    return [] if options.within else notices


def _pii_tags(project: Project, options: Options) -> Iterator[str]:
    listed, usual = {tag.lower() for tag in options.pii_tags}, set(Options.pii_tags)
    if listed <= usual:
        return
    present = _tags(project)
    for tag in sorted(listed - present - usual):
        others = sorted(present - listed)
        within = [word for word in re.findall(r"[\w-]+", tag) if word in others]
        if meant := within or get_close_matches(tag, others, n=1, cutoff=_LIKENESS):
            raise UsageError(f"pii_tags has {tag}, which nothing in the project has. Did you mean {meant[0]}?")
    if listed & present:
        return
    nothing = f"pii_tags protects nothing: no table, column or test has the tag {' or '.join(sorted(listed))}."
    if unprotected := sorted(usual & present):
        raise UsageError(f"{nothing} It replaces {series(unprotected)}, which the project uses. Add that to the list.")
    yield nothing


def _tags(project: Project) -> set[str]:
    tables, tests = project.tables.values(), [state.test for state in project.tests.values()]
    groups = [
        *(table.tags for table in tables),
        *(column.tags for table in tables for column in table.node.columns),
        *((*test.tags, *test.table_tags, *test.result_tags) for test in tests),
    ]
    return {tag.lower() for group in groups for tag in group}


def _layers(project: Project, options: Options) -> Iterator[str]:
    for layer, selector in options.layers.items():
        for group in parse_selector(selector):
            if not matching_items((group,), {}, project.tables, project.graph)[1]:
                yield f"The setting layers.{layer} has {','.join(map(str, group))}, which matches no table."


def _slo(project: Project, options: Options) -> Iterator[str]:
    tables = project.tables.values()
    for key, targets, names in (
        ("layers", options.slo.layers, (layer for table in tables for layer in table.layers)),
        ("tags", options.slo.tags, (tag for table in tables for tag in table.tags)),
        ("tables", options.slo.tables, (name for table in tables for name in (table.id, table.node.name))),
    ):
        present = {name.lower() for name in names} if targets else set()
        for name in sorted(targets.keys() - present):
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, sorted(present), n=1))
            yield f"The setting slo.{key} has {name}, which matches no table.{hint}"
