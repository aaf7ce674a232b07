import yaml


def built(scenario, name, sql, *parents, version="1.10.15"):
    model = scenario.model(name, *parents)
    scenario.run(dbt_version=version).build(model, compiled_code=sql)
    return model


def columns_in(advice):
    (model,) = yaml.safe_load(advice.yaml)["models"]
    return {column.pop("name"): column for column in model["columns"]}


def test_untested_columns_are_named_only_where_a_dashboard_reads_them(scenario, advised):
    staged = built(scenario, "staged", "select id, day, paid from raw_orders", scenario.source("raw_orders"))
    sql = 'select id, day, paid * 2 as "Twice paid", paid / 2 as half, now() as _loaded from staged'
    mart, swept = built(scenario, "mart", sql, staged), built(scenario, "swept", sql, staged)
    for table, column in ((staged, "id"), (staged, "paid"), (mart, "half")):
        scenario.test("not_null", table, column=column)
    scenario.test("all_columns_anomalies", swept)
    scenario.exposure("board", mart, swept)
    found = advised("untested-column")
    assert list(found) == [mart]
    assert "It feeds board, and has 2 columns with no test: Twice paid and day." in found[mart].message
    tests = {"data_tests": [{"not_null": {"config": {"severity": "warn"}}}]}
    assert columns_in(found[mart]) == {"Twice paid": {"quote": True, **tests}, "day": tests}


def test_the_most_read_tables_come_first_and_the_list_is_capped(scenario, advised):
    one, wide, read = (
        built(scenario, name, f"select {sql}") for name, sql in zip("abc", ("1 x", "1 x, 2 y", "1 x"), strict=True)
    )
    scenario.test("singular", one)
    scenario.exposure("all", one, wide, read)
    scenario.exposure("second", read)
    assert list(advised("untested-column")) == [read, wide, one]
    capped = advised("untested-column", advice={"untested-column": {"most": 1, "exclude": "c"}})
    assert list(capped) == [wide] and capped[wide].message.endswith("the first 1 of 2 tables.")


def test_untagged_columns_are_those_made_from_a_marked_column(scenario, advised):
    people, secret = scenario.source("people"), scenario.source("secret", tags=["pii"])
    scenario.column(people, "email", tags=["pii"])
    scenario.test("not_null", people, column="id")
    staged = built(scenario, "staged", "select id, email, md5(email) as digest from people", people)
    scenario.column(staged, "email", meta={"pii": True})
    scenario.column(staged, "digest", meta={"pii": False})
    mart = built(
        scenario, "mart", "select id, digest, email as recipient, count(email) over () as n from staged", staged
    )
    built(scenario, "untraced", None, staged)
    built(scenario, "from_whole_table", "select id from secret", secret)
    found = advised("untagged-personal-column")
    assert list(found) == [mart] and "recipient (from staged.email)" in found[mart].message
    assert columns_in(found[mart])["recipient"] == {"config": {"tags": ["pii"]}}


def test_before_dbt_1_10_a_column_has_no_config(scenario, advised):
    people = scenario.source("people")
    scenario.column(people, "email", tags=["gdpr"])
    scenario.test("not_null", people, column="id")
    mart = built(scenario, "mart", "select email from people", people, version="1.9.4")
    assert columns_in(advised("untagged-personal-column", pii_tags=["gdpr"])[mart])["email"] == {"tags": ["gdpr"]}
