"""The settings that say where reports and alerts go: the sections `publish`, `mail`, `chat` and `alerts`.

Passwords and client secrets have no flag, because other users of a machine can read a command line.
"""

# ruff: noqa: RUF009 (`setting` returns a dataclass field)

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from report.model.declaration import (
    FILE,
    MAX_DAYS,
    MONITOR,
    SEND_REPORT,
    SENDING,
    SWITCH,
    URL,
    ValueType,
    any_of,
    count,
    one_of,
    setting,
    text,
)

if TYPE_CHECKING:
    from report.model.alerts import AlertRule, Filter

GROUPINGS = ("cause", "alert", "table", "all")
_NAME = text("NAME")
_SECRET = text("SECRET")
_SECRET_URL = ValueType("channels.secret_address", "URL")
_TOKEN = ValueType("channels.token", "TOKEN")
_KEY = ValueType("channels.token", "KEY")
_FILTERS = ValueType("alerts.read_filters", "KEY:A,B", repeatable=True)


@dataclass(frozen=True, kw_only=True)
class Publishing:
    VERBS = SEND_REPORT

    publish_to: tuple[str, ...] = setting(
        ValueType("publishing.locations", "PLACE", repeatable=True),
        "Keep a site with an archive and badges in this folder, or at s3://, az://, abfss:// or gs://.",
        default=(),
    )
    keep_days: int | None = setting(
        count(MAX_DAYS), "Keep only the last N days in the site's archive.", default_text="all"
    )
    s3_bucket_name: str | None = setting(
        _NAME, "Upload the page alone to this S3 bucket.", edr_keys=("aws.s3_bucket_name",)
    )
    gcs_bucket_name: str | None = setting(
        _NAME, "Upload the page alone to this Google bucket.", edr_keys=("google.gcs_bucket_name",)
    )
    azure_container_name: str | None = setting(
        _NAME, "Upload the page alone to this Azure container.", edr_keys=("azure.azure_container_name",)
    )
    bucket_file_path: str | None = setting(text("KEY"), "That page's path in the bucket.", default_text="its file name")
    update_bucket_website: bool = setting(
        SWITCH,
        "The bucket is a public website: link to it, and leave out sample rows.",
        default=False,
        edr_keys=("update_bucket_website",),
    )

    s3_endpoint_url: str | None = setting(
        URL, "The address of an S3 service other than Amazon's.", edr_keys=("aws.s3_endpoint_url",)
    )
    s3_acl: str | None = setting(
        ValueType("publishing.acl", "ACL"), "A canned ACL for each object, such as bucket-owner-full-control."
    )
    aws_profile_name: str | None = setting(
        _NAME, "The AWS profile.", default_text="AWS's usual credentials", edr_keys=("aws.profile_name",)
    )
    aws_region_name: str | None = setting(_NAME, "The bucket's region.", edr_keys=("aws.region_name",))
    aws_access_key_id: str | None = setting(text("ID"), "An AWS access key, instead of a profile.")
    aws_secret_access_key: str | None = setting(_SECRET, "That key's secret.")
    aws_session_token: str | None = setting(_SECRET, "That key's token, if it is temporary.")

    google_service_account_path: Path | None = setting(
        FILE, "A key file.", default_text="Google's usual login", edr_keys=("google.service_account_path",)
    )
    gcs_timeout_limit: int = setting(
        count(86_400, "SECONDS"),
        "The longest wait for one request.",
        default=60,
        edr_keys=("google.gcs_timeout_limit",),
    )
    google_project_name: str | None = setting(
        _NAME, "edr takes this, but writing to a bucket needs no project.", hidden=True
    )

    azure_connection_string: str | None = setting(
        _SECRET, "The storage account and its key or SAS.", edr_keys=("azure.azure_connection_string",)
    )
    azure_account_name: str | None = setting(_NAME, "The storage account, to use Azure's usual login.")


@dataclass(frozen=True, kw_only=True)
class Mail:
    VERBS = SENDING

    email_to: tuple[str, ...] = setting(
        ValueType("channels.mailboxes", "ADDRESS", repeatable=True), "Send mail to this address.", default=()
    )
    email_from: str | None = setting(ValueType("channels.mailbox", "ADDRESS"), "The sender of mail.")
    email_via: str = setting(one_of("smtp", "graph"), "SMTP, or Microsoft Graph.", default="smtp")
    smtp_host: str | None = setting(ValueType("channels.host_name", "HOST"), "The mail server.")
    smtp_port: int | None = setting(
        count(65_535), "The mail server's port.", default_text="587 for starttls, 465 for ssl, 25 for none"
    )
    smtp_security: str = setting(one_of("starttls", "ssl", "none"), "How mail is encrypted.", default="starttls")
    smtp_user: str | None = setting(_NAME, "Who logs in, with DQREPORT_SMTP_PASSWORD.", default_text="the sender")
    smtp_password: str | None = setting(_SECRET, "That user's password.", flag_verbs=())
    email_access_token: str | None = setting(_TOKEN, "An OAuth token that is ready for use.", flag_verbs=())
    email_tenant_id: str | None = setting(_TOKEN, "The tenant of the app that signs in.", flag_verbs=())
    email_client_id: str | None = setting(text(), "The app that signs in.", flag_verbs=())
    email_client_secret: str | None = setting(_SECRET, "That app's secret.", flag_verbs=())
    email_refresh_token: str | None = setting(_TOKEN, "Sign in as the user who granted this.", flag_verbs=())
    email_token_url: str | None = setting(_SECRET_URL, "Where tokens are fetched.", flag_verbs=())
    email_token_scope: str | None = setting(text(), "The scope to ask for.", flag_verbs=())
    graph_url: str = setting(
        _SECRET_URL, "The address of Microsoft Graph.", default="https://graph.microsoft.com", flag_verbs=()
    )
    email_max_mb: int = setting(count(150), "The size of the largest mail.", default=20, flag_verbs=())
    attach_report: bool | None = setting(
        SWITCH, "Send the report's file by mail and Slack.", SEND_REPORT, default_text="when there is no link"
    )


@dataclass(frozen=True, kw_only=True)
class Chat:
    VERBS = SENDING

    slack_token: str | None = setting(
        _TOKEN, "A Slack bot token, for --slack-channel-name.", short_flags=("-st",), edr_keys=("slack.token",)
    )
    slack_channel_name: str | None = setting(
        ValueType("channels.slack_channel", "NAME"),
        "Post in this Slack channel.",
        short_flags=("-ch",),
        edr_keys=("slack.channel_name",),
    )
    slack_webhook: str | None = setting(
        _SECRET_URL,
        "Post to this Slack incoming webhook.",
        short_flags=("-sw", "-s"),
        edr_name="deprecated_slack_webhook",
        edr_keys=("slack.notification_webhook",),
    )
    slack_file_name: str | None = setting(
        ValueType("channels.file_name", "NAME"), "The name of the report's file in Slack.", SEND_REPORT
    )
    slack_api_url: str = setting(
        _SECRET_URL, "The address of Slack's API.", default="https://slack.com/api", flag_verbs=()
    )
    teams_webhook: str | None = setting(
        _SECRET_URL,
        "Post a card to this Teams Workflows webhook.",
        short_flags=("-tw",),
        edr_keys=("teams.teams_webhook",),
    )
    webhook_url: str | None = setting(_SECRET_URL, "Post JSON to this address.")
    pagerduty_routing_key: str | None = setting(_KEY, "Page through this PagerDuty integration.", MONITOR)
    pagerduty_api_url: str = setting(
        _SECRET_URL,
        "The address of PagerDuty's Events API.",
        MONITOR,
        default="https://events.pagerduty.com",
        flag_verbs=(),
    )
    opsgenie_api_key: str | None = setting(
        _KEY, "Page through this integration of Opsgenie or Jira Service Management.", MONITOR
    )
    opsgenie_api_url: str = setting(
        _SECRET_URL, "The address of Opsgenie's API.", MONITOR, default="https://api.opsgenie.com", flag_verbs=()
    )
    # edr has these two settings for Slack alone. Here they apply to mail too.
    disable: tuple[str, ...] = setting(
        any_of("html_attachment"), "The same as --attach-report false.", SEND_REPORT, default=()
    )
    ssl_ca_bundle: str | None = setting(
        text("FILE"), "Whom mail and chat trust: system, certifi or a PEM file.", edr_keys=("ssl_ca_bundle",)
    )


@dataclass(frozen=True, kw_only=True)
class Alerts:
    VERBS = MONITOR

    rules: tuple[AlertRule, ...] = setting(
        ValueType("alerts.read_rules"), "Which alerts go to which recipients.", default=(), flag_verbs=()
    )
    filters: tuple[Filter, ...] = setting(
        _FILTERS, "Alert only on these, such as tags:finance.", default=(), short_flags=("-fl",)
    )
    excludes: tuple[Filter, ...] = setting(_FILTERS, "Do not alert on these.", default=(), short_flags=("-ex",))
    suppression_interval: float = setting(
        ValueType("alerts.hours", "HOURS"), "The least time between two alerts on a test.", default=0
    )
    # The help leaves out "alert", which is edr's word for "cause".
    group_by: str = setting(
        ValueType("values.one_of", "cause|table|all", GROUPINGS),
        "What one message holds.",
        default="cause",
        edr_keys=("slack.group_alerts_by",),
    )
    group_alerts_threshold: int = setting(
        count(10_000), "This many messages become one.", default=20, edr_keys=("slack.group_alerts_threshold",)
    )
    override_dbt_project_config: bool = setting(
        SWITCH, "Ignore the channel, interval and grouping in dbt's meta.", default=False, short_flags=("-oc", "-o")
    )
    notify_exposure_owners: bool = setting(
        SWITCH, "Mail a dashboard's owner in dbt when its verdict changes.", default=False
    )
    full_read_interval: int = setting(
        ValueType("values.count_up_to", "HOURS", (24, 0)),
        "Read everything this often, even if nothing seems to have changed.",
        default=3,
    )
    test: bool = setting(SWITCH, "Only send a test message to every destination.", default=False)
