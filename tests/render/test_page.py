import gc
import json
import shutil

import pytest
from support.scenario import Scenario

from report import ReportError


def failing_for_three_nights(folder):
    scenario = Scenario(folder)
    scenario.nights(scenario.test("not_null", scenario.model("orders"), column="id"), "pass fail fail fail")
    return scenario


def test_the_same_data_and_options_give_the_same_bytes(tmp_path):
    scenario = failing_for_three_nights(tmp_path)
    assert scenario.html().read_bytes() == scenario.html().read_bytes()


def test_the_executions_limit_trims_what_is_drawn_and_no_number(tmp_path):
    scenario = failing_for_three_nights(tmp_path)
    last_two_statuses = "[4,4]"
    assert last_two_statuses not in scenario.text()
    assert last_two_statuses in scenario.text(executions_limit=2)
    trimmed = json.loads((tmp_path / "report.json").read_text())
    assert trimmed == scenario.json()
    assert trimmed["incidents"][0]["opened_at"].startswith("2027-01-29")


@pytest.mark.parametrize("state", ["kept", "damaged", "a file"])
def test_the_cache_changes_no_page(tmp_path, monkeypatch, state):
    scenario, folder = failing_for_three_nights(tmp_path), tmp_path / "cache" / "dqreport"
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder.parent))
    cold = scenario.html().read_bytes()
    templates = list(folder.glob("template-*"))
    assert templates
    if state == "damaged":
        for file in templates:
            file.write_bytes(file.read_bytes()[:-9])
    elif state == "a file":
        shutil.rmtree(folder)
        folder.touch()
    assert scenario.html().read_bytes() == cold


def test_a_python_function_leaves_the_cycle_collector_on_even_if_it_fails(tmp_path):
    with pytest.raises(ReportError):
        failing_for_three_nights(tmp_path).html(days_back=-1)
    assert gc.isenabled()
