"""The page's CSS and JavaScript modules, each joined into one text."""

import re
from posixpath import normpath

from report.model.assets import asset_folder

_IMPORT = re.compile(r'^import \{[^}]*\} from "([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=async |const |function )", re.MULTILINE)


def stylesheet() -> str:
    files = sorted((asset_folder("static") / "css").glob("*.css"))
    return "".join(path.read_text("utf-8") for path in files)


def script(entry_point: str) -> str:
    """Join a module with all that it imports. The modules then share a scope, so their top-level names must differ."""
    folder = asset_folder("static") / "js"
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            source = (folder / name).read_text("utf-8")
            for imported in _IMPORT.findall(source):
                add(normpath(f"{name}/../{imported}"))
            sources[name] = _EXPORT.sub("", _IMPORT.sub("", source))

    add(entry_point)
    return "".join(sources.values())
