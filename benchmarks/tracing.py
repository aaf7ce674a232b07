"""Trace the columns of a folder of dbt artifacts. This is the process that `benchmarks.lineage` times."""

import gc
import sys
from datetime import UTC, datetime
from pathlib import Path

from report.lineage.outlines import Outliner
from report.lineage.project import TableSql, trace_project
from report.model.history import TABLE_KINDS, Node
from report.model.options import Options
from report.reader.artifacts.folders import ArtifactFolders
from report.reader.artifacts.source import ArtifactsSource


def read_project(folder: Path, *, with_catalog: bool = True) -> tuple[dict[str, Node], dict[str, TableSql]]:
    files = [folder / name for name in ("manifest.json", "run_results.json", *["catalog.json"] * with_catalog)]
    archive = ArtifactFolders([file for file in files if file.exists()])
    source = ArtifactsSource(archive, Options(as_of=datetime.now(UTC)))
    catalog = source.catalog()
    nodes = {key: node for key, node in catalog.nodes.items() if node.kind in TABLE_KINDS}
    return nodes, {
        key: TableSql(
            catalog.sql.get(key, ""),
            source.warehouse_kind,
            [column.name for column in catalog.columns.get(key, ())],
            has_no_others=key in catalog.with_all_columns,
        )
        for key in nodes
    }


if __name__ == "__main__":
    # The dqreport command does the same.
    gc.disable()
    with Outliner(Path(sys.argv[2])) as outliner:
        trace_project(*read_project(Path(sys.argv[1])), outliner)
