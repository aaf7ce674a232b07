"""Files that only save time. One that is missing, damaged or read-only changes no result."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile


def path(name: str) -> Path:
    # Unlike Path.expanduser, this does not raise for a user with no home.
    folder = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(folder, "dqreport", name)


def read(file: Path) -> bytes:
    try:
        # zlib's checksum finds a damaged file.
        return zlib.decompress(file.read_bytes())
    except (OSError, zlib.error):
        return b""


def write(file: Path, content: bytes) -> None:
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=file.parent, delete=False) as draft:
            try:
                draft.write(zlib.compress(content, 1))
                draft.close()
                Path(draft.name).replace(file)
            finally:
                Path(draft.name).unlink(missing_ok=True)
