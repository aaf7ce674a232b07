"""Fixtures for running the command as a user would."""

import os

import pytest
from click.testing import CliRunner

from report.cli import dqreport
from report.store.database import _CI_VARIABLES
from support.servers import http_stand_in


@pytest.fixture(autouse=True)
def blank_machine(tmp_path, monkeypatch):
    """An empty working folder and home, and none of the developer's own variables or certificates."""
    for variable in [name for name in os.environ if name.startswith(("DQREPORT_", "EDR_", "DBT_", *_CI_VARIABLES))]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run():
    return lambda *arguments: CliRunner().invoke(dqreport, arguments, catch_exceptions=False)


@pytest.fixture
def web():
    with http_stand_in() as server:
        yield server
