import json
import re

import pytest
from support.scenario import Scenario
from support.traced import traced_shop

PIVOT = (
    "select id, sum(case when buyer = 'Zed Quill' then amount end) as \"Zed Quill\","
    " sum(case when buyer = 'Yara Moss' then amount end) as spent_yara_moss from analytics.sales group by id"
)


def edges(scenario, **options):
    path = scenario.folder / "edges.json"
    scenario.html(lineage_path=path, **options)
    written = json.loads(path.read_text())
    assert written["format"] == 1
    assert all(list(edge) == ["table", "column", "from_table", "from_column", "kind"] for edge in written["edges"])
    return {tuple(edge.values()) for edge in written["edges"]}


def pivoted(folder, **buyer):
    scenario = Scenario(folder)
    sales = scenario.source("sales")
    scenario.column(sales, "buyer", **buyer)
    wide = scenario.model("wide", sales)
    run = scenario.night().build(wide, compiled_code=PIVOT)
    run.build(scenario.model("starred", wide), compiled_code="select * from analytics.wide")
    run.build(scenario.model("listed", wide), compiled_code='select "Zed Quill", spent_yara_moss from analytics.wide')
    return scenario


def test_the_lineage_file_links_each_table_to_its_direct_parents(tmp_path):
    source, staged, orders = "source.shop.raw.payments", "model.shop.staged", "model.shop.orders"
    assert edges(traced_shop(tmp_path)) == {
        (staged, "id", source, "id", "copy"),
        (staged, "paid", source, "cents", "derived"),
        (staged, "state", source, "state", "copy"),
        (staged, "email", source, "email", "copy"),
        (orders, "id", staged, "id", "copy"),
        (orders, "paid", staged, "paid", "copy"),
        (orders, "contact", staged, "email", "copy"),
        (orders, None, staged, "state", "rows"),
        ("model.shop.revenue", "total", orders, "paid", "derived"),
        ("model.shop.mailing", "contact", orders, "contact", "copy"),
    }


def test_a_pivots_names_are_shown_where_values_are(tmp_path):
    assert ("model.shop.starred", "zed quill", "model.shop.wide", "zed quill", "copy") in edges(pivoted(tmp_path))


@pytest.mark.parametrize("select", [None, "starred", "listed"])
@pytest.mark.parametrize(("buyer", "options"), [({}, {"disable_samples": True}), ({"tags": ["pii"]}, {})])
def test_a_withheld_value_is_no_columns_name(tmp_path, buyer, options, select):
    scenario, options = pivoted(tmp_path, **buyer), options | ({"select": select} if select else {})
    text = f"{scenario.text(**options)} {edges(scenario, **options)}".lower()
    assert "withheld name 2" in text
    assert not re.search("zed.quill|yara.moss", text)


def test_advice_offers_no_yaml_for_a_withheld_name(tmp_path):
    scenario = pivoted(tmp_path, tags=["pii"])
    scenario.exposure("board", "model.shop.wide")
    scenario.nights(scenario.test("not_null", "model.shop.wide", column="id"), "pass")
    advice = scenario.findings().audit.advice
    assert any("withheld name" in each.message for each in advice)
    assert not any("withheld name" in each.yaml for each in advice)


def test_a_name_that_the_yaml_or_a_parent_gives_is_kept(tmp_path):
    scenario = Scenario(tmp_path)
    orders = scenario.model("orders", scenario.source("sales"))
    scenario.column(orders, "is_paid")
    sql = "select state = 'paid' as is_paid, paid_at from analytics.sales"
    scenario.night().build(orders, compiled_code=sql)
    columns = scenario.findings(disable_samples=True).tables[orders].columns
    assert [column.name for column in columns] == ["is_paid", "paid_at"]


@pytest.mark.parametrize("tags", [[], ["pii"]])
def test_personal_values_that_a_macro_wrote_into_sql_are_withheld(tmp_path, tags):
    scenario = Scenario(tmp_path)
    sales, refusals = scenario.source("sales"), scenario.source("refusals")
    scenario.column(refusals, "buyer", tags=tags)
    sql = "select id from analytics.sales where buyer not in ('Zed Quill')"
    scenario.night().build(scenario.model("mailing", sales, refusals), compiled_code=sql)
    text = scenario.text()
    assert "where buyer not in" in text
    assert ("Zed Quill" in text) == (not tags)
