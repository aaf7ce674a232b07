"""Runs `dqreport monitor` on a scenario, against a webhook."""

from unittest.mock import Mock

import pytest

from report.commands.analysis import analyse
from support.scenario import SCHEMA, at


@pytest.fixture
def monitor(run, scenario, web):
    """Runs it as of so many days ago, and gives the requests' alerts as "change title status"."""

    def monitor(*flags, days_ago=0, exit_code=0, to="/hook"):
        web.requests.clear()
        where = [f"--url=duckdb:///{scenario.write()}", f"--schema={SCHEMA}", f"--as-of={at(days=days_ago)}"]
        # The shortcut runs out before the next night, so only today's runs pay for trying it.
        where += ["--full-read-interval=0"] if days_ago >= 1 else []
        monitor.result = run("monitor", *where, *([f"--webhook-url={web.url}{to}"] if to else []), *flags)
        assert monitor.result.exit_code == exit_code, monitor.result.output
        return heard(web, to)

    return monitor


def heard(web, path):
    alerts = [alert for request in web.to(path) for alert in request.json["alerts"]]
    return [f"{alert['change']} {alert['title']} {alert['status']}" for alert in alerts]


@pytest.fixture
def shop(scenario):
    scenario.orders = scenario.model("orders", tags=["finance"], owner=["@ana"], meta={"subscribers": "@bo, @cy"})
    scenario.check = scenario.test("ids", scenario.orders, meta={"owner": "@di"})
    return scenario


@pytest.fixture
def reads(monkeypatch):
    """Is called for each full read."""
    monkeypatch.setattr("report.commands.alerting.analyse", spy := Mock(wraps=analyse))
    return spy
