"""Makes the mail, chat and pager channels that the settings name."""

import re
from functools import cache, cached_property, partial
from operator import attrgetter

from report.config.destinations import Chat, Mail
from report.deliver.channels.base import Channel
from report.deliver.channels.common import tls_context
from report.deliver.channels.mail import MailChannel
from report.deliver.channels.pagers import Opsgenie, PagerDuty
from report.deliver.channels.slack import SlackChannel
from report.deliver.channels.web import WebClient
from report.deliver.channels.webhooks import Webhook
from report.model.alerts import RECIPIENT_KEYS, Destination, Recipients
from report.model.errors import UsageError
from report.model.message import Message
from report.render.chat import slack_message, teams_message
from report.render.mail import render_mail
from report.render.paging import opsgenie_alert, pagerduty_event


class Channels:
    """Making a channel checks its settings, and makes no request."""

    def __init__(self, mail: Mail, chat: Chat) -> None:
        self._mail, self._chat = mail, chat
        self.default = Recipients(**{key: getattr(mail if key == "email_to" else chat, key) for key in RECIPIENT_KEYS})
        # The channels of the destinations that have been asked for.
        self.by_key: dict[str, Channel] = {}
        self.destinations = cache(self._destinations)

    def to(self, recipients: Recipients) -> list[Channel]:
        if not recipients:
            return []
        mail, chat, web = self._mail, self._chat, self._web
        file_name = partial(_file_name, mail, chat, None)
        slack_file_name = partial(_file_name, mail, chat, chat.slack_file_name)
        found: list[Channel] = []
        if recipients.email_to:
            found.append(MailChannel(mail, recipients.email_to, file_name, render_mail, web))
        if name := recipients.slack_channel_name:
            if chat.slack_token:
                found.append(
                    SlackChannel(name, chat.slack_token, chat.slack_api_url, slack_file_name, slack_message, web)
                )
            # edr allows a name beside a webhook, which has its own channel.
            elif not recipients.slack_webhook:
                raise UsageError(f"Posting in the Slack channel {name} needs a bot token. Set DQREPORT_SLACK_TOKEN.")
        if url := recipients.slack_webhook:
            found.append(Webhook("the Slack webhook", "slack", url, slack_message, web))
        if url := recipients.teams_webhook:
            found.append(Webhook("the Teams webhook", "teams", url, teams_message, web))
        if url := recipients.webhook_url:
            found.append(Webhook("the webhook", "webhook", url, attrgetter("data"), web))
        if key := recipients.pagerduty_routing_key:
            found.append(PagerDuty(key, chat.pagerduty_api_url, pagerduty_event, web))
        if key := recipients.opsgenie_api_key:
            found.append(Opsgenie(key, chat.opsgenie_api_url, opsgenie_alert, web))
        return found

    def mail_to(self, address: str) -> Channel:
        return self.to(Recipients(email_to=(address,)))[0]

    def _destinations(self, recipients: Recipients) -> list[Destination]:
        made = self.to(recipients)
        self.by_key |= {channel.key: channel for channel in made}
        return [destination for channel in made for destination in channel.destinations()]

    @cached_property
    def _web(self) -> WebClient:
        """All share it, as loading the system's certificates takes 20 ms."""
        return WebClient(tls_context(self._chat.ssl_ca_bundle))


def _file_name(mail: Mail, chat: Chat, chosen: str | None, message: Message) -> str | None:
    """Returns the name of the report's file, or None if it is not to go with this message."""
    wanted = not message.url if mail.attach_report is None else mail.attach_report
    if not wanted or "html_attachment" in chat.disable:
        return None
    return chosen or f"{'-'.join(re.findall('[a-z0-9]+', message.heading.lower()))[:60] or 'report'}.html"
