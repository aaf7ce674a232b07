"""Files that only save time. One that is missing, damaged or read-only changes no result."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile


def path(name: str) -> Path | None:
    """Return nothing for a user with no home."""
    with suppress(RuntimeError):
        folder = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
        return Path(folder, "dqreport", name)
    return None


def read(file: Path | None) -> bytes:
    try:
        # zlib's checksum finds a damaged file.
        return zlib.decompress(file.read_bytes()) if file else b""
    except (OSError, zlib.error):
        return b""


def write(file: Path | None, content: bytes) -> None:
    if not file:
        return
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=file.parent, delete=False) as draft:
            try:
                draft.write(zlib.compress(content, 1))
                draft.close()
                Path(draft.name).replace(file)
            finally:
                Path(draft.name).unlink(missing_ok=True)
