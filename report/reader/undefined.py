"""Definitions for the items that have results but no metadata, made from their ids."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable

from report.model.copying import replace
from report.model.history import Node, Test, is_build, kind_of, package_of
from report.model.limits import cut
from report.reader.dbt import freshness_test, name_from_id
from report.reader.records import Catalog

_LINEAGE_KINDS = ("source", "model", "seed", "snapshot", "function")
_VERSION = re.compile(r"\.v\d[\w.]*$")


def complete_catalog(catalog: Catalog, subjects: Iterable[str]) -> None:
    unknown = [subject for subject in subjects if subject not in catalog.tests]
    _add_nodes(catalog, filter(is_build, unknown), kinds=None)
    versions = defaultdict(list)
    for node in catalog.nodes.values():
        if node.kind == "model":
            versions[f"{package_of(node.id)}.{node.dbt_name}"].append(node)
    for subject in unknown:
        kind = kind_of(subject)
        if kind == "source":
            catalog.tests[subject] = replace(freshness_test(subject, {}), retired=subject in catalog.without_thresholds)
        elif kind == "unit_test":
            catalog.tests[subject] = _unit_test(subject, versions)
        elif not is_build(subject):
            name = name_from_id(subject)
            catalog.tests[subject] = Test(id=subject, kind="data", name=name, label=name, in_metadata=False)
    _add_nodes(catalog, [table for test in catalog.tests.values() for table in test.reads])
    _add_nodes(catalog, [parent for node in catalog.nodes.values() for parent in node.parents])
    for key, tags in catalog.result_tags.items():
        if tags and key in catalog.tests:
            catalog.tests[key].result_tags = tuple(sorted(tags))
    for node in catalog.nodes.values():
        node.columns = catalog.columns.get(node.id, [])
        node.tags_unreadable |= node.id in catalog.with_unreadable_columns


def _add_nodes(catalog: Catalog, ids: Iterable[str], *, kinds: Container[str] | None = _LINEAGE_KINDS) -> None:
    for node_id in (each for each in ids if each not in catalog.nodes):
        kind, name = kind_of(node_id), name_from_id(node_id)
        if kinds is None or kind in kinds:
            dbt_name = name.partition(".")[2] if kind == "source" else _VERSION.sub("", name)
            catalog.nodes[node_id] = Node(id=node_id, kind=kind, name=name, dbt_name=dbt_name, in_metadata=False)


def _unit_test(unique_id: str, versions: dict[str, list[Node]]) -> Test:
    """Its id is unit_test.PACKAGE.MODEL.NAME, where both the model's name and its own may hold dots."""
    words = unique_id.split(".")[1:]
    splits = [(".".join(words[:dot]), ".".join(words[dot:])) for dot in range(len(words) - 1, 1, -1)]
    model, name = next((split for split in splits if split[0] in versions), splits[0] if splits else ("", unique_id))
    candidates = versions.get(model, [])
    # A unit test of a versioned model has the version at the end of its id.
    own = [node for node in candidates if name.endswith(f"_{node.name.removeprefix(node.dbt_name).lstrip('.')}")]
    tables = tuple(node.id for node in own or candidates) or ((f"model.{model}",) if model else ())
    name = cut(name)
    return Test(id=unique_id, kind="unit", name=name, label=name, type="unit_test", tables=tables, reads=tables)
