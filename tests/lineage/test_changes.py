"""Two texts of a model are compared by what they mean."""

import zlib
from datetime import UTC, datetime

import pytest

from report.lineage.outlines import Outliner
from report.lineage.revisions import compare_revisions
from report.model.history import History, Node, Revision, Run
from report.model.sql_text import diff_lines

BASE = """with paid as (select order_id, sum(cents) / 100.0 as paid from db.raw.payments group by 1)
select o.id, o.status, p.paid, p.paid * 0.25 as vat
from db.raw.orders as o left join paid as p on p.order_id = o.id where o.status <> 'test' and o.id > 0"""
FILTER = "select id, at from db.raw.orders"
ROWS = "(rows)"


def changes(before, after, *, materialization="table", kind="postgres", commits=("a", "b"), outliner=None):
    sources = [
        Node(id=f"source.p.{name}", kind="source", name=name, schema="raw", alias=name)
        for name in ("orders", "payments")
    ]
    inlined = Node(id="model.p.inner", kind="model", name="inner", dbt_name="inner", materialization="ephemeral")
    parents = [*sources, inlined]
    model = Node(
        id="model.p.m",
        kind="model",
        name="m",
        alias="m",
        materialization=materialization,
        parents=tuple(each.id for each in parents),
    )
    earlier, later = (
        Run(
            id=f"run-{day}",
            started_at=(at := datetime(2026, 12, day, 2, tzinfo=UTC).timestamp()),
            completed_at=at,
            git_sha=commit,
        )
        for day, commit in zip((10, 11), commits, strict=True)
    )
    revision = Revision(run=later, at=later.started_at, sql=after, earlier_run=earlier, earlier_sql=before)
    compare_revisions(
        History(
            executions=None,
            tests={},
            nodes={each.id: each for each in (*parents, model)},
            runs={},
            details={},
            revisions={model.id: [revision]},
            metadata_changed_at={},
            picked_runs={},
            tags_known=True,
            warehouse_kind=kind,
            gaps=[],
            notices=[],
        ),
        outliner or Outliner(),
    )
    return {
        key.rpartition(".")[2]: {*change.columns, *([ROWS] if change.changes_rows else [])}
        for key, change in revision.changes.items()
    }


@pytest.mark.parametrize(
    "after",
    [
        f"-- Orders, with what was paid.\n{BASE} /* that's all */",
        BASE.upper().replace("'TEST'", "'test'").replace(" ", "\n  "),
        BASE.replace("o.", "orders.").replace(" as o ", " "),
        BASE.replace("p.paid * 0.25", "((p.paid) * 0.25)"),
        BASE.replace("left join", "left outer join").replace("<>", "!="),
        BASE.replace("o.status <> 'test' and o.id > 0", "1 = 1 and o.id > 0 and (o.status <> 'test')"),
        BASE.replace("group by 1", "group by order_id") + " order by 2",
        BASE.replace("with ", "with source as (select * from db.raw.payments), ").replace(
            "db.raw.payments group", "source group"
        ),
        BASE.replace("as paid from", "as total from")
        .replace("p.paid,", "p.total as paid,")
        .replace("p.paid ", "p.total "),
        BASE.replace("o.id, o.status", 'o.status, "o"."id"'),
    ],
)
def test_another_way_to_write_it_is_no_change(after):
    assert after != BASE
    assert changes(BASE, after) == {}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("100.0", "10.0", {"paid", "vat"}),
        ("0.25", "0.2", {"vat"}),
        ("sum(", "max(", {"paid", "vat"}),
        ("sum(cents) / 100.0", "100.0 / sum(cents)", {"paid", "vat"}),
        ("o.status, ", "upper(o.status) as status, ", {"status"}),
        ("o.status, ", "o.state as status, ", {"status"}),
        ("o.status, ", "", {"status"}),
        ("o.status, ", "o.status, 1 as one, ", {"one"}),
        ("'test'", "'Test'", {ROWS}),
        ("left join", "join", {ROWS}),
        ("= o.id", "= o.parent_id", {ROWS}),
        ("group by 1", "group by 1, method", {ROWS}),
        (" and o.id > 0", "", {ROWS}),
        (" and o.id > 0", " or o.id > 0", {ROWS}),
        ("select o.id", "select distinct o.id", {ROWS}),
        ("o.id > 0", "o.id > 0 limit 10", {ROWS}),
        ("select o.id", "selec o.id", {"*", ROWS}),
    ],
)
def test_a_change_names_the_columns_that_it_reaches(old, new, expected):
    assert changes(BASE, BASE.replace(old, new)) == {"m": expected}


@pytest.mark.parametrize(
    ("kind", "before", "old", "new", "expected"),
    [
        ("fabric", "select top 5 [id], total = isnull(a, 0) from raw.orders", ", 0)", ", 1)", {"total"}),
        ("fabric", "select top 5 [id] from raw.orders", "5", "6", {ROWS}),
        (
            "snowflake",
            "select id from raw.orders qualify row_number() over (order by a desc) = 1",
            "desc",
            "asc",
            {ROWS},
        ),
        ("bigquery", "select * replace (a + 1 as a) from raw.orders", "1", "2", {"a"}),
        ("postgres", "select id from raw.orders union select id from raw.payments", "union", "union all", {ROWS}),
        ("postgres", "select id, (select max(a) from raw.payments) as top from raw.orders", "max", "min", {"top"}),
        ("postgres", "select id, cast(a as numeric(9, 2)) as a from raw.orders", "2)", "0)", {"a"}),
        ("postgres", "select count(*) as n from raw.orders", "orders", "payments", {ROWS}),
        ("postgres", "select * from (values (1, 'a')) as t(id, code)", "'a'", "'b'", {ROWS}),
    ],
)
def test_each_part_of_a_query_counts(kind, before, old, new, expected):
    assert changes(before, before.replace(old, new), kind=kind) == {"m": expected}


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [
        ("'run-10'", "'run-11'", False),
        ("'2026-12-10 02:00:00.123+00:00'", "'2026-12-11 02:00:00.456+00:00'", False),
        ("'2026-09-11'", "'2026-09-12'", False),
        ("20261209", "20261210", False),
        ("'2026-12-09 23:41:07'", "'2026-12-10 19:02:55'", False),
        ("'2026-01-01'", "'2026-06-01'", True),
        ("'2026-01-01'", "'2026-12-10'", True),
        ("'2026-12-10'", "'2026-12-01'", True),
    ],
)
def test_a_literal_that_moves_with_the_runs_is_no_change(old, new, is_change):
    sql = "select id, {0} as built from raw.orders where at > {0}"
    assert changes(sql.format(old), sql.format(new)) == ({"m": {"built", ROWS}} if is_change else {})


@pytest.mark.parametrize(
    ("old", "new", "commits", "is_change"),
    [
        ("", "where at >= '2026-12-11'", "ab", False),
        ("", "where id > (select max(id) from db.marts.m)", "ab", False),
        ("where id > (select max(id) from db.marts.m)", "", ("", ""), False),
        ("where at > '2026-10-01'", "where at > '2026-12-10'", "ab", False),
        ("where id > 1040", "where id > 1187", "aa", False),
        ("where at > (select max(at) from db.marts.m)", "where at >= (select max(at) from db.marts.m)", "ab", True),
        ("where at > '2026-12-09'", "where at > '2026-12-10' and id > 5", "ab", True),
        ("", "where id > 5", "ab", True),
    ],
)
def test_an_incremental_filter_that_comes_goes_or_moves_is_no_change(old, new, commits, is_change):
    found = changes(f"{FILTER} {old}", f"{FILTER} {new}", materialization="incremental", commits=commits)
    assert found == ({"m": {ROWS}} if is_change else {})


def test_a_change_to_an_ephemeral_model_is_its_own():
    sql = "with __dbt__cte__inner as (select id, a * {} as a from raw.orders) select a as b from __dbt__cte__inner"
    assert changes(sql.format(1), sql.format(2)) == {"inner": {"a"}}


def test_a_diff_leaves_out_comments_and_layout_and_starts_with_what_matters():
    before = "select\n  lower(region) as region, id,\n  name,\n  cents / 100 as amount\nfrom t"
    after = "-- Note\nSELECT\n  upper(region) as region,\n  id,\n  name,\n  cents as amount, -- why\n  1 as one\nFROM t"
    assert ["".join(line) for line in diff_lines(before, after, ("amount",))] == [
        "-cents / 100 as amount",
        "+cents as amount,",
        "+1 as one",
        "…",
        "-lower(region) as region, id,",
        "+upper(region) as region,",
    ]


def test_a_comparison_is_cached_without_its_literals(tmp_path, monkeypatch):
    edited, cache = BASE.replace("'test'", "'maria@example.com'"), tmp_path / "cache"
    with Outliner(cache) as outliner:
        cold = changes(BASE, edited, outliner=outliner)
    monkeypatch.delattr("report.lineage.tags.outline_of")
    assert changes(BASE, edited, outliner=Outliner(cache)) == cold == {"m": {ROWS}}
    assert b"status" in (content := zlib.decompress(cache.read_bytes()))
    assert b"maria" not in content
