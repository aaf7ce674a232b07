"""`demo`: build a sample warehouse, run checks on it, and write its report."""

import shutil
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from urllib.parse import quote

from report.commands.analysis import OnStep
from report.commands.report import ReportResult, write_report
from report.config import Connection, Settings
from report.deliver.files import check_writable, replace_files
from report.model.assets import asset_folder
from report.model.copying import replace
from report.model.errors import ReportError

DAYS = 90
CHECKED_NIGHTS = 5


def demo_settings(given: Settings) -> Settings:
    """Fix the window, and give the demo's files names of their own so that they never replace real ones."""
    folder = given.report.target_path
    report = replace(
        given.report,
        file_path=given.report.file_path or folder / "demo_report.html",
        as_of=given.options(now=datetime.now(UTC)).as_of,
        days_back=DAYS,
    )
    suite = folder / "demo_checks/finance.yml"
    return replace(given, report=report, store=str(folder / "demo_store.db"), suites=(suite,))


def write_demo(settings: Settings, size: int, on_step: OnStep) -> ReportResult:
    """Write the sample warehouse and its report. The settings come from `demo_settings`."""
    database, suite, store = settings.report.target_path / "demo.duckdb", settings.suites[0], Path(str(settings.store))
    check_writable([database, suite, store, settings.report.page_path])
    on_step("Building the sample warehouse")
    # The wheel holds the fixtures inside the package, and a clone holds them beside it.
    inside_package = asset_folder("fixtures").parent == Path(__file__).parents[1]
    fixtures = import_module("report.fixtures" if inside_package else "fixtures")
    # Each run starts a new history of checks.
    store.unlink(missing_ok=True)
    replace_files({suite: fixtures.SUITE.read_bytes()})
    _build_warehouse(fixtures, database, settings, size)
    return write_report(replace(settings, connection=_connection(database, fixtures.SCHEMA)), on_step)


def _build_warehouse(fixtures: ModuleType, database: Path, settings: Settings, size: int) -> None:
    import duckdb

    from report.checks.choice import Choice
    from report.commands.check import run_checks

    as_of = settings.report.window_end(now=datetime.now(UTC))
    try:
        # DuckDB cannot write to a path with a question mark, though it can read one, so it builds elsewhere.
        with TemporaryDirectory() as folder:
            # The store recognises a database file by its relative path, so both are made here and moved together.
            draft, store = Path(folder, database.name), Path(folder, "store.db")
            draft_settings = replace(settings, connection=_connection(draft, fixtures.SCHEMA), store=str(store))
            fixtures.build_warehouse(draft, as_of=as_of, size=size, days=DAYS)
            for nights_ago in reversed(range(CHECKED_NIGHTS)):
                fixtures.load_checked_tables(draft, nights_ago)
                night = replace(settings.report, as_of=as_of - timedelta(days=nights_ago, hours=1))
                run_checks(replace(draft_settings, report=night), Choice())
            fixtures.settle_store(store)
            # DuckDB would replay a log left by the old file onto the new one.
            database.with_name(f"{database.name}.wal").unlink(missing_ok=True)
            # Some mounts refuse the chmod with which a move ends by default.
            shutil.move(draft, database, copy_function=shutil.copyfile)
            shutil.move(store, str(settings.store), copy_function=shutil.copyfile)
    except (OSError, duckdb.OperationalError) as error:
        raise ReportError(
            f"Cannot write {database}: {error}\nFree some space, or give another --target-path."
        ) from error


def _connection(database: Path, schema: str) -> Connection:
    return Connection(url=f"duckdb:///{quote(str(database))}", schema=(schema,))
