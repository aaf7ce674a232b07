"""An installed copy works with only its declared dependencies, away from the checkout."""

import json
import os
import subprocess
import sys
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from fixtures import SCHEMA

CHECKOUT = Path(__file__).parents[1]
PACKED_FOLDERS = ("report", "templates", "static", "fixtures")


def test_a_wheel_built_from_the_sdist_holds_every_file(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, CHECKOUT], check=True)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        assert [name for name in sdist.getnames() if "fixtures/captures" in name] == []
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *PACKED_FOLDERS, ":!fixtures/captures"]
    names = subprocess.check_output(listing, cwd=CHECKOUT, text=True).splitlines()
    assert packed == {f"report/{name.removeprefix('report/')}" for name in names if (CHECKOUT / name).exists()}


@pytest.mark.slow
def test_the_last_commit_once_installed_runs_demo_and_report(tmp_path):
    venv.create(environment := tmp_path / "environment", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python", "--disable-pip-version-check"]
    source = f"git+{CHECKOUT.as_uri()}"
    subprocess.run([*pip, "install", "--no-compile", "-c", CHECKOUT / "constraints.txt", source], check=True)
    assert not list(environment.glob("lib/*/site-packages/fixtures"))
    package = next(environment.glob("lib/*/site-packages/report"))
    assert (package / "py.typed").is_file()
    assert not (package / "fixtures" / "captures").exists()

    def dqreport(*arguments):
        variables = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        subprocess.run([environment / "bin" / "dqreport", *arguments], cwd=tmp_path, env=variables, check=True)

    dqreport("demo")
    dqreport("report", "--url=duckdb:///edr_target/demo.duckdb", f"--schema={SCHEMA}", "--json-path=findings.json")

    assert json.loads((tmp_path / "findings.json").read_bytes())["totals"]["pass"] > 0
    for page in ("demo_report.html", "elementary_report.html"):
        assert (tmp_path / "edr_target" / page).read_text(encoding="utf-8").rstrip().endswith("</html>")
