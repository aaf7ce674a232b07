"""Bytes as the page carries them: compressed, then encoded so that they cannot end a script element."""

import base64
import gzip
import hashlib


def pack(content: bytes, level: int = 5) -> str:
    # The header's time is fixed, so that the same input gives the same bytes.
    return base64.b64encode(gzip.compress(content, level, mtime=0)).decode("ascii")


def unpack(packed: str) -> bytes:
    return gzip.decompress(base64.b64decode(packed))


def policy_hash(script: bytes) -> str:
    """Return the source expression with which a Content-Security-Policy allows exactly this script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script).digest()).decode('ascii')}'"
