"""Owners, tags, layers and quality dimensions, resolved for every table and test."""

import re
from functools import lru_cache

from report.aggregator.columns import list_columns, tested_columns
from report.aggregator.dimensions import dimension_of
from report.aggregator.graph import Graph
from report.aggregator.matching import matching_items
from report.model.findings import LAYERS, OTHER, UNOWNED, TableState, TestState
from report.model.history import History, Node, Test, package_of
from report.model.options import Options
from report.model.selectors import parse_selector
from report.model.wording import series

_PREFIX_LAYERS = {
    **dict.fromkeys(("raw", "brz"), "bronze"),
    **dict.fromkeys(("stg", "int"), "silver"),
    **dict.fromkeys(("fct", "dim", "agg", "rpt", "marts"), "gold"),
}


def describe_tables(history: History, graph: Graph, options: Options) -> dict[str, TableState]:
    # Where a table has no metadata, its tests may still hold copies of its owners and tags.
    bare = {node.id for node in history.nodes.values() if not node.in_metadata}
    bare_tests = [test for test in history.tests.values() if len(test.tables) == 1 and test.tables[0] in bare]
    # A test that reads several tables mixes their tags, so the other tests are sorted last, where they win.
    bare_tests.sort(key=lambda test: (len(test.reads) == 1, bool(test.table_owners), bool(test.table_tags)))
    copies = {test.tables[0]: test for test in bare_tests}
    with_results = set(history.executions["subject"].unique())
    tables = {}
    for node in history.nodes.values():
        # An exposure has a state only where dbt has stored a failure of it.
        if node.kind == "exposure" and node.id not in with_results:
            continue
        copy = copies.get(node.id)
        tags = copy.table_tags if copy and len(copy.reads) == 1 else node.tags
        copied_owners = copy.table_owners if copy else ()
        tables[node.id] = TableState(
            id=node.id,
            project=node.project,
            node=node,
            columns=list_columns(node),
            owners=node.owners or copied_owners or node.group_owners or (UNOWNED,),
            tags=tags,
            layers=(_layer(node, tags),),
        )
    _place_by_graph(tables, history, graph)
    for layer, selector in options.layers.items():
        for table_id in matching_items(parse_selector(selector), {}, tables, graph)[1]:
            tables[table_id].layers, tables[table_id].layer_is_guess = (layer,), False
    return tables


def describe_test(test: Test, tables: dict[str, TableState]) -> TestState:
    own = [tables[table_id] for table_id in test.tables if table_id in tables]
    table_names = series([table.node.name for table in own], 2)
    return TestState(
        id=test.id,
        project=test.project,
        test=test,
        columns=tested_columns(test, own[0]) if len(own) == 1 else (),
        place=_with_column(table_names, test) if len(own) == 1 and test.column else table_names or test.column,
        owners=test.owners
        or _union(*[table.node.owners if table.node.in_metadata else test.table_owners for table in own])
        or (() if own else test.table_owners)
        or test.group_owners
        or _union(*[table.node.group_owners for table in own])
        or (UNOWNED,),
        tags=_union(test.tags, *[table.tags for table in own]),
        layers=_union(*[table.layers for table in own]) or (OTHER,),
        dimension=test.dimension or dimension_of(test.type),
    )


def _with_column(table_name: str, test: Test) -> str:
    """Return a name like orders.id, or orders.id (eu) where another project has orders too."""
    bare = table_name.removesuffix(f" ({test.project})")
    return f"{bare}.{test.column}{table_name[len(bare) :]}"


def _layer(node: Node, tags: tuple[str, ...]) -> str:
    if node.kind == "source":
        return "bronze"
    folders = node.path.lower().split("/")[:-1]
    schema_words = re.split(r"[^a-z]+", node.schema.lower())
    for words in ([tag.lower() for tag in tags], folders, schema_words):
        if layer := next((word for word in words if word in LAYERS), None):
            return layer
    prefix, underscore, _ = node.name.lower().partition("_")
    if underscore and prefix in _PREFIX_LAYERS:
        return _PREFIX_LAYERS[prefix]
    return "gold" if "marts" in folders + schema_words else OTHER


def _place_by_graph(tables: dict[str, TableState], history: History, graph: Graph) -> None:
    """Give a layer to each table that nothing else places, unless it stands alone or is Elementary's own."""
    nodes = history.nodes.values()
    shown = {parent for node in nodes if node.kind == "exposure" for parent in node.parents}
    read = {parent for node in nodes if node.kind != "exposure" for parent in node.parents}
    below_gold = graph.downstream(key for key, table in tables.items() if table.layers == ("gold",))
    for key, table in tables.items():
        node = table.node
        if (
            table.layers != (OTHER,)
            or node.kind not in ("model", "seed", "snapshot")
            or package_of(key) == "elementary"
        ):
            continue
        if key in shown:
            table.layers = ("gold",)
        elif node.parents or key in read:
            is_final = key not in read and node.kind == "model" and node.materialization != "ephemeral"
            layer = "bronze" if not node.parents else "gold" if is_final or graph.of([key]) & below_gold else "silver"
            table.layers, table.layer_is_guess = (layer,), True


@lru_cache(maxsize=1024)
def _union(*groups: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set().union(*groups)))
