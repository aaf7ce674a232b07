"""Trace folders of dbt artifacts beside dbt-colibri, and compare the models traced, the edges and the times."""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from statistics import median

from benchmarks.timing import Command, print_heading, print_row, run
from benchmarks.tracing import read_project
from report.lineage.outlines import Outliner
from report.lineage.project import trace_project
from report.model.lineage import ALL, UNLISTED, TableLineage

COLUMNS = (
    *("Project    ", "Models", "Traced", "colibri's edges", "Found  ", "Without catalog", "Only ours"),
    *("Cold (s)", "Cached (s)", "colibri (s)", "Cold / colibri"),
)
LEAST_TRACED, LEAST_FOUND, MOST_TIME = 0.99, 0.98, 0.2
# In a smaller project, the time is mostly that of starting Python.
TIMED_FROM_MODELS = 1_000
ROOT = Path(__file__).parent.parent

# A table and its column, then the table and column that it comes from.
Edge = tuple[str, str, str, str]


def main() -> None:
    arguments = parse_arguments()
    folders = sorted(file.parent for file in arguments.artifacts.resolve().glob("**/manifest.json"))
    if not folders:
        sys.exit(f"There is no manifest.json under {arguments.artifacts}.")
    print_heading(COLUMNS)
    misses = []
    for folder in folders:
        with tempfile.TemporaryDirectory() as scratch:
            misses += [f"{folder.name}: {miss}" for miss in measure(folder, Path(scratch), arguments)]
    sys.exit("\n".join(misses) or None)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("artifacts", type=Path, help="a folder with a manifest.json, or a folder of such folders")
    parser.add_argument("--colibri", type=program, help="the colibri command")
    parser.add_argument("--runs", type=int, default=3, help="how often to time each program")
    parser.add_argument("--differences", action="store_true", help="print the edges that only one of the two finds")
    return parser.parse_args()


def program(name: str) -> Path:
    if not (found := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"{name} is not a command")
    return Path(found).absolute()


def measure(folder: Path, scratch: Path, arguments: argparse.Namespace) -> list[str]:
    """Print a project's row, and return the targets that it misses."""
    nodes, tables = read_project(folder)
    lineage = trace_project(nodes, tables, Outliner())
    compiled = [key for key, table in tables.items() if table.sql]
    traced = sum(not lineage[key].untraced for key in compiled)
    misses = ["too few models are traced"] if traced < LEAST_TRACED * len(compiled) else []

    has_colibri = arguments.colibri and (folder / "catalog.json").exists()
    cold, cached, colibri = [], [], []
    for turn in range(arguments.runs):
        ours: Command = [sys.executable, "-m", "benchmarks.tracing", folder, scratch / f"cache-{turn}"]
        cold.append(run(ours, ROOT).seconds)
        cached.append(run(ours, ROOT).seconds)
        if has_colibri:
            files = ["--manifest", f"{folder}/manifest.json", "--catalog", f"{folder}/catalog.json"]
            colibri.append(run([arguments.colibri, "generate", *files, "--disable-telemetry"], scratch).seconds)

    edge_cells, time_cells, differences = [""] * 4, [""] * 2, []
    if has_colibri:
        theirs, found = colibri_edges(scratch / "dist/colibri-manifest.json"), edges(lineage)
        bare = edges(trace_project(*read_project(folder, with_catalog=False), Outliner()))
        edge_cells = [f"{len(theirs):,}", share(theirs, found), share(theirs, bare), f"{len(found - theirs):,}"]
        ratio = median(cold) / median(colibri)
        time_cells = [f"{median(colibri):.2f}", f"{ratio:.2f}"]
        if len(theirs & found) < LEAST_FOUND * len(theirs):
            misses.append("too few of colibri's edges are found")
        if len(compiled) >= TIMED_FROM_MODELS and ratio > MOST_TIME:
            misses.append("tracing is too slow")
        differences = [("ours" if edge in found else "colibri's", *edge) for edge in sorted(theirs ^ found)]
    times = [f"{median(cold):.2f}", f"{median(cached):.2f}", *time_cells]
    print_row([folder.name, f"{len(compiled):,}", f"{traced:,}", *edge_cells, *times], COLUMNS)
    for difference in differences if arguments.differences else ():
        print("Only {}: {} {} from {} {}".format(*difference))
    return misses


def edges(lineage: Mapping[str, TableLineage]) -> set[Edge]:
    """Only edges between named columns count, so a fallback to "all of that parent" finds nothing."""
    return {
        (key, name, parent, origin)
        for key, table in lineage.items()
        for name, origins in table.columns.items()
        for parent, origin in origins
        if not {name, origin} & {ALL, UNLISTED}
    }


def colibri_edges(file: Path) -> set[Edge]:
    """Its edges for joins and filters name no target column, and those from a star name no source column."""
    return {
        (edge["target"], edge["targetColumn"].lower(), edge["source"], edge["sourceColumn"].lower())
        for edge in json.loads(file.read_bytes())["lineage"]["edges"]
        if edge["targetColumn"] and edge["sourceColumn"] not in ("", ALL)
    }


def share(theirs: set[Edge], ours: set[Edge]) -> str:
    return f"{len(theirs & ours) / len(theirs):.2%}" if theirs else ""


if __name__ == "__main__":
    main()
