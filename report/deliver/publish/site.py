"""Keeps a site up to date without touching a file that is not ours.

Publishers need no lock. Each claims the manifest, and writes only while the manifest is still its claim. One that is
overtaken starts again from what the other left, and so learns if its own report is no longer the newest.
"""

import hashlib
import os
import random
from collections.abc import Mapping
from dataclasses import dataclass
from time import sleep, time

from report.deliver.publish.bucket import Bucket
from report.deliver.publish.folder import Folder
from report.deliver.publish.layout import ARCHIVE_LIST, SUMMARY, Layout, lay_out, with_archive_link
from report.deliver.publish.manifest import INDEX, MANIFEST, UNCONFIRMED, Manifest, decode_manifest
from report.deliver.publish.publication import Publication, Published
from report.model import wording
from report.model.copying import replace
from report.model.errors import OvertakenError, ReportError

# Both kinds of storage take paths that are relative to the site and have forward slashes.
Storage = Folder | Bucket

# The longest pause before each attempt, in seconds. They grow until one is long enough for another publisher to finish.
_PAUSES = (0, 0.2, 0.5, 1, 2, 4, 8, 15, 30, *[60] * 12)


@dataclass(frozen=True)
class Site:
    storage: Storage
    keep_days: int | None

    @property
    def name(self) -> str:
        return self.storage.location("")

    def publish(self, publication: Publication) -> Published:
        touched: set[str] = set()
        for pause in _PAUSES:
            sleep(random.uniform(0, pause))
            try:
                page_path = self._attempt(publication, touched)
            except OvertakenError:
                continue
            return Published(self.storage.location(page_path), self.storage.url(page_path), page_path == INDEX)
        raise ReportError("Other runs kept changing the site for several minutes. Publish again when they are done.")

    def preview(self, publication: Publication) -> dict[str, bytes]:
        layout = lay_out(publication, _new_manifest(publication), (), self.keep_days, time())
        manifest = _finished(layout.manifest, layout, self._fingerprints(layout.files), publication)
        return layout.files | {MANIFEST: manifest.encode()}

    def _attempt(self, publication: Publication, touched: set[str]) -> str:
        """Returns the page that shows the report. `touched` gathers the paths that any attempt may have written."""
        storage, writer = self.storage, _GuardedWriter(self.storage)
        before = _manifest_for(publication, writer.manifest)
        layout = lay_out(publication, before, storage.sizes(before.nights), self.keep_days, time())
        sizes = storage.sizes(layout.files)
        if foreign := sorted(sizes.keys() - before.files.keys()):
            writer.check()
            raise ReportError(
                f"It holds {wording.series(foreign, 3)}, which {MANIFEST} does not list as written by dqreport. "
                "Nothing was changed. Move that away, or publish to a folder of its own."
            )
        fingerprints = self._fingerprints(layout.files)
        changed = {
            path: content
            for path, content in layout.files.items()
            if (fingerprints[path], len(content)) != (before.files.get(path), sizes.get(path))
        }
        touched.update(changed)

        # Paths are claimed before they are written, so that after a crash they are still known to be ours.
        claimed = replace(
            layout.manifest,
            files=before.files | dict.fromkeys(touched, UNCONFIRMED),
            without_values=before.without_values - {INDEX, SUMMARY}.intersection(changed),
        )
        writer.write_manifest(replace(claimed, claim=os.urandom(8).hex()))
        # Pages that link to other files come after them.
        index_pages = {path: changed.pop(path) for path in (ARCHIVE_LIST, INDEX) if path in changed}
        writer.write(changed)
        writer.write(index_pages)
        if not publication.shows_values:
            fingerprints |= self._strip_values(publication, claimed, layout, writer)
        writer.check()
        storage.remove(layout.expired)
        writer.write_manifest(_finished(claimed, layout, fingerprints, publication))
        return layout.page_path

    def _strip_values(
        self, publication: Publication, manifest: Manifest, layout: Layout, writer: "_GuardedWriter"
    ) -> dict[str, str]:
        """Rewrites the files of earlier runs that may hold cell values, and returns their new fingerprints."""
        ours = (path for path in (*manifest.nights, INDEX, SUMMARY) if path in manifest.files)
        done = {*manifest.without_values, *layout.files, *layout.expired}
        # If the front page shows a newer report, that report's copy in the archive replaces it.
        as_of = {path: night.as_of for path, night in manifest.nights.items() if night.as_of <= manifest.as_of}
        front = max(as_of, key=as_of.__getitem__)
        fingerprints: dict[str, str] = {}
        for path in (path for path in ours if path not in done):
            if (content := self.storage.read(front if path == INDEX else path)) is not None:
                strip = publication.strip_summary if path == SUMMARY else publication.strip_page
                stripped = {path: with_archive_link(strip(content), path)}
                writer.write(stripped)
                fingerprints |= self._fingerprints(stripped)
        return fingerprints

    def _fingerprints(self, files: dict[str, bytes]) -> dict[str, str]:
        """A fingerprint covers the ACL, so that a new ACL reaches unchanged badges too."""
        acl = self.storage.acl.encode()
        return {path: hashlib.sha256(acl + content).hexdigest()[:16] for path, content in files.items()}


class _GuardedWriter:
    """Writes files only while no other publisher has changed the manifest."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self.manifest = storage.read(MANIFEST)

    def check(self) -> None:
        if self._storage.read(MANIFEST) != self.manifest:
            raise OvertakenError

    def write(self, files: Mapping[str, bytes]) -> None:
        """Each file appears whole or not at all, and never replaces one that was written after the check."""
        if files:
            self._storage.write_checked(files, self.check)

    def write_manifest(self, manifest: Manifest) -> None:
        content = manifest.encode()
        self.write({MANIFEST: content})
        self.manifest = content


def _finished(claimed: Manifest, layout: Layout, written: dict[str, str], publication: Publication) -> Manifest:
    nights = {path: night for path, night in claimed.nights.items() if path not in layout.expired}
    # A page that is unconfirmed may still be on its way from another publisher, so it stays ours.
    gone = {*layout.expired, *(path for path in layout.missing if claimed.files.get(path) != UNCONFIRMED)}
    files = {path: fingerprint for path, fingerprint in claimed.files.items() if path not in gone} | written
    pages = nights.keys() | (() if publication.shows_values else {INDEX, SUMMARY})
    without_values = (claimed.without_values | (pages & written.keys())).intersection(files)
    return replace(claimed, nights=nights, files=files, without_values=without_values, claim="")


def _manifest_for(publication: Publication, content: bytes | None) -> Manifest:
    manifest = _new_manifest(publication) if content is None else decode_manifest(content)
    for key, theirs, ours in (
        ("project", manifest.project, publication.project),
        ("selection", manifest.selection, publication.selection),
    ):
        if theirs != ours:
            raise ReportError(
                f'This site was made for the {key} "{theirs}", and this report has "{ours}". Publish to another '
                f'folder or, to carry the site on, change "{key}" in its {MANIFEST}.'
            )
    return manifest


def _new_manifest(publication: Publication) -> Manifest:
    return Manifest(
        project=publication.project, selection=publication.selection, as_of=0.0, nights={}, tables={}, files={}
    )
