"""Which files a site gets from one report, given what it holds already."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from report.deliver.publish.manifest import INDEX, Manifest
from report.deliver.publish.publication import Publication
from report.model.copying import replace
from report.model.site import ArchivedReport
from report.model.wording import HOUR

ARCHIVE_LIST = "archive/index.html"
SUMMARY = "summary.json"
# A report from a machine whose clock is this far ahead is newer, not dated in the future.
_CLOCK_DIFFERENCE_SECONDS = 300
_ARCHIVE_LINK = re.compile(rb'<a id="archive"[^>]*>')


@dataclass(frozen=True)
class Layout:
    files: dict[str, bytes]
    # The manifest's `files` are still those of the last run.
    manifest: Manifest
    # The page that shows this report.
    page_path: str
    expired: list[str]
    # Archive pages that the manifest listed, and that are not there.
    missing: set[str]


def lay_out(
    publication: Publication, before: Manifest, present: Collection[str], keep_days: int | None, now: float
) -> Layout:
    """`present` holds the archive pages that are still there."""
    as_of, zone = publication.report.as_of, publication.zone
    missing = before.nights.keys() - present
    nights = {path: night for path, night in before.nights.items() if path in present}
    expired = []
    if keep_days:
        # An --as-of in the future must not empty the archive.
        today = datetime.fromtimestamp(min(as_of, now), zone).date()
        expired = [path for path, night in nights.items() if night.day(zone) <= today - timedelta(keep_days)]
    page_path = _archive_path(as_of, zone, nights)
    expired = [path for path in expired if path != page_path]
    nights[page_path] = publication.report
    listed = {path.removeprefix("archive/"): night for path, night in nights.items() if path not in expired}
    # Archived pages hold no cell values, since a table may later be marked as personal or the site made public.
    files = {
        page_path: with_archive_link(publication.render_archive_page(), page_path),
        ARCHIVE_LIST: publication.render_archive_list(listed),
    }
    manifest = replace(before, nights=nights)

    # A report of this hour also replaces one that was dated in the future.
    replaces_future = now - HOUR < as_of <= now < before.as_of - _CLOCK_DIFFERENCE_SECONDS
    if as_of < before.as_of and not replaces_future:
        return Layout(files, manifest, page_path, expired, missing)
    tables = before.tables | publication.tables
    files |= publication.render_badges(tables, before.files)
    files |= {SUMMARY: publication.render_summary(), INDEX: with_archive_link(publication.page, INDEX)}
    return Layout(files, replace(manifest, as_of=as_of, tables=tables), INDEX, expired, missing)


def with_archive_link(page: bytes, path: str) -> bytes:
    """Point the page's link at the archive, as seen from this path of the site."""
    address = posixpath.relpath(f"/{ARCHIVE_LIST}", posixpath.dirname(f"/{path}"))
    return _ARCHIVE_LINK.sub(f'<a id="archive" href="{address}">'.encode(), page, count=1)


def _archive_path(as_of: float, zone: ZoneInfo, nights: dict[str, ArchivedReport]) -> str:
    """A day's page is its latest report. An earlier one that comes afterwards goes beside it."""
    local = datetime.fromtimestamp(as_of, zone)
    path = f"archive/{local:%Y-%m-%d}.html"
    return f"archive/{local:%Y-%m-%d-%H%M%S}.html" if path in nights and nights[path].as_of > as_of else path
