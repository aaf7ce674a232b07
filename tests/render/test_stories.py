import json
import re

import pytest
from markdown_it import MarkdownIt
from support.messages import entry, summary
from support.outputs import every_output
from support.scenario import Scenario, readable
from support.stories import NEW, OLD, changed_column

from report.config.repository import read_repository
from report.model.copying import replace
from report.model.message import Section
from report.model.stories import Cause, Change, DiffLine
from report.render.commits import commit_range
from report.render.diffs import diff_excerpt, marked_lines
from report.render.digest import report_message
from report.render.markdown import render_markdown
from report.render.stories import evidence, headline, story_entry
from report.render.stripping import stripped_page

MEDIA = ("page", "markdown", "mail text", "mail html", "slack", "teams")
NAMES = {"model.a": "a", "model.b": "b", "test.t": "unique on a.id"}


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    return changed_column(tmp_path_factory.mktemp("story")).findings()


def cause(kind, *nodes, **facts):
    return Cause(**{"id": "s", "kind": kind, "nodes": nodes, "at": 2, "passed_at": 1, "names": NAMES} | facts)


def change(*lines, **facts):
    return Change(subject="model.a", at=2, diff=[DiffLine(line[0], line[1:]) for line in lines], **facts)


def test_every_medium_tells_the_same_story(findings):
    outputs = every_output(replace(findings, repository_url="https://github.com/acme/shop"))
    for medium in MEDIA:
        text = re.sub(r"</?(a|mark)\b[^>]*>", "", outputs[medium])
        for words in (
            "Commit 30ff074 changed payments.amount",
            "- cents / 100.0 as amount",
            "+ cents as amount",
            "2 tests fail in payments.",
            "Sales dashboard is affected; the other exposure is not.",
        ):
            assert words in text, medium
        assert f"https://github.com/acme/shop/compare/{OLD}...{NEW}" in outputs[medium]


def test_the_summary_and_the_webhook_hold_the_story(findings):
    (story,) = json.loads(every_output(findings)["json"])["stories"]
    assert sorted(story.pop("subjects")) == sorted(findings.tests)
    assert story == {
        "id": findings.stories[0].id,
        "owners": ["@platform"],
        "reach": ["exposure.shop.sales"],
        "cause": {"kind": "code", "nodes": ["model.shop.payments"], "columns": ["amount"], "commit": NEW},
    }
    assert [each["id"] for each in report_message(findings).data["stories"]] == [story["id"]]


def test_a_lone_failure_is_named_once_and_keeps_its_summary(tmp_path):
    findings = changed_column(tmp_path, tests=1).findings()
    told = story_entry(findings.stories[0], findings, "")
    assert told.lines[0] == "check_0 on payments.amount: 1 failing result."
    assert " ".join([told.title, *told.lines]).count("check_0") == 1


def test_an_exposure_that_another_story_reaches_is_not_called_unaffected(tmp_path):
    scenario = changed_column(tmp_path)
    scenario.run().build("model.shop.staff", "error")
    findings = scenario.findings()
    endings = {story_entry(story, findings, "").lines[-1] for story in findings.stories}
    assert endings == {"Sales dashboard is affected.", "people is affected."}


def test_a_failed_build_gives_its_error_once(tmp_path):
    scenario = Scenario(tmp_path)
    scenario.nights(scenario.model("orders"), "success error")
    findings = scenario.findings()
    told = story_entry(findings.stories[0], findings, "")
    assert (told.label, told.title) == ("Build failed", "orders could not be built")
    assert " ".join(told.lines).count("relation does not exist") == 1


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (cause("code", "model.a", columns=("x", "y")), "The SQL changed in a (x and y)"),
        (cause("code", "model.a", "model.b", commit=NEW), "Commit 30ff074 changed a and b"),
        (cause("code", "model.a", commit="v1.2.3-beta", columns=("x",)), "Commit v1.2.3-beta changed a.x"),
        (cause("code", "model.a", changes=[change(changes_rows=True)]), "The SQL changed in the rows of a"),
        (cause("test", "test.t", commit=NEW), "Commit 30ff074 added the test unique on a.id"),
        (cause("test", "test.t", changes=[change()]), "The test unique on a.id was changed"),
        (cause("schema", "model.a", columns=("x",)), "The column x changed in a"),
        (cause("stale", "model.a", "model.b"), "a and b are stale"),
        (cause("data", "model.a", columns=("x",)), "The data changed in a.x"),
    ],
)
def test_headlines(findings, given, expected):
    assert headline(given, findings) == expected


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"unchanged": ("model.a",)}, "No code changed upstream."),
        ({"changed_elsewhere": ("model.b",)}, "No code changed that this depends on; b changed in other parts."),
        ({"not_stored": ("model.b",)}, "The SQL of b was not stored for both runs."),
        (
            {"unchanged": ("model.a",), "not_stored": ("model.b",)},
            "No code changed in a. The SQL of b was not stored for both runs.",
        ),
        ({"passed_at": None}, "It has no earlier pass in this report to compare with."),
    ],
)
def test_only_what_was_compared_is_ruled_out(findings, facts, expected):
    assert evidence(cause("unknown", **facts), findings) == [f"The cause is unknown. {expected}"]


def test_an_excerpt_shows_both_sides_of_the_first_place_and_counts_the_rest():
    changes = [change(" select", "-a", "-b", "-c", "-d", "+e", "+f", "+g", "…", "+h"), change("-i")]
    assert [" ".join(line) for line in diff_excerpt(changes)] == ["- a", "- b", "+ e", "+ f", "… 5 more changed lines"]


def test_an_excerpt_of_long_lines_shows_where_they_differ():
    went, came = diff_excerpt([change(f"-{'x, ' * 200}old, {'y' * 300}", f"+{'x, ' * 200}new, {'y' * 300}")])
    assert "old" in went.text and "new" in came.text and len(went.text) == 160


def test_the_words_that_differ_are_marked_where_lines_pair_up():
    assert marked_lines(change("-x / 100.0 as a,", "+x / 10.0 as a,", " from t", "-p", "+q", "+r").diff) == [
        ("-", "x / ", "100.0", " as a,"),
        ("+", "x / ", "10.0", " as a,"),
        *((sign, text, "", "") for sign, text in ((" ", "from t"), "-p", "+q", "+r")),
    ]


def test_a_diff_stays_inside_its_fence():
    diff = [DiffLine("+", "``` `````\n```\n# heading <img src=x>"), DiffLine("-", "~~~\r</pre>")]
    text = render_markdown(summary(sections=[Section("New", [entry(diff=diff)])])).decode()
    (fence,) = [token for token in MarkdownIt().parse(text) if token.type == "fence"]
    assert fence.content == "+ ``` ````` ``` # heading <img src=x>\n- ~~~ </pre>\n"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("https://ana:s3c/r#t@github.com/acme/shop.git", "https://github.com/acme/shop/compare/OLD...NEW"),
        ("git@github.com:acme/shop.git", "https://github.com/acme/shop/compare/OLD...NEW"),
        ("https://github.com/acme/shop/tree/main/dbt?token=s3c", "https://github.com/acme/shop/compare/OLD...NEW"),
        ("https://gitlab.com/acme/data/shop/-/tree/main", "https://gitlab.com/acme/data/shop/-/compare/OLD...NEW"),
        ("ssh://git@gitlab.example.com:2222/a/shop.git", "https://gitlab.example.com/a/shop/-/compare/OLD...NEW"),
        (
            "https://acme@dev.azure.com/acme/Our Data/_git/shop?path=/models",
            "https://dev.azure.com/acme/Our%20Data/_git/shop/branchCompare?baseVersion=GCOLD&targetVersion=GCNEW&_a=files",
        ),
        (
            "git@ssh.dev.azure.com:v3/acme/data/shop",
            "https://dev.azure.com/acme/data/_git/shop/branchCompare?baseVersion=GCOLD&targetVersion=GCNEW&_a=files",
        ),
        (
            "https://bitbucket.org/acme/shop/src/main/",
            "https://bitbucket.org/acme/shop/branches/compare/NEW%0DOLD#diff",
        ),
        (
            "https://git.example.com/projects/DATA/repos/shop/browse",
            "https://git.example.com/projects/DATA/repos/shop/compare/diff?sourceBranch=NEW&targetBranch=OLD",
        ),
    ],
)
def test_the_range_is_linked_on_each_service(findings, written, expected):
    commits = commit_range(findings.stories[0].cause, replace(findings, repository_url=read_repository(written)))
    assert commits.text == "Commits f780ff1..30ff074"
    assert commits.fragment == expected.replace("OLD", OLD).replace("NEW", NEW)


def test_a_bad_repository_is_refused_without_being_quoted():
    with pytest.raises(ValueError, match="must be the address of a repository") as refusal:
        read_repository("ftp://ana:s3cret@example.com/shop")
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("job_url", "commit", "expected"),
    [
        (
            "https://ana:s3c@github.com/acme/shop/actions/runs/7",
            NEW,
            f"https://github.com/acme/shop/compare/{OLD}...{NEW}",
        ),
        ("https://git.example.com/a/b/c/-/jobs/7", NEW, f"https://git.example.com/a/b/c/-/compare/{OLD}...{NEW}"),
        ("https://cloud.getdbt.com/deploy/1/projects/2/runs/7", NEW, ""),
        ("https://github.com/acme/shop/actions/runs/7", "../../elsewhere", ""),
    ],
)
def test_a_job_url_shows_the_repository(tmp_path, job_url, commit, expected):
    findings = changed_column(tmp_path, commit=commit, job_run_url=job_url).findings()
    assert commit_range(findings.stories[0].cause, findings).fragment == expected


def test_the_setting_links_the_commits_and_its_password_is_in_no_output(tmp_path):
    text = changed_column(tmp_path).text(repository_url="https://ana:s3cret@github.com/acme/shop")
    assert "https://github.com/acme/shop/compare/" in text and "s3cret" not in text


def test_a_value_in_a_diff_is_withheld_wherever_samples_are(tmp_path):
    scenario = changed_column(tmp_path, expression="case when id = 'CANARY' then 0 else cents end")
    page = scenario.html().read_bytes()
    assert "CANARY" in page.decode() and readable(page.decode()).count("CANARY") > 1
    stripped = readable(stripped_page(page).decode())
    assert "CANARY" not in stripped and "Commit 30ff074 changed payments.amount" in stripped
    outputs = every_output(scenario.findings(disable_samples=True)) | {"page": scenario.text(disable_samples=True)}
    assert all("when id" in outputs[medium] for medium in MEDIA)
    assert "CANARY" not in "".join(outputs.values())
