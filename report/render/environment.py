"""The Jinja environment that every template is rendered in."""

from collections.abc import Iterable
from functools import partial
from hashlib import sha256
from pathlib import Path

from jinja2 import BytecodeCache, Environment, FileSystemLoader, StrictUndefined, compiler
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from report.model import cache, wording
from report.model.assets import asset_folder
from report.model.findings import Findings
from report.model.message import Section, Text
from report.render import entries, exposures, links, signals, stories
from report.render.diffs import marked_lines
from report.render.labels import BADGE_LABELS, STATUS_LABELS


class _CompiledTemplates(BytecodeCache):
    """Compiling takes longer than rendering a small report. Jinja's own cache raises where it cannot write."""

    def __init__(self) -> None:
        # The code also depends on Jinja, and on the settings and filters in this file.
        self._salt = sha256(b"".join(Path(file).read_bytes() for file in (compiler.__file__, __file__))).hexdigest()

    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        """Without the path of the installation in it, the cache never grows."""
        return f"template-{name.replace('/', '-')}"

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(self._salt + source)

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(cache.read(cache.path(bucket.key)))

    def dump_bytecode(self, bucket: Bucket) -> None:
        cache.write(cache.path(bucket.key), bucket.bytecode_to_string())


def plain_environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(asset_folder("templates")),
        bytecode_cache=_CompiledTemplates(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Each template is rendered about once, so folding its constants costs more than it saves.
        optimized=False,
    )


def environment(findings: Findings) -> Environment:
    jinja = plain_environment()
    jinja.filters.update(
        counted=wording.count,
        having=_having,
        duration=wording.duration,
        number=wording.number,
        series=wording.series,
        day=partial(wording.day, zone=findings.zone),
        moment=partial(wording.moment, zone=findings.zone),
    )
    jinja.globals.update(
        findings=findings,
        links=links,
        entries=entries,
        exposures=exposures,
        signals=signals,
        stories=stories,
        marked_lines=marked_lines,
        Section=Section,
        linked=_linked,
        STATUS_LABELS=STATUS_LABELS,
        BADGE_LABELS=BADGE_LABELS,
    )
    return jinja


def _having(items: Iterable[object], attribute: str) -> list[object]:
    """Like Jinja's selectattr, which is too slow for every test of a large project."""
    return [item for item in items if getattr(item, attribute)]


def _linked(text: str) -> Markup:
    parts = []
    for span in Text(text).spans:
        if span.fragment:
            parts.append(f'<a href="{escape(span.fragment)}">{escape(span.text)}</a>')
        else:
            parts.append(f'<span class="on">{escape(span.text)}</span>' if span.muted else escape(span.text))
    return Markup("".join(parts))
