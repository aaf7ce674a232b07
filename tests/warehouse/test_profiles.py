from pathlib import Path

import duckdb
import pytest

from report.model.errors import ReportError
from report.warehouse import connect
from report.warehouse.profiles import load_profile

PROJECT_PROFILES = """
config: {send_anonymous_usage_stats: false}
shop:
  target: "{{ env_var('SHOP_TARGET', 'dev') }}"
  outputs:
    dev: &dev {type: duckdb, path: shop.duckdb, schema: dev}
    prod: {<<: *dev, schema: prod}
    ci: {<<: *dev, path: "{{ env_var('ONLY_SET_IN_CI') }}"}
"""
EDR_PROFILES = """
elementary:
  outputs:
    default: {type: duckdb, path: shop.duckdb, schema: prod_quality}
"""


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def chosen_schema(**arguments):
    with connect(**arguments) as warehouse:
        return warehouse.schema, warehouse.schema_origin


@pytest.fixture
def project(tmp_path):
    write("profiles.yml", PROJECT_PROFILES)
    write("dbt_project.yml", "profile: shop\nvars: {day: '{{ run_started_at }}'}")
    with duckdb.connect(tmp_path / "shop.duckdb") as database:
        for schema in ("dev_elementary", "prod_elementary", "prod_quality"):
            database.execute(f"CREATE SCHEMA {schema}; CREATE TABLE {schema}.dbt_run_results (status text)")
    return tmp_path


def test_folders_are_tried_in_dbts_order(monkeypatch):
    def folder_used(profiles_dir=None):
        return load_profile(None, profiles_dir, None, None).target.text("folder")

    for folder in ("home/.dbt", "older", "newer", "flag"):
        write(f"{folder}/profiles.yml", f"elementary: {{outputs: {{default: {{folder: {folder}}}}}}}")
    assert folder_used() == "home/.dbt"
    write("profiles.yml", "elementary: {outputs: {default: {folder: working}}}")
    assert folder_used() == "working"
    monkeypatch.setenv("DBT_PROFILES_DIR", "older")
    assert folder_used() == "older"
    monkeypatch.setenv("DBT_ENGINE_PROFILES_DIR", "newer")
    assert folder_used() == "newer"
    assert folder_used(Path("flag")) == "flag"


def test_edr_profile_comes_first_and_its_schema_is_final(project, monkeypatch):
    write("profiles.yml", PROJECT_PROFILES + EDR_PROFILES)
    monkeypatch.setenv("DBT_PROFILE", "shop")
    monkeypatch.setenv("DBT_TARGET", "prod")
    assert chosen_schema() == ("prod_quality", "from the elementary profile")
    assert chosen_schema(schema="dev_elementary") == ("dev_elementary", "as given")
    assert chosen_schema(profile="shop") == ("prod_elementary", "found from the profile's schema")


def test_edr_profile_at_home_is_found_from_inside_a_project(project):
    write("home/.dbt/profiles.yml", EDR_PROFILES)
    assert chosen_schema()[0] == "prod_quality"
    assert chosen_schema(profile="shop")[0] == "dev_elementary"


def test_projects_own_profile_and_its_target(project, monkeypatch):
    assert chosen_schema()[0] == "dev_elementary"
    monkeypatch.setenv("SHOP_TARGET", "prod")
    assert chosen_schema()[0] == "prod_elementary"
    assert chosen_schema(target="dev")[0] == "dev_elementary"


def test_projects_custom_schema(project):
    write("dbt_project.yml", "profile: shop\nmodels: {elementary: {+schema: quality}}")
    assert chosen_schema(target="prod")[0] == "prod_quality"


def only_elementary(schema, *writers):
    Path("shop.duckdb").unlink()
    with duckdb.connect("shop.duckdb") as database:
        database.execute(f"CREATE SCHEMA {schema}; USE {schema}; CREATE TABLE dbt_run_results (status text)")
        database.execute("CREATE TABLE dbt_invocations (target_name text, target_schema text)")
        for writer in writers:
            database.execute("INSERT INTO dbt_invocations VALUES (?, ?)", writer)


@pytest.mark.parametrize(
    ("schema", "writers"),
    [
        ("prod_elementary", []),
        ("elementary", []),
        ("elementary", [("prod", "prod")]),
        ("colleague_elementary", [("dev", "colleague")]),
    ],
)
def test_another_environments_schema_is_refused(project, schema, writers):
    only_elementary(schema, *writers)
    for target in ("dev", None):
        with pytest.raises(ReportError, match=f"target dev has no Elementary tables of its own.* {schema} hold no run"):
            connect(target=target)


@pytest.mark.parametrize(
    ("schema", "writers"), [("elementary", []), ("elementary", [("prod", "live")]), ("audit", [("nightly", "PROD")])]
)
def test_a_schema_of_another_name_is_found_by_its_runs(project, schema, writers):
    only_elementary(schema, *writers)
    assert chosen_schema(target="prod")[0] == schema


def test_own_schema_comes_before_productions_plain_name(project):
    only_elementary("elementary", ("prod", "prod"))
    with duckdb.connect("shop.duckdb") as database:
        database.execute("CREATE SCHEMA dev; CREATE TABLE dev.dbt_run_results (status text)")
    assert [chosen_schema(target=target)[0] for target in ("dev", "prod")] == ["dev", "elementary"]


def test_in_a_shared_schema_the_chosen_target_picks_the_runs(project):
    only_elementary("elementary", ("prod", "prod"), ("dev", "dev"))
    for target, meant in (("dev", ("dev",)), (None, ())):
        with connect(target=target) as warehouse:
            assert (warehouse.schema, warehouse.dbt_targets()) == ("elementary", meant)


def test_project_in_another_folder(project, monkeypatch):
    (project / "elsewhere").mkdir()
    monkeypatch.chdir(project / "elsewhere")
    assert chosen_schema(project_dir=project)[0] == "dev_elementary"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"profile": "shopp"}, r"no profile 'shopp' \(it has: shop\)\. Choose one with --profile"),
        ({"target": "live"}, r"no target 'live' \(it has: dev, prod, ci\)"),
        ({"target": "ci"}, "target 'ci', path needs the environment variable ONLY_SET_IN_CI"),
        ({"profiles_dir": "nowhere"}, r"no profiles\.yml in \S+nowhere\. Name its folder with --profiles-dir"),
    ],
)
def test_wrong_choice(project, arguments, message):
    with pytest.raises(ReportError, match=message):
        connect(**arguments)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "should hold profile names"),
        ("elementary:\noutputs: {}", "should hold 'target' and 'outputs'"),
        ("elementary: {output: {}}", "should hold 'outputs'"),
        ("elementary: {outputs: {default: duckdb}}", "should hold connection settings"),
        ("elementary: {outputs: {default: {path: x}}}", "has no type"),
        ("elementary: {outputs: {default: {type: oracle}}}", "has type 'oracle'.*--url"),
        ("elementary: {outputs: {default: {type: duckdb, path: ':memory:'}}}", "must name a local DuckDB file"),
        ("elementary: {outputs: {default: {type: duckdb, path: [x]}}}", "path must be text"),
        (
            "elementary: {outputs: {default: {type: postgres, user: u, host: h, port: x}}}",
            "port must be a whole number",
        ),
    ],
)
def test_malformed_profile(text, message):
    write("profiles.yml", text)
    with pytest.raises(ReportError, match=message):
        connect()
