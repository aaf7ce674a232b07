"""What holds for any data. The examples are drawn from fixed seeds, and EXAMPLES=200 draws more."""

import base64
import gzip
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.outputs import every_output, one_of_everything
from support.scenario import AS_OF, SCHEMA, Scenario

from report.render.labels import STATUS_LABELS

# Each example writes a database, so they are limited in number and not shrunk.
EXAMPLES = int(os.environ.get("EXAMPLES", "10"))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=EXAMPLES, phases=[Phase.generate])

MARKUP = '</script></td><canary onx="1"><!-- ]]> \' onx=\'1\' " onx="1'
AWKWARD = [
    *(
        MARKUP,
        "\r\nBcc: x",
        "\x01\x1b\x7f\x85\u2028\ufffe\u202e",
        "😀 İß",
        "{{ 7*7 }} %s {0}",
        ": # - *a &b !c |",
        "\\",
    ),
    *("a.b.c", ".", " ", "NaN", "1e999", "-1", "9" * 400, "9" * 5000, "0001-01-01T00:00:00+14:00", "9999-12-31"),
    *("null", "[]", "{}", "[[1], {}]", '["cut', '{"cut": ', '"\\ud800"', "http://[", "²"),
]
texts = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
KEYS = [
    *("owner", "tags", "description", "count", "period", "rows", "value", "min_value", "max_value", "end_time"),
    *("dimension", "dimension_value", "is_anomalous", "time_bucket", "anomaly_sensitivity", "timestamp_column"),
    *("dimensions", "values", "to", "field", "where", "column_name", "model", "quality_dimension", "warn_after"),
]
documents = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from([0, -1, 10**30, 10**400, 1e308]) | texts,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*KEYS, *AWKWARD[:7]]), inner, max_size=4)
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return every_output(one_of_everything(tmp_path_factory.mktemp("plain")).findings())


@pytest.mark.parametrize("seed", range(4))
def test_shuffling_and_duplicating_rows_changes_no_output(tmp_path, plain, seed):
    scenario, chance = one_of_everything(tmp_path), random.Random(seed)
    for rows in scenario.rows.values():
        rows += chance.choices(rows, k=len(rows) * seed)
        chance.shuffle(rows)
    assert every_output(scenario.findings()) == plain


def test_the_hosts_zone_locale_and_hash_seed_change_no_file(tmp_path):
    scenario = one_of_everything(tmp_path)
    scenario.nights(scenario.test("größe", scenario.model("İstanbul", owner=["Åsa", "zoë"])), "pass fail")
    hosts = [
        {"TZ": "UTC", "LC_ALL": "C.UTF-8", "PYTHONHASHSEED": "1"},
        {"TZ": "Pacific/Kiritimati", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONHASHSEED": "2"},
    ]
    source = [f"--url=duckdb:///{scenario.write()}", f"--schema={SCHEMA}", f"--as-of={AS_OF:%Y-%m-%dT%H:%M}"]
    outputs = ["--json-path=r.json", "--junit-path=r.xml", "--markdown-path=r.md", "--publish-to=site"]
    files = []
    for host in hosts:
        (folder := tmp_path / host["PYTHONHASHSEED"]).mkdir()
        command = [sys.executable, "-m", "report", "send-report", *source, *outputs]
        subprocess.run(command, cwd=folder, env={"PATH": os.environ["PATH"], "HOME": folder} | host, check=True)
        files.append({path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()})
    assert len(files[0]) > 10
    assert files[0] == files[1]


WORDS = {"pass": "pass", "PASS": "pass", "warn": "warn", "fail": "fail", "error": "error", "skipped": "skipped"}
WORDS |= {"odd": "unknown", "reused": None, "-": None}
stories = st.tuples(st.sets(st.integers(0, 2)), st.lists(st.sampled_from(list(WORDS)), min_size=3, max_size=3))


@seeded
@given(st.lists(stories, min_size=3, max_size=12))
def test_totals_add_up_in_every_output(tmp_path_factory, tests):
    scenario = Scenario(tmp_path_factory.mktemp("totals"))
    tables = [scenario.model(name, owner=[f"@{name}"]) for name in ("raw_a", "stg_b", "fct_c")]
    expected, by_table = Counter(), Counter()
    for number, (places, words) in enumerate([({0}, ["pass"]), *tests]):
        scenario.nights(scenario.test(f"t{number}", *(tables[place] for place in places)), " ".join(words))
        if status := next(filter(None, map(WORDS.get, reversed(words))), None):
            expected[status] += 1
            by_table.update(tables[place] for place in places)
    total, outputs = expected.total(), every_output(scenario.findings())
    percent = f"{100 * expected['pass'] // total}%"
    labelled = {STATUS_LABELS[status]: count for status, count in expected.items()}

    summary = json.loads(outputs["json"])
    assert +Counter(summary["totals"]) == Counter(test["status"] for test in summary["tests"]) == expected
    assert (summary["passed"], summary["total"]) == (expected["pass"], total)
    assert +Counter({table["id"]: table["total"] for table in summary["tables"]}) == by_table
    assert sum(score["total"] for score in summary["scores"]["dimension"].values()) == total
    core = json.loads(gzip.decompress(base64.b64decode(re.search(r'id="data-core">([^<]*)', outputs["page"])[1])))
    statuses = [core["tests"]["status"]["values"][code] for code in core["tests"]["status"]["codes"]]
    assert Counter(status for status in statuses if status != "not_run") == expected
    assert [int(ElementTree.fromstring(outputs["junit"]).get(key)) for key in ("tests", "failures", "errors")] == [
        total,
        expected["warn"] + expected["fail"],
        expected["error"] + expected["unknown"],
    ]
    heads, _, cells = (line.strip("| ").split(" | ") for line in re.findall(r"^\|.*", outputs["markdown"], re.M))
    assert +Counter(dict(zip(heads, map(int, cells), strict=True))) == labelled
    for name in ("mail text", "slack", "teams"):
        told = re.findall(rf"({'|'.join(STATUS_LABELS.values())}):? (\d+)\b", outputs[name])
        assert {label: int(count) for label, count in told if count != "0"} == labelled, name
    for name in ("page", "markdown", "subject", "mail text", "mail html", "slack", "teams", "badge"):
        assert re.search(rf"(?<!\d){percent}", outputs[name]), name


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names = Counter()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names.update([tag, *(name for name, _ in attributes)])


def assert_whole(outputs, plain):
    for name in ("page", "mail html", "markdown"):
        html = MarkdownIt().render(outputs[name]) if name == "markdown" else outputs[name]
        assert not {"canary", "onx"} & Elements(html).names.keys(), name
    assert Elements(outputs["page"]).names["script"] == Elements(plain["page"]).names["script"]
    for name in ("junit", *(name for name in outputs if name.startswith("badge"))):
        assert ElementTree.fromstring(outputs[name]).find(".//{*}canary") is None
    assert len(outputs["subject"].splitlines()) == 1
    summary = json.loads(outputs["json"], parse_constant=pytest.fail)
    assert sum(summary["totals"].values()) == summary["total"] == len(summary["tests"])
    for advice in summary["advice"]:
        assert not advice["yaml"] or isinstance(yaml.safe_load(advice["yaml"]), dict)
    "".join(outputs.values()).encode()


def text_cells(scenario):
    return [
        (row, column)
        for table, rows in scenario.rows.items()
        for row in rows
        for column, kind in scenario.shapes[table].items()
        # With several unknown targets the user must choose.
        if kind in ("VARCHAR", "TEXT") and column != "target_name"
    ]


def test_markup_after_the_text_of_every_column_breaks_no_output(tmp_path, plain):
    scenario = one_of_everything(tmp_path)
    kept = re.compile(r".*(_id|_at|status|test_type|test_namespace|test_original_name|resource_type)")
    for row, column in text_cells(scenario):
        if not kept.fullmatch(column) and not isinstance(row.get(column), list | tuple | dict):
            row[column] = f"{row.get(column) or ''}{''.join(AWKWARD[:7])}"
    outputs = every_output(scenario.findings())
    assert_whole(outputs, plain)
    assert json.loads(outputs["json"])["totals"] == json.loads(plain["json"])["totals"]
    assert any("canary" in (advice["yaml"] or "") for advice in json.loads(outputs["json"])["advice"])


@seeded
@given(st.integers(), st.lists(texts | documents.map(json.dumps), min_size=10, max_size=20))
def test_no_text_in_any_column_breaks_an_output(tmp_path_factory, plain, seed, values):
    scenario, chance = one_of_everything(tmp_path_factory.mktemp("texts")), random.Random(seed)
    for row, column in chance.sample(text_cells(scenario), 150):
        row[column] = chance.choice(chance.choice([values, AWKWARD]))
    assert_whole(every_output(scenario.findings()), plain)


@seeded
@given(st.integers(), st.lists(documents, min_size=10, max_size=20))
def test_no_value_inside_stored_json_breaks_an_output(tmp_path_factory, plain, seed, values):
    scenario, chance = one_of_everything(tmp_path_factory.mktemp("documents")), random.Random(seed)
    for row, column in text_cells(scenario):
        if isinstance(row.get(column), dict):
            row[column] = row[column] | {key: chance.choice(values) for key in chance.sample(KEYS, 4)}
    assert_whole(every_output(scenario.findings()), plain)
