"""Without Elementary, dbt's manifests say which tables are private."""

from pathlib import Path
from uuid import uuid4

import pytest
from support.artifacts import ago, write

from report import record_artifacts

QUOTES_A_VALUE = {"type": "sql", "sql": "select cast(country as int) from DB.gold.orders"}
HAS_A_SAMPLE = {"type": "not_null", "column": "id"}


def write_manifest(folder, tags):
    """gold.orders is built from a source whose column has these tags."""
    place = {"database": "shop", "schema": "gold"}
    people = {"name": "people", "source_name": "raw", "columns": {"email": {"name": "email", "tags": tags}}}
    orders = {"name": "orders", "depends_on": {"nodes": ["source.shop.raw.people"]}}
    parts = {"nodes": {"model.shop.orders": orders | place}, "sources": {"source.shop.raw.people": people | place}}
    write(folder, "manifest", 12, ago(hours=1), str(uuid4()), {"project_name": "shop"}, **parts)


def shown(shop, **settings):
    error, failure = shop.check(QUOTES_A_VALUE, HAS_A_SAMPLE, **settings)
    assert (error.status, failure.status) == ("error", "fail")
    return "'NO'" in error.message, bool(failure.sample)


@pytest.mark.parametrize("tags", [[], ["pii"]])
@pytest.mark.parametrize("where", ["target", "given", "recorded"])
def test_a_mark_in_a_manifest_keeps_values_out_of_the_store(shop, where, tags):
    write_manifest(where, tags)
    if where == "recorded":
        record_artifacts(artifacts=where)
    assert shown(shop, **({"artifacts": where} if where == "given" else {})) == (not tags, not tags)


def test_a_manifest_alone_shows_no_sample(shop):
    write_manifest("target", [])
    assert shown(shop, disable_samples=None) == (True, False)


def test_a_manifest_that_is_being_written_withholds_every_value(shop, run):
    write_manifest("target", [])
    file = Path("target/manifest.json")
    file.write_bytes(file.read_bytes()[:-20])
    assert shown(shop) == (False, False)
    assert "any table may be private" in run("check", *shop.flags).output
