"""What checks ask of the warehouse. Wide tables cost in proportion to their width, and keep useful samples."""

import duckdb
import pytest
from support.postgres import execute

from report.warehouse import Warehouse

ROWS = 2_400


@pytest.fixture
def create(shop, postgres_shop, shop_url, tmp_path):
    """Makes a table whose columns are SQL over the row's number n, and returns the shop that has it."""
    shop.settings["url"] = f"duckdb:///{tmp_path}/shop.duckdb"

    def make(table, columns, on="duckdb"):
        selected = ", ".join(f'{sql} as "{name}"' for name, sql in columns.items())
        rows = f"select cast(n as int) as n from generate_series(0, {ROWS - 1}) as numbers(n)"
        sql = f"create schema if not exists gold; create table gold.{table} as select {selected} from ({rows}) r"
        if on == "postgres":
            execute(shop_url, sql)
            return postgres_shop
        with duckdb.connect(tmp_path / "shop.duckdb") as database:
            database.execute(sql)
        return shop

    return make


@pytest.fixture
def asked(monkeypatch):
    """The number of columns that each query of a check selects."""
    widths, ask = [], Warehouse.ask

    def spy(self, statement, *arguments):
        widths.append(len(statement.selected_columns))
        return ask(self, statement, *arguments)

    monkeypatch.setattr(Warehouse, "ask", spy)
    return widths


def null_if(condition):
    return f"case when not ({condition}) then n end"


def not_null(table, columns):
    return [{"type": "not_null", "table": f"gold.{table}", "column": name} for name in columns]


def column(sample, name):
    return [row[sample.columns.index(name)] for row in sample.rows]


def test_twice_the_columns_cost_twice_as_much(create, asked):
    def cost(width):
        # Half of the columns have two nulls, and the others hundreds.
        columns = {f"v{n}": null_if(f"n % 7 = {n % 7}" if n % 2 else f"n % 1200 = {n}") for n in range(width)}
        asked.clear()
        results = create(f"wide{width}", columns).check(*not_null(f"wide{width}", columns))
        assert [len(result.sample.rows) for result in results] == [2, 10] * (width // 2)
        assert all(set(column(result.sample, name)) == {None} for name, result in zip(columns, results, strict=True))
        return len(asked), sum(asked), sum(len(result.sql) + len(str(result.sample)) for result in results)

    narrow, wide = cost(200), cost(400)
    assert all(more < 2.2 * less for less, more in zip(narrow, wide, strict=True))
    assert (wide[0] < 20, wide[2] < 400 * 2_000) == (True, True)


def test_the_widest_table_of_postgres_has_samples(create):
    columns = {f"v{n}": null_if("n = 5") if n >= 1_400 else "n" for n in range(1_600)}
    last = create("widest", columns, "postgres").check(*not_null("widest", list(columns)[1_400:]))[-1]
    assert (last.sample.columns[-1], last.sample.rows, last.sample.trimmed) == ("v1599", [["5"] * 19 + [None]], True)
    assert last.sql.endswith('WHERE "v1599" IS NULL;')


def test_a_sample_keeps_the_checked_column_and_the_keys(create):
    columns = {f"v{n}": "n" for n in range(250)} | {"paid": "n", "customerId": "n", "Number": "n", "order_id": "n"}
    shop = create("keyed", columns | {"late": null_if("n = 9")})
    unique = {"type": "unique", "table": "DB.gold.keyed", "column": "number"}
    failing, _ = shop.check(*not_null("keyed", ["late"]), unique)
    assert failing.sample.columns == [*list(columns)[:196], "customerId", "Number", "order_id", "late"]
    assert failing.sample.rows == [["9"] * 199 + [None]]


@pytest.mark.parametrize("on", ["duckdb", "postgres"])
def test_rows_that_others_crowd_out_are_fetched_again(create, on):
    columns = {f"v{n}": null_if(f"n between {300 * n} and {300 * n + 299}") for n in range(8)}
    results = create("blocks", {"id": "n"} | columns, on).check(*not_null("blocks", columns))
    blocks = [[int(value) // 300 for value in column(result.sample, "id")] for result in results]
    assert blocks == [[n] * 10 for n in range(8)]


def test_validation_and_errors_do_not_read_every_column_again(create, asked, run):
    shop = create("plain", {f"v{n}": "n" for n in range(30)})
    shop.write(*not_null("plain", ["v1", "v2"]))
    assert run("check", "--validate", "--url", shop.settings["url"]).exit_code == 0
    assert asked == [1, 1, 1]
    asked.clear()
    results = shop.check(*({"type": "unique", "table": "gold.plain", "column": f"gone{n}"} for n in range(3)))
    assert ({result.status for result in results}, len(asked)) == ({"error"}, 1)


@pytest.mark.parametrize("on", ["duckdb", "postgres"])
def test_only_a_key_that_repeats_is_grouped(create, asked, on):
    shop = create("ids", {"sparse": null_if("n % 2 = 0"), "looped": f"n % {ROWS - 1}"}, on)
    results = shop.check(*({"type": "unique", "table": "gold.ids", "column": name} for name in ("sparse", "looped")))
    assert [result.failing_rows for result in results] == [0, 2]
    # These are the catalog, a question about each key, and the repeated values with two counts.
    assert asked == [1, 1, 1, 3]
