"""Outlines many texts: each distinct one once, from a cache where it can, and on several cores where that pays."""

import gc
import hashlib
import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryFile
from typing import Self

import msgspec

from report.lineage.outline import Outline, SqlText
from report.model import cache, limits

# A process takes about as long to start as parsing this much takes.
_CHARACTERS_PER_PROCESS = 400_000
_MOST_PROCESSES = 8
# The syntax trees of this much SQL take a few megabytes.
_CHARACTERS_PER_COLLECTION = 50_000
# msgspec also refuses a very deep outline, and text with half of a surrogate pair.
_TRANSFER_ERRORS = (OSError, msgspec.DecodeError, RecursionError, UnicodeError)


class Outliner:
    """At the end of a `with` block the cache gets just the texts that were asked for. It changes no result."""

    def __init__(self, cache_file: Path | None = None) -> None:
        self._cache_file = cache_file
        self._known: dict[SqlText, Outline] = {}
        self._has_parsed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._has_parsed and self._cache_file:
            with suppress(*_TRANSFER_ERRORS):
                outlines = {self._key(text): outline for text, outline in self._known.items()}
                cache.write(self._cache_file, msgspec.msgpack.encode(outlines))

    def prepare(self, texts: Iterable[SqlText]) -> None:
        """Outline these together, so that several cores can share them."""
        missing = []
        for text in (each for each in dict.fromkeys(texts) if each not in self._known):
            if outline := self._cached.get(self._key(text)):
                self._known[text] = outline
            else:
                missing.append(text)
        if missing:
            self._known.update(zip(missing, _parse_all(missing), strict=True))
            self._has_parsed = True

    def outline(self, text: SqlText) -> Outline:
        if text not in self._known:
            self.prepare([text])
        return self._known[text]

    def _key(self, text: SqlText) -> str:
        content = f"{self._salt} {text.dialect} {text.tagging} {text.sql}"
        return hashlib.sha256(content.encode(errors="surrogatepass")).hexdigest()[:32]

    @cached_property
    def _salt(self) -> str:
        return _parser_version()

    @cached_property
    def _cached(self) -> dict[str, Outline]:
        with suppress(*_TRANSFER_ERRORS):
            return msgspec.msgpack.decode(cache.read(self._cache_file), type=dict[str, Outline])
        return {}


def _parser_version() -> str:
    """Return what changes whenever an outline may. Importing sqlglot to ask would cost more than the cache saves."""
    sqlglot = find_spec("sqlglot")
    own = Path(__file__).parent
    files = [
        *(
            own / name
            for name in ("parser.py", "tags.py", "run_literals.py", "nesting.py", "outline.py", "../model/lineage.py")
        ),
        Path(limits.__file__),
        Path(sqlglot.origin or "" if sqlglot else "").with_name("_version.py"),
    ]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _parse_all(texts: list[SqlText]) -> list[Outline]:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    shares = max(1, min(cores, _MOST_PROCESSES, sum(len(text.sql) for text in texts) // _CHARACTERS_PER_PROCESS))
    with ExitStack() as stack:
        workers = [_start_worker(texts[share::shares], stack) for share in range(1, shares)]
        parts = [_parse(texts[::shares])]
        parts += [_outlines_from(worker) or _parse(texts[share::shares]) for share, worker in enumerate(workers, 1)]
    return [parts[position % shares][position // shares] for position in range(len(texts))]


def _parse(texts: list[SqlText]) -> list[Outline]:
    from report.lineage.parser import outline_of
    from report.lineage.tags import tagged_outline_of

    outlines, uncollected = [], 0
    for sql, dialect, tagging in texts:
        outlines.append(tagged_outline_of(sql, dialect, tagging) if tagging else outline_of(sql, dialect))
        # Syntax trees have cycles, and the collector is off.
        if (uncollected := uncollected + len(sql)) > _CHARACTERS_PER_COLLECTION:
            uncollected = 0
            gc.collect(0)
    return outlines


def _start_worker(texts: list[SqlText], stack: ExitStack) -> subprocess.Popen[bytes] | None:
    """multiprocessing would run the caller's script again, or fork its threads, so this module is run as a program."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with suppress(*_TRANSFER_ERRORS), TemporaryFile() as work:
        # A pipe would need a thread to fill it, which would wait for the interpreter's lock after every block.
        work.write(msgspec.msgpack.encode(texts))
        work.seek(0)
        command = [sys.executable, "-P", "-m", __name__]
        worker = stack.enter_context(
            subprocess.Popen(command, stdin=work, stdout=PIPE, stderr=DEVNULL, env=environment)
        )
        stack.callback(worker.kill)
        return worker
    return None


def _outlines_from(worker: subprocess.Popen[bytes] | None) -> list[Outline] | None:
    with suppress(*_TRANSFER_ERRORS):
        if worker:
            return msgspec.msgpack.decode(worker.communicate()[0], type=list[Outline])
    return None


if __name__ == "__main__":
    gc.disable()
    sys.stdout.buffer.write(
        msgspec.msgpack.encode(_parse(msgspec.msgpack.decode(sys.stdin.buffer.read(), type=list[SqlText])))
    )
