"""Opens and resolves pages in PagerDuty, and in Opsgenie or Jira Service Management."""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from time import monotonic, sleep
from typing import Any
from urllib.parse import quote

import msgspec

from report.deliver.channels.base import Attachment, Channel
from report.deliver.channels.web import WebClient
from report.deliver.channels.webhooks import indented_json
from report.model.alerts import destination_key
from report.model.copying import replace
from report.model.errors import ReportError
from report.model.message import Message, PagerEvent

# PagerDuty takes about 120 events a minute for one key, and asks for 30 seconds between tries after a 429.
REQUESTS_A_MINUTE = 100
_THROTTLED_SECONDS = 30
_MOST_POLLS = 10


class Pager(Channel):
    is_pager = True

    def __init__(self, secret: str, api_url: str, render: Callable[[PagerEvent], dict[str, Any]], web: WebClient):
        self.key = destination_key(self.name.lower(), secret)
        self._secret, self._render = secret, render
        # The services' own pages give the address with the endpoint's path.
        self._url = api_url.rstrip("/").removesuffix("/enqueue").removesuffix("/alerts").removesuffix("/v2") + "/v2"
        self._web = replace(web, throttled_seconds=_THROTTLED_SECONDS)
        self._sent_at: deque[float] = deque(maxlen=REQUESTS_A_MINUTE)

    def post(self, message: Message, attachment: Attachment | None = None) -> None:
        for number, event in enumerate(message.pager_events, start=1):
            self._send(event, is_followed=any(later.key == event.key for later in message.pager_events[number:]))

    def preview(self, message: Message, attachment: Attachment | None = None) -> dict[str, bytes]:
        return {
            f"{number}-{event.action}.json": indented_json(self._render(event))
            for number, event in enumerate(message.pager_events, start=1)
        }

    @abstractmethod
    def _send(self, event: PagerEvent, *, is_followed: bool) -> None:
        """`is_followed` says that another event on the same page comes straight after this one."""

    def _request(self, path: str, document: dict[str, Any] | None, **options: Any) -> dict[str, Any]:
        if len(self._sent_at) == REQUESTS_A_MINUTE:
            sleep(max(0, self._sent_at[0] + 60 - monotonic()))
        self._sent_at.append(monotonic())
        body = None if document is None else msgspec.json.encode(document)
        return self._web.post(self._url + path, body, secrets=[self._secret], **options)


class PagerDuty(Pager):
    name = "PagerDuty"

    def _send(self, event: PagerEvent, *, is_followed: bool) -> None:
        remedy = "Give the 32-character key of an Events API v2 integration. An EU account needs pagerduty_api_url."
        body = {"routing_key": self._secret, **self._render(event)}
        self._request("/enqueue", body, advice=dict.fromkeys((400, 401, 403, 404), remedy))


class Opsgenie(Pager):
    name = "Opsgenie"

    def _send(self, event: PagerEvent, *, is_followed: bool) -> None:
        body = self._render(event)
        if event.action == "resolve":
            answer = self._call(f"/{event.key}/close?identifierType=alias", body)
        else:
            answer = self._call("", body)
        if event.action == "update":
            # Creating an alert that is still open only raises its count.
            self._call(f"/{event.key}/notes?identifierType=alias", {"note": body["description"]})
            # Jira Service Management's API for integrations has no call that changes a priority.
            if "/jsm/" not in self._url:
                self._call(f"/{event.key}/priority?identifierType=alias", {"priority": body["priority"]}, "PUT")
        if is_followed:
            self._await_processing(str(answer.get("requestId", "")))

    def _await_processing(self, request_id: str) -> None:
        """Requests are queued, so a close could overtake its create. A request's status is a 404 until it is done."""
        for _ in range(_MOST_POLLS):
            with suppress(ReportError):
                self._call(f"/requests/{quote(request_id, safe='')}", None, "GET")
                return
            sleep(1)

    def _call(self, path: str, document: dict[str, Any] | None, method: str = "POST") -> dict[str, Any]:
        remedy = (
            "Give the key of an API integration that is turned on and may create and update alerts. "
            "An EU account or Jira Service Management needs opsgenie_api_url."
        )
        advice = dict.fromkeys((401, 403, 404, 422), remedy)
        return self._request(
            f"/alerts{path}", document, method=method, token=self._secret, scheme="GenieKey", advice=advice
        )
