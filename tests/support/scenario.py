"""A tiny Elementary schema, told as a story and written to DuckDB with the real columns and encodings.

    scenario = Scenario(tmp_path)
    orders = scenario.model("orders", tags=["gold"], owner=["@ana"])
    has_id = scenario.test("not_null", orders, column="id")
    scenario.nights(has_id, "pass pass - fail")
    scenario.run(at(hours=1), command="test").result(has_id, "fail", sample=[{"id": None}])
    scenario.findings(), scenario.json(select="tag:gold"), scenario.html()

Any further keyword overrides the stored column of that name. Lists and dicts are stored as JSON.
"""

import base64
import gzip
import json
import re
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import cache

import duckdb
import pytest

from fixtures.tables.shapes import SCHEMA, SHAPES
from report import build_report
from report.aggregator import aggregate
from report.commands.connections import open_warehouse
from report.commands.tracing import add_lineage
from report.config import given_settings
from report.reader.assembly import assemble
from report.reader.elementary.schema import require_elementary
from report.reader.elementary.source import ElementarySource
from report.render.summary import render_json

# A Sunday morning, six hours after the last nightly run.
AS_OF = datetime(2027, 1, 31, 8, tzinfo=UTC)
LONG_AGO = "2026-01-01 00:00:00"
PACKAGE = "shop"

_UNREAD_TABLES = ("data_monitoring_metrics", "dbt_metrics", "schema_columns_snapshot")
_DATA_BLOCK = re.compile(r'(?<=<script type="application/gzip" id="data-)([\w-]+)">([^<]*)')

# Starting DuckDB takes as long as writing a scenario.
_writer = cache(lambda: duckdb.connect(config={"threads": 1}))
# While the newest file is held open, those who read it share one running DuckDB.
_held = ExitStack()


@pytest.fixture
def scenario(tmp_path):
    return Scenario(tmp_path)


def at(**span):
    """The time that long before AS_OF."""
    return AS_OF - timedelta(**span)


def night(days_ago=0):
    """When the nightly job started: 02:00 UTC."""
    return at(days=days_ago, hours=6)


def stamp(time):
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def points(values, low=90, high=110, **keys):
    """The stored points of a daily anomaly series that ends at midnight before AS_OF."""
    return [
        {
            "end_time": f"{at(days=days_ago):%Y-%m-%d}T00:00:00",
            "value": value,
            "min_value": low,
            "max_value": high,
            "is_anomalous": not low <= value <= high,
            "dimension": None,
            "dimension_value": None,
            **keys,
        }
        for days_ago, value in zip(range(len(values) - 1, -1, -1), values, strict=True)
    ]


def findings_of(**arguments):
    """The Findings for the arguments of build_report, whatever variables and files say."""
    settings = given_settings(arguments, spell=str)
    options = settings.options(now=AS_OF)
    with open_warehouse(settings.connection) as warehouse:
        require_elementary(warehouse)
        with ElementarySource(warehouse, options) as source:
            history = assemble(source, options)
    add_lineage(history, "tests")
    return aggregate(history, options)


def readable(page):
    """A page's text with our embedded data inflated, for finding what it gives away."""
    return _DATA_BLOCK.sub(
        lambda block: "" if block[1] == "plotly" else gzip.decompress(base64.b64decode(block[2])).decode(), page
    )


def write_outputs(folder, **arguments):
    """The path of the page that build_report writes into the folder, with its JSON beside it."""
    paths = {"file_path": folder / "report.html", "json_path": folder / "report.json", "config_dir": folder}
    return build_report(**paths | arguments).path


def outputs_text(page):
    return readable(page.read_text("utf-8")) + page.with_suffix(".json").read_text("utf-8")


class Scenario:
    def __init__(self, folder):
        self.folder = folder
        self.rows = {table: [] for table in SHAPES if table not in _UNREAD_TABLES}
        self.shapes = {table: dict(SHAPES[table]) for table in self.rows}
        self._tests = {}
        self._nights = {}
        self._run_count = 0
        self._written = None
        self.add("metadata", dbt_pkg_version="0.25.1")

    # The project. Each of these gives the unique id.

    def model(self, name, *parents, **columns):
        return self._node("model", name, {"materialization": "table", "depends_on_nodes": parents} | columns)

    def snapshot(self, name, *parents, **columns):
        return self._node("snapshot", name, {"materialization": "snapshot", "depends_on_nodes": parents} | columns)

    def seed(self, name, **columns):
        return self._node("seed", name, columns)

    def source(self, name, *, freshness=False, **columns):
        """With `freshness`, it warns after 24 hours and is stale after 48."""
        defaults = {
            "unique_id": f"source.{PACKAGE}.raw.{name}",
            "source_name": "raw",
            "identifier": name,
            "loaded_at_field": "loaded_at" if freshness else None,
            "freshness_warn_after": _hours(24 if freshness else None),
            "freshness_error_after": _hours(48 if freshness else None),
        }
        return self._node("source", name, defaults | columns)

    def exposure(self, name, *parents, **columns):
        return self._node("exposure", name, {"type": "dashboard", "depends_on_nodes": parents} | columns)

    def column(self, table, name, **columns):
        defaults = {"unique_id": f"column.{table}.{name}", "parent_unique_id": table, "data_type": "text"}
        return self._node("column", name, defaults | columns)

    def group(self, name, **columns):
        return self._node("group", name, columns)

    def test(self, name, *tables, column=None, **columns):
        """A generic test when it has a column or is one of Elementary's, else a singular one."""
        own = name.endswith("_anomalies") or name.startswith("schema_changes")
        generic = own or column is not None
        long_name = "_".join(filter(None, [own and "elementary", name, *map(_last_part, tables[:1]), column or ""]))
        long_name = long_name if generic else name
        parents = [row for rows in self.rows.values() for row in rows if "owner" in row and row["unique_id"] in tables]
        defaults = {
            "unique_id": f"test.{PACKAGE}.{long_name}" + (f".{len(self._tests):010x}" if generic else ""),
            "short_name": name,
            "test_original_name": name if generic else None,
            "test_namespace": "elementary" if own else None,
            "type": "generic" if generic else "singular",
            "test_column_name": column,
            "parent_model_unique_id": tables[0] if tables and (generic or len(tables) == 1) else None,
            "depends_on_nodes": tables,
            "severity": "ERROR",
            "warn_if": "!= 0",
            "error_if": "!= 0",
            "test_params": {},
            "model_tags": [tag for row in parents for tag in _items(row["tags"])],
            "model_owners": [owner for row in parents[:1] for owner in _items(row["owner"])],
        }
        unique_id = self._node("test", long_name, defaults | columns)
        self._tests[unique_id] = self.rows["dbt_tests"][-1]
        return unique_id

    def unit_test(self, name, model):
        """No metadata table holds it."""
        return f"unit_test.{PACKAGE}.{_last_part(model)}.{name}"

    def forget(self, unique_id, changed_at=None):
        """Takes an item out of the metadata, whose other rows then last changed at `changed_at`."""
        for table in ("dbt_models", "dbt_tests", "dbt_sources", "dbt_seeds", "dbt_snapshots"):
            self.rows[table] = [row for row in self.rows[table] if row["unique_id"] != unique_id]
            for row in self.rows[table] if changed_at else ():
                row["generated_at"] = stamp(changed_at)

    def keep_samples_visible(self):
        """Samples are left out while a metadata table is empty, and a real dbt_columns never is."""
        self.column(self.model("dbt_invocations", unique_id="model.elementary.dbt_invocations"), "invocation_id")

    # What happened.

    def run(self, started=None, *, recorded=True, **columns):
        """One dbt invocation, by default last night's. Unless `recorded`, it has no row of its own."""
        self._run_count += 1
        started = started or night()
        run = Run(self, columns.pop("invocation_id", f"run-{self._run_count:04}"), started)
        defaults = {
            "invocation_id": run.id,
            "run_started_at": stamp(started),
            "run_completed_at": stamp(run.ended),
            "generated_at": stamp(run.ended),
            "command": "build",
            "selected": [],
            "target_name": "prod",
            "project_name": PACKAGE,
            "full_refresh": False,
        }
        if recorded:
            self.add("dbt_invocations", **defaults | columns)
        return run

    def night(self, days_ago=0):
        """The nightly run of that day, the same one each time."""
        if days_ago not in self._nights:
            self._nights[days_ago] = self.run(night(days_ago))
        return self._nights[days_ago]

    def nights(self, subject, statuses, **columns):
        """One status a night up to last night, with "-" where the test, build or freshness check did not run."""
        words = statuses.split()
        for days_ago, status in zip(range(len(words) - 1, -1, -1), words, strict=True):
            if status != "-":
                self.night(days_ago).record(subject, status, **columns)

    # The tables.

    def add(self, table, **columns):
        assert columns.keys() <= SHAPES[table].keys(), f"{table} has no {columns.keys() - SHAPES[table].keys()}"
        self.rows[table].append(columns)
        return columns

    def empty(self, *tables):
        for table in tables:
            self.rows[table].clear()

    def drop(self, table, *columns):
        """The whole table, or only these columns."""
        for column in columns:
            del self.shapes[table][column]
        if not columns:
            del self.shapes[table]

    # The outputs. Keywords are those of build_report.

    def write(self):
        """The DuckDB file, with everything told so far."""
        path, script = self.folder / "scenario.duckdb", self.sql()
        if script != self._written:
            _held.close()
            path.unlink(missing_ok=True)
            try:
                with _writer().cursor() as cursor:
                    cursor.execute(f"attach {_literal(path)} as scenario (block_size 16384); use scenario; {script}")
            finally:
                _writer().execute("detach database if exists scenario")
            _held.enter_context(duckdb.connect(path, read_only=True))
            self._written = script
        return path

    def connect(self):
        """A connection that may change the written file."""
        path = self.write()
        _held.close()
        return duckdb.connect(path)

    def sql(self):
        """Statements that DuckDB and Postgres both take."""
        statements = ["begin", f"create schema {SCHEMA}"]
        for table, shape in self.shapes.items():
            columns = ", ".join(f'"{name}" {kind.replace("DOUBLE", "FLOAT8")}' for name, kind in shape.items())
            statements.append(f"create table {SCHEMA}.{table} ({columns})")
            if used := [name for name in shape if any(name in row for row in self.rows[table])]:
                rows = ", ".join(f"({', '.join(_literal(row.get(name)) for name in used)})" for row in self.rows[table])
                statements.append(f"insert into {SCHEMA}.{table} ({', '.join(map(json.dumps, used))}) values {rows}")
        return ";\n".join([*statements, "commit"])

    def findings(self, **options):
        return findings_of(**self._arguments(options))

    def json(self, **options):
        return json.loads(render_json(self.findings(**options)))

    def html(self, **options):
        """The path of the page. Its JSON is beside it."""
        return write_outputs(self.folder, **self._arguments(options))

    def text(self, **options):
        """Everything that the page and the JSON give away."""
        return outputs_text(self.html(**options))

    def _arguments(self, options):
        url = options.get("url") or f"duckdb:///{self.write()}"
        return {"url": url, "schema": SCHEMA, "as_of": AS_OF.isoformat()} | options

    def _node(self, kind, name, columns):
        table = f"dbt_{kind}s"
        usual = {
            "unique_id": f"{kind}.{PACKAGE}.{name}",
            "name": name,
            "alias": name,
            "database_name": "warehouse",
            "schema_name": "analytics",
            "package_name": PACKAGE,
            "original_path": f"{kind}s/{name}.sql",
            "tags": [],
            "owner": [],
            "meta": {},
            "generated_at": LONG_AGO,
        }
        return self.add(table, **{key: usual[key] for key in usual if key in SHAPES[table]} | columns)["unique_id"]


class Run:
    """One invocation. Its items finish a second apart, in the order told, and it ends after ten minutes."""

    def __init__(self, scenario, run_id, started):
        self.scenario = scenario
        self.id = run_id
        self.clock = started
        self.ended = started + timedelta(minutes=10)

    def record(self, subject, status, **columns):
        kind = subject.partition(".")[0]
        write = {"test": self.result, "source": self.freshness}.get(kind, self.build)
        return write(subject, status, **columns)

    def build(self, subject, status="success", **columns):
        """A row of dbt_run_results alone: a build, or the result of a unit test."""
        self.clock += timedelta(seconds=1)
        ran = status != "skipped"
        defaults = {
            "model_execution_id": f"{self.id}.{subject}",
            "unique_id": subject,
            "invocation_id": self.id,
            "generated_at": stamp(self.ended),
            "resource_type": subject.partition(".")[0],
            "status": status,
            "message": _message(subject, status, 1),
            "execution_time": 1.0 if ran else 0.0,
            "execute_completed_at": _iso(self.clock) if ran else None,
            "compiled_code": f"select * from {_last_part(subject)}" if ran else None,
            "thread_id": "Thread-1 (worker)",
            "full_refresh": False,
        }
        self.scenario.add("dbt_run_results", **defaults | columns)
        return self

    def result(self, test, status="pass", *, failures=None, message=None, sample=(), parts=({},), dbt=(), **columns):
        """A test's execution, in both result tables.

        `parts` holds the overrides of each row in elementary_test_results, where "sample" gives that row's stored rows
        or points. `dbt` holds those of the row in dbt_run_results, or is None for no such row.
        """
        if test.startswith("unit_test."):
            return self.build(test, status, **columns)
        failures = {"pass": 0, "warn": 1, "fail": 1}.get(status) if failures is None else failures
        message = message or _message(test, status, failures)
        if dbt is None:
            self.clock += timedelta(seconds=1)
        else:
            self.build(test, **{"status": status, "failures": failures, "message": message} | dict(dbt))
        known = self.scenario._tests[test]
        name = known["test_original_name"] or ""
        kind = "anomaly_detection" if name.endswith("_anomalies") else "dbt_test"
        defaults = {
            "test_execution_id": f"{self.id}.{test}",
            "test_unique_id": test,
            "model_unique_id": known["parent_model_unique_id"],
            "invocation_id": self.id,
            "detected_at": stamp(self.ended if status == "skipped" else self.clock),
            "column_name": known["test_column_name"],
            "test_type": "schema_change" if name.startswith("schema_changes") else kind,
            "test_sub_type": "row_count" if kind == "anomaly_detection" and sample else known["type"],
            "test_name": known["name"],
            "test_short_name": known["short_name"],
            "test_params": known["test_params"],
            "test_results_description": message,
            "test_results_query": None if status == "skipped" else f"select * from {_last_part(test)}",
            "owners": known["model_owners"],
            "tags": [*_items(known["model_tags"]), *_items(known["tags"])],
            "severity": known["severity"],
            "status": status,
            "failures": failures,
        }
        for number, part in enumerate(parts):
            row = {"id": f"{self.id}.{test}" + (f"-{number}" if part else "")} | defaults | columns | part
            stored = row.pop("sample", sample)
            self.scenario.add("elementary_test_results", **row)
            for position, cells in enumerate(stored, start=1):
                shared = {key: row[key] for key in ("detected_at", "test_type")}
                own = {"elementary_test_results_id": row["id"], "result_row": cells, "row_index": position}
                self.scenario.add("test_result_rows", **shared, **own)
        return self

    def freshness(self, source, status="pass", **columns):
        """In dbt's words: "error" is stale and "runtime error" could not run."""
        self.build(source, status, message=None, compiled_code=None)
        hours = {"pass": 1, "warn": 30, "error": 60}.get(status)
        defaults = {
            "source_freshness_execution_id": f"{self.id}.{source}",
            "unique_id": source,
            "invocation_id": self.id,
            "generated_at": stamp(self.ended),
            "execute_completed_at": _iso(self.clock),
            "status": status,
            "max_loaded_at": hours and (self.clock - timedelta(hours=hours)).isoformat(),
            "max_loaded_at_time_ago_in_s": hours and hours * 3600.0,
            "warn_after": _hours(24),
            "error_after": _hours(48),
        }
        self.scenario.add("dbt_source_freshness_results", **defaults | columns)
        return self


def _message(subject, status, failures):
    if status == "error":
        return f"Database Error in {subject.partition('.')[0]} {_last_part(subject)}\n  relation does not exist"
    return f"Got {failures} results, configured to {status} if != 0" if status in ("warn", "fail") else None


def _hours(count):
    return {"count": count, "period": count and "hour"}


def _iso(time):
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


def _items(stored):
    return [] if isinstance(stored, str) or stored is None else stored


def _last_part(unique_id):
    return unique_id.split(".")[3 if unique_id.startswith("source.") else 2]


def _literal(value):
    if value is None:
        return "null"
    text = json.dumps(value) if isinstance(value, list | tuple | dict) else str(value)
    return "'" + text.replace("'", "''") + "'"
