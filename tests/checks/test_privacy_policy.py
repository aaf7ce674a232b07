"""The policy that reports and checks share, and the messages that checks word by it."""

import duckdb
import pytest

from report.checks.custom import check_value
from report.checks.model import Check
from report.checks.results import errored
from report.model import history
from report.model.copying import replace
from report.model.errors import QueryError
from report.model.personal_data import personal_columns
from report.model.privacy import Privacy, PrivacyPolicy
from report.model.withholding import safe_stored_check_message, why_not_shown, why_not_stored
from report.warehouse import connect


def model(name, *parents, **fields):
    ids = tuple(f"model.shop.{parent}" for parent in parents)
    return history.Node(id=f"model.shop.{name}", kind="model", name=name, parents=ids, **fields)


NODES = {
    node.id: node
    for node in (
        model("plain"),
        model("people", tags=("PII",)),
        model("from_people", "people"),
        model("garbled", tags_unreadable=True),
        model("undescribed", in_metadata=False),
        model("from_undescribed", "undescribed"),
    )
}


@pytest.mark.parametrize(
    ("table", "tags_known", "disable_samples", "expected"),
    [
        ("plain", True, None, Privacy.OPEN),
        ("plain", True, True, Privacy.DISABLED_BY_OPTION),
        ("plain", False, None, Privacy.TAGS_UNKNOWN),
        ("plain", False, False, Privacy.OPEN),
        ("missing", True, None, Privacy.TAGS_UNKNOWN),
        ("from_people", True, False, Privacy.PERSONAL_DATA),
        ("garbled", True, False, Privacy.MARKS_UNREADABLE),
        ("from_undescribed", True, None, Privacy.LINEAGE_UNKNOWN),
        ("from_undescribed", True, False, Privacy.OPEN),
    ],
)
def test_the_policy_names_its_reason(table, tags_known, disable_samples, expected):
    policy = PrivacyPolicy(NODES, personal_columns(NODES, ["pii"]), ["pii"], disable_samples)
    test = history.Test(id="test.shop.t", kind="data", name="t", label="t", reads=(f"model.shop.{table}",))
    assert policy.of_test(test, tags_known=tags_known) is expected


@pytest.mark.parametrize("privacy", Privacy)
def test_a_withheld_sample_is_always_explained(privacy):
    assert bool(why_not_shown(privacy)) == bool(why_not_stored(privacy)) == privacy.hides_samples


def test_a_message_that_was_stored_openly_is_withheld_like_a_new_one():
    duckdb.connect("empty.duckdb").close()
    error = QueryError("failed", "bad value 987", timed_out=False)
    quoting = Check(name="c", type="sql_value")
    with connect(url="duckdb:///empty.duckdb") as warehouse:
        for run in (lambda check: check_value(check, "select 987", warehouse), lambda check: errored(check, error)):
            stored, withheld = run(quoting).message, run(replace(quoting, may_quote_data=False)).message
            assert "987" in stored and "987" not in withheld
            assert safe_stored_check_message(stored) == safe_stored_check_message(withheld) == withheld
