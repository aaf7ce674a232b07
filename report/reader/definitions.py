"""What a definition means, whoever stored it: the rules for names, owners, tags, `meta` and kinds of tests."""

from collections.abc import Iterable
from sys import intern
from typing import Any

from report.model.artifacts import DefinedColumn, Definition
from report.model.history import Column, Node, Test, TestKind, kind_of
from report.model.limits import cut, few
from report.reader import decode
from report.reader.dbt import freshness_test, name_from_id
from report.reader.records import Catalog

_SCHEMA_TESTS = ("schema_changes", "schema_changes_from_baseline", "json_schema")
_DEFAULT_CONDITION = "!= 0"


def add_node(catalog: Catalog, definition: Definition, defined_at: float) -> Node:
    """Add a table, function or exposure, and a source's freshness test."""
    # Ids are looked up millions of times, which is quicker where equal ones are one object.
    key, kind, meta = intern(definition.id), kind_of(definition.id), _with_alert_keys(definition.meta)
    tags, tags_cut = _tags(definition.tags, meta)
    dbt_name = definition.name or name_from_id(key)
    name = definition.label or dbt_name
    if kind == "source" and definition.source_name:
        name = f"{definition.source_name}.{name}"
    elif kind == "model" and name_from_id(key).startswith(f"{dbt_name}.v"):
        name = name_from_id(key)
    catalog.nodes[key] = Node(
        id=key,
        kind=kind,
        name=decode.text(name),
        dbt_name=decode.text(dbt_name),
        defined_at=defined_at,
        database=cut(definition.database),
        schema=cut(definition.schema),
        alias=cut(definition.alias),
        path=cut(definition.path).replace("\\", "/"),
        materialization=cut(definition.materialization),
        incremental_strategy=cut(definition.incremental_strategy),
        description=decode.text(definition.description or meta.get("description") or ""),
        url=decode.text(definition.url),
        checksum=definition.checksum,
        owner_emails=few(definition.owner_emails),
        owners=few(_alert_owners(meta) or definition.owners or decode.split_names(meta.get("owner"))),
        group_owners=few(definition.group_owners),
        tags=tags,
        tags_unreadable=tags_cut,
        parents=tuple(map(intern, definition.parents)),
        meta=meta,
    )
    if kind == "source" and definition.settings:
        catalog.tests[key] = freshness_test(key, definition.settings)
    elif kind == "source" and definition.settings is None:
        catalog.without_thresholds.add(key)
    return catalog.nodes[key]


def add_column(catalog: Catalog, table_id: str, column: DefinedColumn) -> None:
    meta = _with_alert_keys(column.meta)
    tags, tags_cut = _tags(column.tags, meta)
    if tags_cut:
        catalog.with_unreadable_columns.add(table_id)
    catalog.columns.setdefault(table_id, []).append(
        Column(cut(column.name), cut(column.type), cut(column.description), tags, meta)
    )


def add_test(catalog: Catalog, definition: Definition) -> Test:
    key, meta = intern(definition.id), _with_alert_keys(definition.meta)
    tags, tags_cut = _tags(definition.tags, meta)
    name = definition.name or name_from_id(key)
    generic, namespace = cut(definition.generic), definition.namespace
    label = definition.label or generic or name
    # Elementary's own tests keep the generic short name even when the user has named them.
    if (
        namespace == "elementary"
        and f"elementary_{generic}_" not in name
        and f"elementary_source_{generic}_" not in name
    ):
        label = name
    reads = tuple(sorted(map(intern, {*definition.parents, definition.table} - {""})))
    conditions = {"warn_if": definition.warn_if, "error_if": definition.error_if}
    kind = test_kind(generic) if namespace == "elementary" else "data"
    catalog.tests[key] = Test(
        id=key,
        kind="unit" if kind_of(key) == "unit_test" else kind,
        name=decode.text(name),
        label=decode.text(label),
        type=generic,
        namespace=cut(namespace),
        column=decode.text(definition.column),
        tables=(intern(definition.table),) if definition.table else reads,
        reads=reads,
        description=decode.text(definition.description or meta.get("description") or ""),
        path=cut(definition.path).replace("\\", "/"),
        severity=cut(definition.severity.lower()),
        dimension=decode.word(meta.get("quality_dimension") or ""),
        owners=few(decode.split_names(meta["owner"])) if "owner" in meta else (),
        group_owners=few(definition.group_owners),
        tags=tags,
        samples_disabled=decode.flag(meta.get("disable_test_samples")),
        tags_unreadable=tags_cut,
        settings=(definition.settings or {})
        | {name: cut(text) for name, text in conditions.items() if text not in ("", _DEFAULT_CONDITION)},
        meta=meta,
    )
    return catalog.tests[key]


def test_kind(generic: str) -> TestKind:
    if generic.endswith("_anomalies"):
        return "anomaly"
    return "schema" if generic in _SCHEMA_TESTS else "data"


def _with_alert_keys(meta: dict[str, Any]) -> dict[str, Any]:
    """edr takes the keys under alerts_config as the item's own, and lets them win."""
    nested = meta.get("alerts_config")
    if not isinstance(nested, dict):
        return meta
    tags = {"tags": [meta.get("tags"), nested["tags"]]} if "tags" in nested else {}
    return meta | {key: value for key, value in nested.items() if value is not None} | tags


def _tags(own: Iterable[str], meta: dict[str, Any]) -> tuple[tuple[str, ...], bool]:
    """Return the tags with those of `meta`, and whether there were too many to keep."""
    tags = tuple(sorted({*own, *decode.split_names(meta["tags"])})) if "tags" in meta else tuple(own)
    kept = few(tags)
    return kept, kept != tags


def _alert_owners(meta: dict[str, Any]) -> tuple[str, ...]:
    nested = meta.get("alerts_config")
    return decode.split_names(nested.get("owner")) if isinstance(nested, dict) else ()
