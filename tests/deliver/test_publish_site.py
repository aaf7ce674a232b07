import json
import re
import subprocess
import sys
from itertools import count

import pytest
from support.publications import analysis, publication, publisher
from support.scenario import AS_OF

from report.deliver.publish.folder import Folder
from report.model.copying import replace
from report.model.errors import ReportError, UsageError
from report.model.wording import DAY
from report.render.archive import badge_path
from report.render.stripping import WITHOUT_VALUES

MANIFEST = "dqreport-site.json"
ORDERS = "badges/tables/model.shop.orders.svg"


@pytest.fixture(autouse=True)
def _clock(monkeypatch):
    monkeypatch.setattr("report.deliver.publish.site.time", AS_OF.timestamp)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def listed(folder):
    return re.findall(r'href="(\d[^"]*)\.html"', (folder / "archive/index.html").read_text("utf-8"))


def test_a_new_site_is_what_the_preview_shows(tmp_path):
    site = publisher(tmp_path / "site")
    preview = site.preview(publication())
    assert not contents(tmp_path)
    assert site.publish(publication()).location == str(tmp_path / "site/index.html")
    assert contents(tmp_path / "site") == preview
    assert preview.keys() == {
        *(MANIFEST, "index.html", "summary.json", "archive/index.html", "archive/2027-01-31.html"),
        *("badges/index.html", "badges/project.svg", ORDERS, "badges/tables/source.shop.raw.orders.svg"),
    }
    assert preview["index.html"] == analysis().page
    assert preview["archive/2027-01-31.html"] == analysis().for_outsiders().page + WITHOUT_VALUES
    assert json.loads(preview["summary.json"])["score"] == 50
    assert b"50% Poor" in preview["archive/index.html"]


def test_only_changed_missing_and_emptied_files_are_written_again(tmp_path):
    publisher(tmp_path).publish(publication())
    whole, inode = contents(tmp_path), (tmp_path / "badges/project.svg").stat().st_ino
    (tmp_path / ORDERS).write_bytes(b"")
    (tmp_path / "index.html").unlink()
    publisher(tmp_path).publish(publication())
    assert contents(tmp_path) == whole
    assert (tmp_path / "badges/project.svg").stat().st_ino == inode


@pytest.mark.parametrize(("days_ago", "page"), [(2, "2027-01-29"), (0.25, "2027-01-31-020000")])
def test_an_older_report_goes_to_the_archive_only(tmp_path, days_ago, page):
    publisher(tmp_path).publish(publication())
    before = contents(tmp_path)
    published = publisher(tmp_path).publish(publication(days_ago, tables={}))
    changed = {path for path, content in contents(tmp_path).items() if content != before.get(path)}
    assert changed == {MANIFEST, "archive/index.html", f"archive/{page}.html"}
    assert published.location.endswith(f"{page}.html")
    assert listed(tmp_path) == ["2027-01-31", page]


def test_a_later_report_of_the_same_day_takes_its_page(tmp_path):
    publisher(tmp_path).publish(publication(0.25))
    publisher(tmp_path).publish(publication())
    assert listed(tmp_path) == ["2027-01-31"]
    assert (tmp_path / "archive/2027-01-31.html").read_bytes().startswith(analysis().for_outsiders().page)


def test_a_date_in_the_future_neither_empties_nor_freezes_the_site(tmp_path):
    for days_ago in (1, -20, 0):
        publisher(tmp_path, keep_days=3).publish(publication(days_ago))
    assert listed(tmp_path) == ["2027-02-20", "2027-01-31", "2027-01-30"]
    assert (tmp_path / "index.html").read_bytes() == analysis().page


def test_keep_days_removes_only_our_old_pages(tmp_path):
    for days_ago in (400, 2, 1):
        publisher(tmp_path).publish(publication(days_ago))
    assert len(listed(tmp_path)) == 3
    (tmp_path / "archive/2020-01-01.html").write_text("theirs")
    publisher(tmp_path, keep_days=2).publish(publication())
    assert listed(tmp_path) == ["2027-01-31", "2027-01-30"]
    assert contents(tmp_path / "archive").keys() == {
        "index.html",
        "2020-01-01.html",
        "2027-01-30.html",
        "2027-01-31.html",
    }
    assert "2027-01-29" not in (tmp_path / MANIFEST).read_text("utf-8")


def test_a_page_deleted_by_hand_leaves_the_list(tmp_path):
    publisher(tmp_path).publish(publication(1))
    (tmp_path / "archive/2027-01-30.html").unlink()
    publisher(tmp_path).publish(publication())
    assert listed(tmp_path) == ["2027-01-31"]


@pytest.mark.parametrize("earlier", [(), (5, 1)])
def test_a_run_after_a_crash_at_any_file_completes_the_site(tmp_path, monkeypatch, earlier):
    def site_with_a_past(folder):
        for days_ago in earlier:
            publisher(folder).publish(publication(days_ago, tables={}))
        return publisher(folder, keep_days=3)

    def write_until_the_crash(folder, files, check):
        for path, content in files.items():
            if next(written) == crash_at:
                raise KeyboardInterrupt
            write(folder, {path: content}, check)

    site_with_a_past(tmp_path / "whole").publish(publication())
    write = Folder.write_checked
    for crash_at in count():
        site, written = site_with_a_past(tmp_path / str(crash_at)), count()
        with monkeypatch.context() as patch:
            patch.setattr(Folder, "write_checked", write_until_the_crash)
            try:
                site.publish(publication())
                break
            except KeyboardInterrupt:
                pass
        site.publish(publication())
        assert contents(tmp_path / str(crash_at)) == contents(tmp_path / "whole")
    assert crash_at >= 9


@pytest.mark.parametrize("path", ["index.html", "archive/2027-01-31.html", ORDERS])
def test_a_foreign_file_is_refused_before_anything_is_written(tmp_path, path):
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text("theirs")
    with pytest.raises(ReportError, match=f"holds {path}"):
        publisher(tmp_path).publish(publication())
    assert contents(tmp_path) == {path: b"theirs"}


@pytest.mark.parametrize("key", ["project", "selection"])
def test_another_reports_site_is_refused_until_its_manifest_is_edited(tmp_path, key):
    publisher(tmp_path).publish(publication(1))
    before = contents(tmp_path)
    with pytest.raises(ReportError, match=f"made for the {key}"):
        publisher(tmp_path).publish(publication(**{key: "other"}))
    assert contents(tmp_path) == before
    edited = json.dumps(json.loads(before[MANIFEST]) | {key: "other"}, indent=2)
    (tmp_path / MANIFEST).write_text(edited, "utf-8-sig", newline="\r\n")
    publisher(tmp_path).publish(publication(**{key: "other"}))
    assert len(listed(tmp_path)) == 2


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [('"format": 1', '"format": 2', "newer"), ("{", "", "damaged"), ("archive/2027", "../2027", "damaged")],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(tmp_path, old, new, complaint):
    publisher(tmp_path).publish(publication(1))
    (tmp_path / MANIFEST).write_text((tmp_path / MANIFEST).read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(ReportError, match=complaint):
        publisher(tmp_path).publish(publication())


def test_the_badge_of_a_removed_table_is_grey_until_it_returns(tmp_path):
    removed = {key: replace(state, removed_at=0.0) for key, state in analysis().findings.tables.items()}
    for report, colour, words in [
        (publication(3), "green", "100%"),
        (publication(2, tables=removed), "grey", "removed"),
        (publication(1, tables={}), "grey", "no longer reported"),
        (publication(), "green", "100%"),
    ]:
        publisher(tmp_path).publish(report)
        badge = (tmp_path / ORDERS).read_text("utf-8")
        assert f'class="{colour}"' in badge
        assert f"orders: {words}" in badge


def test_any_table_has_a_safe_file_name_of_its_own():
    names = ["orders", "Orders", "a b", "a-b", "a/b", "../x", "注文", "顧客", "x" * 300, "x" * 301, "a\n", "a"]
    paths = [badge_path(key) for key in [*(f"model.shop.{name}" for name in names), "model.crm.orders", "con", ""]]
    assert len(set(paths)) == len(paths)
    assert all(re.fullmatch(r"badges/tables/(?!con\.)[a-z][a-z0-9_.-]{1,120}\.svg", path) for path in paths)
    # READMEs link to these, so they may never change.
    assert paths[:2] == [ORDERS, "badges/tables/model-shop-orders-987c53237f59.svg"]


def test_names_stay_text_in_the_lists(tmp_path):
    files = publisher(tmp_path).preview(publication(project="<b>", selection="<b>", verdict="<b>"))
    for page in (files["archive/index.html"], files["badges/index.html"]):
        assert b"&lt;b&gt;" in page
        assert b"<b>" not in page


def test_a_folder_that_cannot_be_written_is_explained(tmp_path):
    (tmp_path / "badges").write_text("theirs")
    with pytest.raises(ReportError, match="Not a directory"):
        publisher(tmp_path).publish(publication())
    with pytest.raises(UsageError, match="Give a folder"):
        publisher(tmp_path / "badges")


def test_a_folder_needs_no_storage_library(tmp_path):
    script = (
        "import sys; from report.config.destinations import Publishing; from report.deliver.publish import publishers;"
        "publishers(Publishing(publish_to=('site',)), 'r.html');"
        "print({'obstore', 'boto3', 'azure', 'google.auth'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "set()"


def test_a_manifest_of_format_1_is_still_read(tmp_path):
    score = {"passed": 9, "total": 10, "tested_tables": 3, "tables": 4, "overdue_tests": 1, "unbuilt_tables": 2}
    page, as_of = "archive/2027-01-30.html", AS_OF.timestamp() - DAY
    manifest = {
        "format": 1,
        "project": "shop",
        "selection": "",
        "as_of": as_of,
        "nights": {page: {"as_of": as_of, "score": score, "verdict": "As it was."}},
        "tables": {"model.shop.gone": "gone"},
        "files": {page: ""},
    }
    Folder(tmp_path).write_checked({MANIFEST: json.dumps(manifest).encode(), page: b"old"}, lambda: None)
    publisher(tmp_path).publish(publication())
    archive = (tmp_path / "archive/index.html").read_text("utf-8")
    for words in ("90% Needs care", "3 of 4 tables", "1 test is overdue and 2 tables were not built", "As it was."):
        assert words in archive
    assert (tmp_path / "badges/tables/model.shop.gone.svg").exists()
    assert (tmp_path / page).read_bytes() == b"old"


def test_an_older_run_without_values_takes_them_off_the_newer_front_page(tmp_path):
    publisher(tmp_path).publish(publication())
    publisher(tmp_path).publish(publication(2, shows_values=False))
    assert (tmp_path / "index.html").read_bytes().startswith(analysis().for_outsiders().page)
    publisher(tmp_path).publish(publication())
    assert (tmp_path / "index.html").read_bytes() == analysis().page
    publisher(tmp_path).publish(publication(2, shows_values=False))
    assert not any(b"with samples" in content for content in contents(tmp_path).values())
