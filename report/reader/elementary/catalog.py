"""Elementary's metadata tables: the project's tables, exposures and tests as they are now."""

from typing import Any

from report.model.artifacts import DefinedColumn, Definition
from report.model.history import Test, package_of
from report.model.limits import cut, few
from report.reader import decode
from report.reader.dbt import name_from_id
from report.reader.definitions import add_column, add_node, add_test, test_kind
from report.reader.elementary.metadata import Metadata
from report.reader.elementary.schema import Record, Request, Schema, read_together
from report.reader.records import Catalog

NODE_TABLES = {
    "model": "dbt_models",
    "seed": "dbt_seeds",
    "snapshot": "dbt_snapshots",
    "source": "dbt_sources",
    "exposure": "dbt_exposures",
}
# Where generated_at is not text, it must have the same place in every table for them to share a query.
_SHARED = ("generated_at", "unique_id", "name", "description", "original_path", "tags", "meta", "depends_on_nodes")
_NODE_COLUMNS = (
    *_SHARED,
    *("database_name", "schema_name", "alias", "identifier", "materialization", "owner", "group_name"),
    *("source_name", "source_description", "freshness_warn_after", "freshness_error_after", "loaded_at_field"),
    *("label", "type", "url", "owner_name", "owner_email", "incremental_strategy"),
)
_TEST_COLUMNS = (
    *_SHARED,
    *("short_name", "test_original_name", "test_namespace", "test_column_name", "parent_model_unique_id"),
    *("severity", "warn_if", "error_if", "test_params", "quality_dimension", "model_tags", "model_owners"),
    "group_name",
)
_COLUMNS = {
    "dbt_groups": ("generated_at", "name", "owner_name", "owner_email"),
    **dict.fromkeys(NODE_TABLES.values(), _NODE_COLUMNS),
    "dbt_tests": _TEST_COLUMNS,
    "dbt_columns": ("generated_at", "parent_unique_id", "name", "data_type", "description", "tags", "meta"),
}


def read_metadata(schema: Schema, *, with_tests: bool = True) -> Metadata:
    return read_together(
        Request(schema[name], columns) for name, columns in _COLUMNS.items() if with_tests or name != "dbt_tests"
    )


def build_catalog(metadata: Metadata) -> Catalog:
    catalog = Catalog(tags_known=bool(metadata["dbt_models"] and metadata["dbt_columns"]))
    groups = {
        name: decode.split_names(record["owner_email"] or record["owner_name"])
        for name, record in _newest(metadata["dbt_groups"], "name").items()
    }
    package_changed_at: dict[str, float] = {}
    for kind, name in (NODE_TABLES | {"test": "dbt_tests"}).items():
        for unique_id, record in _newest(metadata.get(name, []), "unique_id").items():
            package = package_of(unique_id)
            changed_at = record.get("generated_at", decode.instant, 0.0)
            package_changed_at[package] = max(changed_at, package_changed_at.get(package, 0.0))
            catalog.changed_at[kind, package] = 0.0
            if kind == "test":
                _add_test(catalog, record, groups)
            else:
                _add_node(catalog, kind, record, groups)
    catalog.changed_at = {key: package_changed_at[key[1]] for key in catalog.changed_at}
    _add_columns(metadata["dbt_columns"], catalog)
    return catalog


def _newest(records: list[Record], *key: str) -> dict[str, Record]:
    """Overlapping dbt runs can store one item several times."""
    newest: dict[str, Record] = {}
    for record in records:
        name = record[key[0]] if len(key) == 1 else "\0".join(record[column] for column in key)
        rival = newest.get(name)
        if name and (rival is None or _age_order(rival) < _age_order(record)):
            newest[name] = record
    return dict(sorted(newest.items()))


def _age_order(record: Record) -> tuple[float, Record]:
    return record.get("generated_at", decode.instant, 0.0), record


def _list(record: Record, column: str) -> tuple[tuple[str, ...], bool]:
    """Return the items of a stored list, and whether some may have been cut off."""
    items = record.get(column, decode.names, None)
    return (decode.names_before_cut(record[column]), bool(record[column])) if items is None else (items, False)


def _meta(record: Record) -> tuple[dict[str, Any], bool]:
    """Return the stored `meta`, and whether some keys may have been cut off."""
    meta = record.get("meta", decode.mapping, None)
    if meta is None and record["meta"]:
        return decode.marks_before_cut(record["meta"]), True
    return meta or {}, False


def _definition(record: Record, groups: dict[str, tuple[str, ...]], **own: Any) -> tuple[Definition, bool]:
    """Also return whether its tags or parents were cut off. A lost parent may hold personal data."""
    (tags, tags_cut), (parents, parents_cut) = _list(record, "tags"), _list(record, "depends_on_nodes")
    definition = Definition(
        id=record["unique_id"],
        name=record["name"],
        path=record["original_path"],
        tags=tags,
        group_owners=groups.get(record["group_name"], ()),
        parents=parents,
        **own,
    )
    return definition, tags_cut or parents_cut


def _add_node(catalog: Catalog, kind: str, record: Record, groups: dict[str, tuple[str, ...]]) -> None:
    limits = _freshness_settings(record) if kind == "source" else {}
    definition, is_cut = _definition(
        record,
        groups,
        meta=_meta(record)[0],
        description=record["description"] or record["source_description"],
        owners=record.get("owner", decode.names, ())
        or decode.split_names(record["owner_name"] or record["owner_email"]),
        owner_emails=decode.mailboxes(record["owner_email"]),
        label=record["label"],
        settings=None if kind == "source" and not limits and _has_no_thresholds(record) else limits,
        database=record["database_name"],
        schema=record["schema_name"],
        alias=record["alias"] or record["identifier"],
        materialization=record["materialization"] or record["type"],
        incremental_strategy=record["incremental_strategy"],
        source_name=record["source_name"],
        url=record["url"],
    )
    node = add_node(catalog, definition, record.get("generated_at", decode.instant, 0.0))
    node.kind = kind
    node.tags_unreadable |= is_cut


def _add_test(catalog: Catalog, record: Record, groups: dict[str, tuple[str, ...]]) -> None:
    meta, meta_cut = _meta(record)
    definition, is_cut = _definition(
        record,
        groups,
        meta=meta,
        description=record["description"],
        label=record["short_name"],
        settings=record.get("test_params", decode.mapping, {}),
        generic=record["test_original_name"],
        namespace=record["test_namespace"],
        column=record["test_column_name"],
        table=record["parent_model_unique_id"],
        severity=record["severity"],
        warn_if=record["warn_if"],
        error_if=record["error_if"],
    )
    test, table_tags = add_test(catalog, definition), decode.names_before_cut(record["model_tags"])
    test.dimension = decode.word(record["quality_dimension"]) or test.dimension
    test.defined_at = record.get("generated_at", decode.instant, 0.0)
    test.table_owners, test.table_tags = few(record.get("model_owners", decode.names, ())), few(table_tags)
    test.tags_unreadable |= is_cut or meta_cut or test.table_tags != table_tags


def _freshness_settings(record: Record) -> dict[str, Any]:
    limits = {name: record.get(f"freshness_{name}", decode.threshold, None) for name in ("warn_after", "error_after")}
    if all(limit is None for limit in limits.values()):
        return {}
    return {**limits, "loaded_at_field": cut(record["loaded_at_field"]) or None}


def _has_no_thresholds(record: Record) -> bool:
    """Thresholds that are not stored, or cannot be read, may still exist."""
    columns = ("freshness_warn_after", "freshness_error_after")
    try:
        return all(column in record.table and decode.threshold(record[column]) is None for column in columns)
    except ValueError:
        return False


def _add_columns(records: list[Record], catalog: Catalog) -> None:
    for record in _newest(records, "parent_unique_id", "name").values():
        parent = record["parent_unique_id"]
        tags, tags_cut = _list(record, "tags")
        if tags_cut:
            catalog.with_unreadable_columns.add(parent)
        column = DefinedColumn(record["name"], record["data_type"], record["description"], tags, _meta(record)[0])
        add_column(catalog, parent, column)


def test_from_result(unique_id: str, row: Record) -> Test:
    """Define a test that has no metadata from one of its rows in elementary_test_results."""
    name = name_from_id(unique_id)
    label = decode.text(row["test_short_name"] or name)
    tables = (row["model_unique_id"],) if row["model_unique_id"] else ()
    kind = test_kind(label) if row["test_type"] != "dbt_test" else "data"
    return Test(
        id=unique_id,
        kind="anomaly" if row["test_type"] == "anomaly_detection" else kind,
        name=decode.text(row["test_name"] or name),
        label=label,
        type="" if row["test_sub_type"] == "singular" else label,
        in_metadata=False,
        # Each row of a schema test or a sweep over all columns names another column.
        column="" if kind == "schema" or label == "all_columns_anomalies" else decode.text(row["column_name"]),
        tables=tables,
        reads=tables,
        severity=decode.word(row["severity"]),
        table_owners=few(row.get("owners", decode.names, ())),
        tags=few(decode.names_before_cut(row["tags"])),
    )
