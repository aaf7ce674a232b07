import sys

import pytest
from support.lineage import project

from report.lineage import outlines, parser
from report.lineage.outline import SqlText
from report.lineage.outlines import Outliner
from report.lineage.project import trace_project

QUERIES = (
    "select a, count(b) as n from t where id in (select id from u) group by 1",
    "with recursive r(x) as (select a from t union select x + 1 from r) select * from r",
    "select * exclude (a) replace (b.lower() as b) rename (c as x) from t join u using (id)",
    "select k from t natural join o, unnest(a) z(k) except select c from u anti join p on true",
    "select a from t union all by name select c from u",
    "select (",
)
TEXTS = [SqlText(sql, "duckdb") for sql in QUERIES]
EXPECTED = {text: parser.outline_of(text.sql, text.dialect) for text in TEXTS}


def outlines_of(texts, cache_file=None):
    with Outliner(cache_file) as outliner:
        outliner.prepare(texts)
        return {text: outliner.outline(text) for text in texts}


@pytest.fixture
def parsed(monkeypatch):
    """The texts that this process parses."""
    texts, outline_of = [], parser.outline_of
    monkeypatch.setattr(parser, "outline_of", lambda *text: texts.append(SqlText(*text)) or outline_of(*text))
    return texts


def test_each_distinct_text_is_parsed_once_and_the_cache_changes_nothing(tmp_path, parsed):
    models = {f"m{n}": sql for n, sql in enumerate(QUERIES * 2)}
    with Outliner(tmp_path / "new/cache") as outliner:
        cold = trace_project(*project(models), outliner)
    assert trace_project(*project(models), Outliner(tmp_path / "new/cache")) == cold
    assert parsed == TEXTS


def test_a_new_text_dialect_or_parser_is_parsed_again(tmp_path, parsed, monkeypatch):
    outlines_of(TEXTS, tmp_path / "cache")
    parsed.clear()
    changed = [SqlText("select 1", "duckdb"), SqlText(QUERIES[0], "tsql")]
    outlines_of([*TEXTS, *changed], tmp_path / "cache")
    monkeypatch.setattr(outlines, "_parser_version", lambda: "newer")
    outlines_of(TEXTS, tmp_path / "cache")
    assert parsed == [*changed, *TEXTS]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:]],
    ids=["empty", "cut", "one bit"],
)
def test_a_damaged_cache_is_replaced(tmp_path, damage):
    cache = tmp_path / "cache"
    outlines_of(TEXTS, cache)
    whole = cache.read_bytes()
    cache.write_bytes(damage(whole))
    assert outlines_of(TEXTS, cache) == EXPECTED
    assert cache.read_bytes() == whole


@pytest.mark.parametrize("path", ["file/cache", "folder", "read-only/cache"])
def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, path):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "read-only").mkdir(mode=0o500)
    assert outlines_of(TEXTS, tmp_path / path) == EXPECTED
    assert len(list(tmp_path.iterdir())) == 3


def test_text_that_is_not_valid_unicode_is_outlined(tmp_path):
    text = SqlText('select 1 as "\ud800"', "duckdb")
    assert outlines_of([text], tmp_path / "cache") == {text: parser.outline_of(text.sql, text.dialect)}


@pytest.mark.parametrize(("python", "share"), [(sys.executable, 3), ("no-such-python", 1), ("false", 1)])
def test_other_processes_share_the_work_unless_they_fail(monkeypatch, parsed, python, share):
    monkeypatch.setattr(outlines, "_CHARACTERS_PER_PROCESS", 1)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(3), raising=False)
    monkeypatch.setattr("os.cpu_count", lambda: 3)
    monkeypatch.setattr(sys, "executable", python)
    assert outlines_of(TEXTS) == EXPECTED
    assert sorted(parsed) == sorted(TEXTS[::share])
