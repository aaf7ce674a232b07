import base64
import socket

import pytest
from support.messages import filled_with, summary
from support.servers import http_stand_in, smtp_server
from support.servers.smtp import SENDER, Received
from support.servers.web import ACCESS_TOKEN, CLIENT_SECRET

from report.commands.channels import Channels
from report.config import given_settings
from report.deliver.channels.base import Attachment
from report.model.alerts import Recipients
from report.model.errors import PartlyDelivered, ReportError, UsageError

PASSWORD = "pässword with spaces"
PAGE = Attachment("report.html", "<p>Café\n.\n</p>".encode())
# For tests that send nothing.
RELAY = {"smtp_host": "127.0.0.1", "email_from": SENDER}


def mail_channel(settings, recipients=None, **more):
    given = given_settings({"email_to": "ana@example.com"} | settings | more, str)
    channels = Channels(given.mail, given.chat)
    (channel,) = channels.to(recipients or channels.default)
    return channel


def graph_settings(web):
    return {"email_via": "graph", "email_from": SENDER, "graph_url": web.url, **web.oauth_settings}


def failure(channel, *attachment):
    with pytest.raises(ReportError) as raised:
        channel.post(summary(), *attachment)
    return raised.value


@pytest.mark.parametrize("security", ["starttls", "ssl"])
def test_a_mail_arrives_over_tls_after_a_login(security):
    with smtp_server(security, password=PASSWORD) as server:
        to = '"Müller, Zoë" <zoe@example.com>; ana@example.com'
        mail_channel(server.settings, smtp_password=PASSWORD, email_to=to).post(summary(), PAGE)
    (mail,) = server.mails
    assert server.logins == [("PLAIN", SENDER, PASSWORD)]
    assert (mail.sender, mail.recipients) == (SENDER, ["zoe@example.com", "ana@example.com"])
    assert mail.message["To"].addresses[0].display_name == "Müller, Zoë"
    assert mail.subject == "shop: 74%. 35 of 47 tests pass."
    assert mail.attachments == {"report.html": PAGE.content}
    assert all("is attached" in body for body in (mail.html, mail.text))
    assert mail.content.isascii()


def test_a_server_that_offers_only_login_as_exchange_does():
    with smtp_server(password=PASSWORD, without=["PLAIN", "XOAUTH2"]) as server:
        mail_channel(server.settings, smtp_user="robot", smtp_password=PASSWORD).post(summary())
        assert "offers no login by XOAUTH2" in str(failure(mail_channel(server.settings, email_access_token="t")))
    assert server.logins == [("LOGIN", "robot", PASSWORD)]


def test_a_relay_needs_no_login():
    with smtp_server("none") as server:
        mail_channel(server.settings).post(summary())
    assert (len(server.mails), server.logins) == (1, [])


@pytest.mark.parametrize(
    ("serving", "changes", "expected"),
    [
        ({}, {"ssl_ca_bundle": "system"}, "is not trusted"),
        ({"security": "ssl"}, {"ssl_ca_bundle": "system"}, "is not trusted"),
        ({"certified_host": "other.example.com"}, {}, "is not trusted"),
        ({"security": "none"}, {"smtp_security": "starttls"}, "offers no STARTTLS"),
        ({}, {"smtp_security": "ssl"}, "--smtp-security suits its port"),
    ],
)
def test_nothing_is_sent_without_verified_encryption(serving, changes, expected):
    with smtp_server(password=PASSWORD, **serving) as server:
        assert expected in str(failure(mail_channel(server.settings, smtp_password=PASSWORD, **changes)))
    assert server.logins == server.mails == []


@pytest.mark.parametrize("secret", ["smtp_password", "email_access_token"])
def test_a_wrong_secret_is_tried_once_and_explained(secret):
    with smtp_server(password=PASSWORD, token=ACCESS_TOKEN) as server:
        error = str(failure(mail_channel(server.settings | {secret: "mistyped"})))
    assert "answered 535" in error and "Check smtp_user" in error
    assert len(server.logins) == 1


def test_a_refusal_is_quoted_without_the_password():
    with smtp_server(password="open-sesame") as server:
        server.failure = "451 Busy, open-sesame"
        error = failure(mail_channel(server.settings, smtp_password="open-sesame"))
    assert str(error) == f"127.0.0.1:{server.port} answered 451 Busy, *****."


def test_a_server_that_is_down_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        assert f"127.0.0.1:{port} failed (Connection refused)" in str(failure(mail_channel(RELAY, smtp_port=port)))


def test_refused_recipients_are_named_and_the_others_served():
    with smtp_server() as server:
        server.refused.add("gone@example.com")
        some = failure(mail_channel(server.settings, email_to="gone@example.com, ana@example.com"))
        everyone = failure(mail_channel(server.settings, email_to="gone@example.com"))
    assert [mail.recipients for mail in server.mails] == [["ana@example.com"]]
    assert (type(some), type(everyone)) == (PartlyDelivered, ReportError)
    assert all("refused gone@example.com: 550 5.1.1 No such mailbox" in str(each) for each in (some, everyone))


@pytest.mark.parametrize(
    ("given", "grant"),
    [
        ({}, {"grant_type": "client_credentials", "scope": "https://outlook.office365.com/.default"}),
        ({"email_refresh_token": "lasting"}, {"grant_type": "refresh_token", "refresh_token": "lasting"}),
    ],
)
def test_xoauth2_signs_in_first(given, grant):
    with http_stand_in(tls=True) as web, smtp_server(token=ACCESS_TOKEN) as server:
        mail_channel(server.settings | web.oauth_settings | given).post(summary())
    assert web.requests[0].form == {"client_id": "app", "client_secret": CLIENT_SECRET, **grant}
    assert (server.logins, len(server.mails)) == ([("XOAUTH2", SENDER, ACCESS_TOKEN)], 1)


def test_graph_gets_the_same_mail_and_no_more_than_it_takes():
    with http_stand_in() as web:
        channel = mail_channel(graph_settings(web))
        for size in (2_100_000, 3_000_000, 2_850_000):
            channel.post(summary(), Attachment("report.html", bytes(size)))
    assert web.requests[0].form["scope"] == f"{web.url}/.default"
    requests = web.to(f"/v1.0/users/{SENDER}/sendMail")
    fitting, too_large = (Received(base64.b64decode(request.body)) for request in requests[:2])
    assert requests[0].headers["Content-Type"] == "text/plain"
    assert (fitting.message["To"], list(fitting.attachments)) == ("ana@example.com", ["report.html"])
    assert too_large.attachments == {}
    assert "too large to attach: it would make this mail 4.1 MB, and the limit is 4 MB." in too_large.text
    as_json = requests[2].json["message"]
    assert len(requests[2].body) < 4_000_000
    assert (as_json["subject"], as_json["body"]["content"]) == (fitting.subject, fitting.html)
    assert as_json["toRecipients"] == [{"emailAddress": {"address": "ana@example.com"}}]
    assert [base64.b64decode(each["contentBytes"]) for each in as_json["attachments"]] == [bytes(2_850_000)]


def sent_by_draft(web, content):
    """Gives each request to Graph as its method and the last part of its path."""
    web.allows_drafts = True
    mail_channel(graph_settings(web)).post(summary(), Attachment("report.html", content))
    return [f"{each.method} {each.path.rpartition('/')[2]}" for each in web.requests if each.path != "/token"]


def test_graph_uploads_a_large_report_in_pieces_where_the_app_may():
    content = bytes(range(250)) * 16_000
    with http_stand_in() as web:
        steps = sent_by_draft(web, content)
    assert steps == ["POST messages", "POST createUploadSession", *["PUT pieces?authtoken=upload"] * 2, "POST send"]
    pieces = web.to("/pieces?authtoken=upload")
    assert b"".join(each.body for each in pieces) == content
    ranges = ["bytes 0-3145727/4000000", "bytes 3145728-3999999/4000000"]
    assert [(each.headers["Content-Range"], each.headers["Authorization"]) for each in pieces] == [
        (each, None) for each in ranges
    ]


def test_graph_adds_a_file_that_is_too_small_for_an_upload_session_at_once():
    with http_stand_in() as web:
        assert sent_by_draft(web, bytes(3_000_000)) == ["POST messages", "POST attachments", "POST send"]


def test_a_failed_upload_leaves_no_draft_and_the_mail_goes_without_the_file():
    with http_stand_in() as web:
        web.fail(500, path="/pieces")
        assert sent_by_draft(web, bytes(4_000_000))[-2:] == ["DELETE draft%3D", "POST sendMail"]
    assert "too large to attach" in Received(base64.b64decode(web.requests[-1].body)).text


@pytest.mark.parametrize(
    ("path", "status", "body", "expected"),
    [
        ("/token", 401, {"error_description": f"{CLIENT_SECRET} is wrong."}, "signing in failed"),
        ("/token", 200, "<html>A proxy</html>", "gave no access token"),
        ("/v1.0", 403, {"error": {"message": f"Denied to {ACCESS_TOKEN}"}}, "(Denied to *****). The app needs"),
    ],
)
def test_graphs_failures_say_what_to_do_and_hold_no_secret(path, status, body, expected):
    with http_stand_in() as web:
        web.fail(status, body, path=path)
        error = str(failure(mail_channel(graph_settings(web))))
    assert expected in error
    assert CLIENT_SECRET not in error and ACCESS_TOKEN not in error


@pytest.mark.parametrize(("size_limit", "given"), [(1_000_000, {}), (None, {"email_max_mb": 1})])
def test_an_attachment_over_the_servers_limit_or_ours_is_left_off(size_limit, given):
    with smtp_server(size_limit=size_limit) as server:
        mail_channel(server.settings | given).post(summary(), Attachment("report.html", bytes(900_000)))
    (mail,) = server.mails
    assert mail.attachments == {}
    assert all("too large to attach" in body and "is attached" not in body for body in (mail.html, mail.text))


@pytest.mark.parametrize(
    ("url", "given", "attached"),
    [
        ("", {}, True),
        ("https://example.com/", {}, False),
        ("https://example.com/", {"attach_report": True}, True),
        ("", {"attach_report": False}, False),
        ("", {"disable": "html_attachment"}, False),
    ],
)
def test_the_report_goes_along_without_a_link_or_on_request(url, given, attached):
    name = mail_channel(RELAY | given).attachment_name(summary(url=url))
    assert name == ("data-quality-of-shop.html" if attached else None)


@pytest.mark.parametrize(
    "text", ["x\r\nBcc: eve@example.com\r\n\r\n\u2028y", "=?utf-8?q?x=0D=0ABcc:_eve@example.com?="]
)
def test_text_adds_no_header(text):
    with smtp_server() as server:
        mail_channel(server.settings).post(filled_with(text))
    (mail,) = server.mails
    assert (mail.recipients, mail.message["Bcc"]) == (["ana@example.com"], None)
    assert mail.subject.replace("\u200b", "") == " ".join(text.split())


@pytest.mark.parametrize(
    "text", ["a", "word " * 2000, "🔥" * 2000, '"' * 2000], ids=["short", "long", "emoji", "escaped"]
)
def test_any_mail_is_under_80_kb(text):
    message = filled_with(text, entries=3000, url="https://example.com/?" + "a=&" * 600)
    files = mail_channel(RELAY).preview(message)
    assert len(files["mail.eml"]) < 80_000
    assert b"* Fail: " in files["mail.txt"]


def test_a_preview_makes_no_request_and_holds_no_secret():
    with http_stand_in() as web:
        files = mail_channel(graph_settings(web)).preview(summary(), PAGE)
    assert web.requests == []
    assert set(files) == {"mail.eml", "mail.html", "mail.txt", "report.html"}
    assert Received(files["mail.eml"]).attachments == {"report.html": PAGE.content}
    assert CLIENT_SECRET.encode() not in b"".join(files.values())


def test_the_key_follows_the_addresses_alone():
    key = mail_channel(RELAY, email_to="a@example.com, b@example.com").key
    assert key == mail_channel(RELAY, Recipients(email_to=("Bo <B@example.com>", "a@example.com")), smtp_port=2525).key
    assert key != mail_channel(RELAY, email_to="a@example.com").key


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"smtp_host": None}, "Give --smtp-host"),
        ({"email_from": None}, "Give --email-from"),
        ({"smtp_security": "none", "smtp_password": PASSWORD}, "would travel unencrypted"),
        ({"smtp_security": "none", "email_access_token": "t"}, "would travel unencrypted"),
        ({"smtp_user": "robot"}, "has no password"),
        ({"smtp_port": 465}, "Port 465 goes with"),
        ({"email_via": "graph"}, "Graph needs email_tenant_id"),
        ({"email_client_id": "app", "email_tenant_id": "t"}, "also needs email_client_secret"),
        ({"email_token_url": "http://example.com/token"}, "must start with https://"),
        ({"email_to": "ana@example.com\r\nBcc: eve@example.com"}, "must hold mail addresses"),
        ({"email_from": "a@example.com, b@example.com"}, "must be one mail address"),
        ({"smtp_host": "smtp.example.com:587"}, "must be a host name alone"),
        ({"ssl_ca_bundle": "missing.pem"}, "cannot be read"),
        ({"ssl_ca_bundle": __file__}, "holds no PEM certificate"),
    ],
)
def test_a_mistake_in_the_settings_is_found_before_sending(changes, expected):
    with pytest.raises(UsageError, match=expected):
        mail_channel(RELAY | changes)
