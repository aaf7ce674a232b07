"""The tables that dbt knows, without any results. This is all that `check` reads of Elementary."""

from report.model.history import Node
from report.reader.elementary.catalog import build_catalog, read_metadata
from report.reader.elementary.metadata import recheck
from report.reader.elementary.schema import open_schema
from report.reader.undefined import complete_catalog
from report.warehouse import Warehouse


def read_tables(warehouse: Warehouse) -> tuple[dict[str, Node], bool]:
    """Return the tables that dbt knows, and whether their tags are known too."""
    schema = open_schema(warehouse)
    metadata = read_metadata(schema, with_tests=False)
    catalog = build_catalog(metadata)
    complete_catalog(catalog, ())
    return catalog.nodes, catalog.tags_known and not recheck(schema, metadata).was_uploading
