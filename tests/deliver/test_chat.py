import json
import time
from email.utils import formatdate

import pytest
from support.messages import summary
from support.servers import http_stand_in
from support.servers.web import CHANNEL_ID, SLACK_TOKEN

from report.commands.channels import Channels
from report.config import given_settings
from report.deliver.channels.base import Attachment
from report.model.alerts import Recipients
from report.model.errors import PartlyDelivered, ReportError, UsageError

PAGE = Attachment("report.html", "<p>Café</p>".encode())
SECRET_PATH = "/hooks/T0-very-secret?sig=also%2Fsecret"


@pytest.fixture
def web():
    with http_stand_in() as server:
        yield server


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("report.deliver.channels.web.sleep", taken.append)
    return taken


def configured(recipients=None, **settings):
    given = given_settings(settings, str)
    if recipients is None:
        recipients = Channels(given.mail, given.chat).default
    return Channels(given.mail, given.chat).to(recipients)


def webhook(web, **more):
    return configured(webhook_url=web.url + SECRET_PATH, **more)[0]


def slack(web, **more):
    return configured(**web.slack_settings | {"slack_channel_name": "#data"} | more)[0]


def failure(channel, *attachment):
    with pytest.raises(ReportError) as raised:
        channel.post(summary(), *attachment)
    return raised.value


def test_each_webhook_gets_its_own_format_as_previewed(web):
    found = configured(**dict.fromkeys(("slack_webhook", "teams_webhook", "webhook_url"), web.url + SECRET_PATH))
    previews = [json.loads(*channel.preview(summary()).values()) for channel in found]
    assert web.requests == []
    for channel in found:
        assert channel.attachment_name(summary(url="")) is None
        channel.post(summary())
    to_slack, to_teams, to_anyone = sent = [request.json for request in web.to(SECRET_PATH)]
    assert sent == previews
    assert to_slack["blocks"][0]["text"]["text"] == "Data quality of shop"
    assert to_teams["attachments"][0]["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert to_anyone == summary().data
    assert len({channel.key for channel in found}) == 3
    assert "secret" not in repr([(channel, channel.name, channel.key) for channel in found])


def test_slack_uploads_the_file_to_the_channel_that_took_the_message(web):
    slack(web).post(summary(), PAGE)
    posted, asked, uploaded, completed = web.requests
    assert (posted.path, posted.json["channel"]) == ("/api/chat.postMessage", "data")
    assert asked.form == {"filename": "report.html", "length": str(len(PAGE.content))}
    assert (uploaded.body, uploaded.headers["Authorization"]) == (PAGE.content, None)
    assert (completed.form["channel_id"], json.loads(completed.form["files"])[0]["id"]) == (CHANNEL_ID, "F1")


def test_slacks_file_can_be_named(web):
    channel = slack(web, slack_file_name="reports/nightly")
    assert [channel.attachment_name(each) for each in (summary(url=""), summary())] == ["nightly.html", None]


def test_slacks_preview_and_key_do_not_depend_on_the_token(web):
    first, second = slack(web), slack(web, slack_token="xoxb-renewed")
    assert (first.key, first.preview(summary(), PAGE)) == (second.key, second.preview(summary(), PAGE))
    assert first.key != slack(web, slack_channel_name="other").key
    assert SLACK_TOKEN not in repr(first)


@pytest.mark.parametrize(
    ("path", "answer", "kind", "expected"),
    [
        ("/api/chat", {"ok": False, "error": "not_in_channel"}, ReportError, "Invite the app"),
        ("/api/chat", "<html>Sign in</html>", ReportError, "is not Slack's"),
        ("/api/files", {"ok": False, "error": "missing_scope"}, PartlyDelivered, "files:write"),
        ("/api/files", {"ok": True}, PartlyDelivered, "no https address"),
    ],
)
def test_slack_fails_with_status_200(web, path, answer, kind, expected):
    web.fail(200, answer, path=path)
    error = failure(slack(web), PAGE)
    assert type(error) is kind and expected in str(error)


def test_retry_after_is_honoured(web, pauses):
    web.fail(429, headers={"Retry-After": 7})
    web.fail(503, headers={"Retry-After": formatdate(time.time() - 5, usegmt=True)})
    web.fail(429)
    webhook(web).post(summary())
    assert pauses == [7, 0, 3]
    assert [request.json for request in web.requests] == [summary().data] * 4


@pytest.mark.parametrize(
    ("status", "seconds", "expected"), [(429, 1, [1, 1, 1]), (429, 60, [60]), (429, 3600, []), (500, 1, [])]
)
def test_waiting_is_bounded_and_what_may_have_arrived_is_not_repeated(web, pauses, status, seconds, expected):
    web.fail(status, headers={"Retry-After": seconds}, times=None)
    assert f"answered {status}. Try again later." in str(failure(webhook(web)))
    assert (pauses, len(web.requests)) == (expected, len(expected) + 1)


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_is_not_followed(web, status):
    web.fail(status, headers={"Location": f"{web.url}/elsewhere"})
    assert "redirect" in str(failure(slack(web)))
    assert len(web.requests) == 1


def test_an_answer_that_repeats_the_address_is_quoted_without_it(web):
    web.fail(404, f"No route {SECRET_PATH}\n\x1b for T0-very-secret, also/secret")
    error = str(failure(webhook(web)))
    assert "answered 404 (No route /*****" in error
    assert "secret" not in error and error.isprintable()


def test_a_login_in_the_address_becomes_a_header(web):
    configured(webhook_url=web.url.replace("//", "//ana:p%40ss@") + "/hook")[0].post(summary())
    assert web.to("/hook")[0].headers["Authorization"] == "Basic YW5hOnBAc3M="


def test_the_certificate_is_verified():
    with http_stand_in(tls=True) as web:
        error = str(failure(webhook(web)))
        assert web.requests == []
        webhook(web, ssl_ca_bundle=web.ca_file).post(summary())
    assert "is not trusted" in error and "secret" not in error
    assert len(web.requests) == 1


def test_plain_http_never_reaches_a_proxy(web, monkeypatch):
    with http_stand_in() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        webhook(web).post(summary())
    assert (len(web.requests), proxy.requests) == (1, [])


def test_given_recipients_replace_the_settings_own(web):
    settings = web.slack_settings | {"webhook_url": web.url}
    assert [each.name for each in configured(Recipients(slack_channel_name="crm"), **settings)] == ["Slack channel crm"]
    assert configured(Recipients(), **settings) == configured(**web.slack_settings) == []


def test_a_channel_needs_a_token_unless_it_is_a_webhooks(web):
    with pytest.raises(UsageError, match="needs a bot token"):
        configured(slack_channel_name="data")
    assert [each.name for each in configured(slack_channel_name="data", slack_webhook=web.url)] == ["the Slack webhook"]


@pytest.mark.parametrize("url", ["http://example.com/secret", "https://example.com:port/secret", "example.com/secret"])
def test_a_bad_address_is_refused_and_not_quoted(url):
    with pytest.raises(UsageError, match="teams_webhook") as raised:
        configured(teams_webhook=url)
    assert "/secret" not in str(raised.value)


def test_teams_asking_for_a_login_names_the_triggers_setting(web):
    web.fail(401)
    with pytest.raises(ReportError, match='"Who can trigger the flow" to Anyone'):
        configured(teams_webhook=web.url + SECRET_PATH)[0].post(summary())
