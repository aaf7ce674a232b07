from datetime import UTC, datetime

import pytest

from report.model import limits
from report.reader import decode

TEN = datetime(2024, 1, 15, 10, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "stored",
    [
        "2024-01-15 10:00:00",
        "2024-01-15T10:00:00.000000Z",
        "2024-01-15 10:00:00+00",
        "2024-01-15 19:00:00+09:00",
        "2024-01-15 10:00:00.0000000",
        "2024-01-15 11:00:00.0000000 +01:00",
        "2024-01-15 10:00:00 UTC",
        " 2024-01-15 10:00:00 ",
        datetime.fromisoformat("2024-01-15T10:00"),
        datetime.fromisoformat("2024-01-15T05:00-05:00"),
    ],
)
def test_every_stored_form_of_a_time_is_read(stored):
    assert decode.instant(stored) == TEN


def test_the_day_of_a_bare_date_is_not_an_offset():
    assert decode.instant("2024-01-15") == TEN - 10 * 3600


@pytest.mark.parametrize(
    ("stored", "names"),
    [
        ('["b", "a", "b"]', ("a", "b")),
        ('["@ana, @bo"]', ("@ana", "@bo")),
        ("@ana, @bo", ("@ana", "@bo")),
        ('"@ana"', ("@ana",)),
        ('{"name": "Ana", "email": "ana@example.com"}', ("ana@example.com",)),
        ('[{"name": "Ana"}, "@bo"]', ("@bo", "Ana")),
        ('[null, "", " a ", 7]', ("7", "a")),
        ("nullable-team", ("nullable-team",)),
        ("null", ()),
        ("[]", ()),
    ],
)
def test_names_are_read_from_lists_and_bare_text(stored, names):
    assert decode.names(stored) == names


@pytest.mark.parametrize(
    ("stored", "seconds"),
    [
        ('{"count": 90, "period": "minute"}', 5400),
        ('{"count": 2, "period": "DAY"}', 172_800),
        ('{"count": null, "period": null}', None),
        ("{}", None),
        ("null", None),
    ],
)
def test_a_freshness_limit_is_in_seconds_or_absent(stored, seconds):
    assert decode.threshold(stored) == seconds


@pytest.mark.parametrize(
    ("decoder", "stored"),
    [
        (decode.instant, "last night"),
        (decode.number, "NaN"),
        (decode.mapping, '{"a": "cut sh'),
        (decode.mapping, "[1]"),
        (decode.mapping, '{"a":' * 5000),
        (decode.threshold, '{"count": 1, "period": "fortnight"}'),
        (decode.threshold, '{"count": [], "period": "day"}'),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)[:20]),
)
def test_an_unreadable_value_raises_the_one_error_that_is_counted(decoder, stored):
    with pytest.raises(ValueError):
        decoder(stored)


def test_flags_are_read_as_warehouses_write_them():
    assert all(map(decode.flag, (True, 1, 1.0, "true", "True", "1")))
    assert not any(map(decode.flag, (False, 0, 0.0, "false", None, "")))


def test_half_a_surrogate_pair_is_replaced_and_a_whole_one_kept():
    assert decode.json_value(r'["\ud83d", "\ud83d\ude00", "\\ud83d"]') == ["\ufffd", "😀", r"\ud83d"]


def test_sql_loses_its_blank_lines_and_is_cut_visibly():
    assert decode.sql("\n" * 87_000 + "select\n\n  1\n") == "select\n  1"
    assert decode.sql("x" * (limits.SQL_CHARACTERS + 5)).endswith("[cut: 5 more characters]")


def test_the_placeholder_for_oversized_code_is_not_sql():
    assert decode.sql("Compiled code is too long.") == ""


def test_a_message_loses_its_terminal_colours():
    assert decode.message("\x1b[32mactual\x1b[0m differs") == "actual differs"


@pytest.mark.parametrize("value", [["2026-01-01"], {"at": "2026-01-01"}])
def test_a_list_or_mapping_is_an_unreadable_time(value):
    with pytest.raises(ValueError, match="Invalid isoformat"):
        decode.instant(value)
