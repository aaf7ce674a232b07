"""Plotly's JavaScript, read from the installed package without importing it, because that is slow."""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from report.model.errors import ReportError
from report.render.packing import pack, policy_hash


@dataclass(frozen=True)
class PlotlyBundle:
    packed: str
    policy_hash: str


@cache
def pack_plotly() -> PlotlyBundle:
    """Compressing takes longer than a small report, so a program that builds several does it once."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise ReportError("The plotly package is not installed. Install it with `pip install plotly`.")
    script = (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_bytes()
    return PlotlyBundle(pack(script, level=6), policy_hash(script))
