"""The tables that dbt knows, without any results. This is all that `check` reads of dbt's artifacts."""

from collections.abc import Iterator

from report.model.artifacts import Archive
from report.model.history import TABLE_KINDS, Node, kind_of
from report.reader.definitions import add_column, add_node
from report.reader.records import Catalog
from report.reader.undefined import complete_catalog


def tables_by_target(archive: Archive) -> Iterator[dict[str, Node]]:
    """Yield the tables of each target's newest manifest, as any of them may be the one that is checked."""
    newest = {stamp.target: stamp for stamp in sorted(archive.manifests(), key=lambda stamp: stamp.generated_at)}
    for stamp in newest.values():
        catalog = Catalog(tags_known=True)
        for key, definition in archive.manifest(stamp).definitions.items():
            if kind_of(key) in TABLE_KINDS:
                add_node(catalog, definition, stamp.generated_at)
                for column in definition.columns:
                    add_column(catalog, key, column)
        complete_catalog(catalog, ())
        yield catalog.nodes
