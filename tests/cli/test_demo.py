import json
import shutil
from pathlib import Path


def test_the_demo_ignores_settings_has_a_suite_and_is_always_the_same(run, monkeypatch):
    def demo(folder):
        assert run("demo", "--as-of=2027-01-01", f"--target-path={folder}", "--json-path=demo.json").exit_code == 0
        names = {file.name for file in Path(folder).iterdir()}
        assert names == {"demo.duckdb", "demo_report.html", "demo_checks", "demo_store.db"}
        return Path(folder, "demo_report.html").read_bytes()

    Path("dqreport.yml").write_text("not: [valid")
    monkeypatch.setenv("DQREPORT_FILE_PATH", "real.html")
    page = demo("why?")
    # The second run finds the files of the first, but for the page that it must write.
    shutil.copytree("why?", "odd #1%20", ignore=shutil.ignore_patterns("*.html"))
    assert demo("odd #1%20") == page
    assert not Path("real.html").exists()
    tests = json.loads(Path("demo.json").read_text())["tests"]
    assert sorted(test["status"] for test in tests if test["suite"] == "finance") == ["pass"] * 5 + ["warn"]
