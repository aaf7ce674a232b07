"""`dqreport send-report` and the gates, with a real SMTP server, a folder and a webhook."""

import json
from pathlib import Path
from unittest.mock import patch

import pytest
from support.scenario import AS_OF, SCHEMA, at, readable
from support.servers import smtp_server

from report import DeliveryError, UsageError, send_report
from report.reader.assembly import assemble


@pytest.fixture
def mailbox():
    with smtp_server() as server:
        yield server


@pytest.fixture
def where(scenario):
    scenario.keep_samples_visible()
    orders, visits = scenario.model("orders", tags=["finance"]), scenario.model("visits", tags=["web"])
    scenario.night().result(scenario.test("ids", orders), "fail", sample=[{"id": "sample-cell"}])
    scenario.night().result(scenario.test("sessions", visits), "pass")
    return {"url": f"duckdb:///{scenario.write()}", "schema": SCHEMA, "as_of": AS_OF.isoformat()}


@pytest.fixture
def send(run, where):
    def send(*more, verb=("send-report",)):
        return run(*verb, *(f"--{name.replace('_', '-')}={value}" for name, value in where.items()), *more)

    return send


def attached(mail):
    [content] = mail.attachments.values()
    return readable(content.decode())


@pytest.mark.parametrize("verb", [["send-report"], ["monitor", "send-report"]])
def test_it_publishes_and_then_links_to_what_it_published(send, mailbox, web, verb):
    link = "https://quality.example.com/"
    flags = ["--publish-to=site", f"--report-url={link}", "--email-to=ana@example.com", f"--webhook-url={web.url}/hook"]
    result = send(*flags, *mailbox.flags, verb=verb)
    assert result.exit_code == 0, result.output
    assert link in result.stdout
    assert "sample-cell" in readable(Path("site/index.html").read_text())
    [mail] = mailbox.mails
    assert "1 of 2 tests passes" in mail.subject
    assert f"{link}#/story/{web.requests[0].json['stories'][0]['id']}" in mail.html
    assert not mail.attachments
    assert web.requests[0].json["totals"] == json.loads(Path("site/summary.json").read_text())["totals"]


def test_an_older_report_does_not_link_to_the_latest(send, where, web):
    flags = ["--publish-to=site", "--report-url=https://quality.example.com/", f"--webhook-url={web.url}/hook"]
    send(*flags)
    where["as_of"] = "2027-01-31T03:00"
    send(*flags)
    assert [request.json["url"] for request in web.requests] == ["https://quality.example.com/", None]


def test_the_subject_says_when_results_are_old(run, scenario, mailbox):
    scenario.nights(scenario.test("ids", scenario.model("orders")), "fail " * 8)
    flags = [f"--url=duckdb:///{scenario.write()}", "--email-to=ana@example.com", *mailbox.flags]
    for days in (0, -4):
        run("send-report", *flags, f"--as-of={at(days=days)}")
    assert [mail.subject.endswith("1 test is overdue.") for mail in mailbox.mails] == [False, True]


def test_an_attachment_has_no_samples_unless_asked(send, mailbox):
    send("--email-to=ana@example.com", *mailbox.flags)
    send("--email-to=ana@example.com", "--disable-samples=false", *mailbox.flags)
    assert ["sample-cell" in attached(mail) for mail in mailbox.mails] == [False, True]
    assert not any("sample-cell" in mail.html + mail.text for mail in mailbox.mails)


def test_each_audience_gets_its_own_slice_from_one_read(send, mailbox):
    audiences = [
        {"name": tag, "select": f"tag:{tag}", "email_to": f"{tag}@example.com"} for tag in ("finance", "gone", "web")
    ]
    Path("dqreport.yml").write_text(json.dumps({"audiences": audiences}))
    with patch("report.reader.assembly.assemble", wraps=assemble) as read:
        result = send(*mailbox.flags)
    assert (result.exit_code, read.call_count) == (1, 1)
    assert "for gone: The selector tag:gone matches no" in result.stderr
    finance, website = mailbox.mails
    assert (finance.recipients, website.recipients) == (["finance@example.com"], ["web@example.com"])
    assert finance.subject.startswith("shop (prod) for finance: 0%")
    assert website.subject.startswith("shop (prod) for web: 100%")
    assert "test.shop.sessions" not in attached(finance) + finance.html
    assert "test.shop.ids" not in attached(website) + website.html


def test_one_destination_failing_stops_no_other_and_beats_a_gate(send, mailbox, web):
    Path("site").mkdir()
    Path("site/index.html").write_text("Someone else's")
    web.fail(403, path="/secret")
    flags = ["--publish-to=site", "--report-url=https://quality.example.com/", f"--teams-webhook={web.url}/secret"]
    result = send(*flags, "--email-to=ana@example.com", "--fail-on=fail", *mailbox.flags)
    assert result.exit_code == 1
    assert result.stderr.count("Could not deliver") == 2
    assert "The quality gate failed too" in result.stderr
    assert "/secret" not in result.output
    assert "quality.example.com" not in mailbox.mails[0].html


def test_a_dry_run_removes_only_what_the_last_one_wrote(send, web):
    send("--publish-to=site", "--dry-run=out")
    Path("out/notes.txt").write_text("Mine")
    Path("outside.txt").write_text("Mine")
    with Path("out/.dqreport-previews").open("a") as listing:
        listing.write("../outside.txt\n")
    send(f"--webhook-url={web.url}/hook", "--dry-run=out")
    assert sorted(path.name for path in Path("out").iterdir()) == [".dqreport-previews", "1-the-webhook", "notes.txt"]
    assert Path("outside.txt").exists()


def test_a_dry_run_reaches_no_one(send, mailbox, web):
    flags = ["--publish-to=site", "--email-to=ana@example.com", f"--slack-webhook={web.url}/secret", *mailbox.flags]
    assert send(*flags, "--dry-run").exit_code == 0
    assert (mailbox.mails, web.requests, Path("site").exists()) == ([], [], False)
    previews = Path("edr_target/dry-run")
    assert len(list(previews.glob("[0-9]-*"))) == 3
    assert not any(b"/secret" in file.read_bytes() for file in previews.rglob("*") if file.is_file())


@pytest.mark.parametrize("verb", [["report"], ["send-report", "--publish-to=site"]])
@pytest.mark.parametrize(
    ("gate", "exit_code"),
    [("--fail-under=50", 0), ("--fail-under=50.1", 3), ("--fail-on=error", 0), ("--fail-on=fail", 3)],
)
def test_a_gate_exits_3_after_writing(send, verb, gate, exit_code):
    assert send(gate, "--junit-path=q.xml", "--markdown-path=q.md", verb=verb).exit_code == exit_code
    assert "ids" in Path("q.xml").read_text() and "ids on orders" in Path("q.md").read_text()


@pytest.mark.parametrize(
    ("flags", "exit_code", "message"),
    [
        ([], 1, "No destination"),
        (["--email-to=a@example.com"], 2, "--email-from"),
        (["--publish-to=ftp://a"], 2, "s3://"),
    ],
)
def test_settings_are_checked_before_the_warehouse_is_read(run, flags, exit_code, message):
    result = run("send-report", "--url=duckdb:///missing.duckdb", *flags)
    assert (result.exit_code, message in result.stderr) == (exit_code, True), result.stderr


def test_from_python(where, web):
    assert send_report(**where, publish_to="site").report.score == 50
    web.fail(404)
    with pytest.raises(DeliveryError, match="404"):
        send_report(**where, webhook_url=f"{web.url}/hook")
    with pytest.raises(UsageError, match="Did you mean publish_to"):
        send_report(**where, publishto="site")
