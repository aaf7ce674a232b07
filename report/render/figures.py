"""The look of every Plotly figure. Colours name CSS variables, which the page resolves for light or dark."""

from math import ceil
from typing import Any

from report.model.findings import Findings
from report.model.history import Status
from report.model.wording import DAY, MONTHS, count, percent

Figure = dict[str, Any]

_DAY_MILLISECONDS = DAY * 1000
_AXIS = {"fixedrange": True, "zeroline": False, "automargin": True, "gridcolor": "--line", "linecolor": "--line"}

CONFIG = {"displayModeBar": False, "displaylogo": False, "showSendToCloud": False, "responsive": True}
LAYOUT = {
    "font": {"family": "--sans", "size": 12, "color": "--muted"},
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "margin": {"l": 8, "r": 24, "t": 10, "b": 8},
    "showlegend": False,
    "hovermode": "x",
    "hoverlabel": {"bgcolor": "--surface", "bordercolor": "--line-strong", "font": {"color": "--text"}},
    "xaxis": {
        **_AXIS,
        "type": "date",
        "showgrid": False,
        "showline": True,
        "nticks": 5,
        "tickangle": 0,
        "ticklabelstandoff": 4,
        "hoverformat": "%-d %b %Y",
        # Each step gets a format fine enough that no two labels read the same.
        "tickformatstops": [
            {"dtickrange": [None, 59_999], "value": "%H:%M:%S.%L"},
            {"dtickrange": [60_000, _DAY_MILLISECONDS - 1], "value": "%-d %b %H:%M"},
            {"dtickrange": [_DAY_MILLISECONDS, "M1"], "value": "%-d %b"},
            {"dtickrange": ["M1", None], "value": "%b %Y"},
        ],
    },
    "yaxis": {
        **_AXIS,
        "showline": False,
        "nticks": 5,
        "exponentformat": "none",
        "separatethousands": True,
        "ticklabelstandoff": 6,
    },
}
_BAND_EDGE = {"type": "scatter", "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
_MARKERS = {"type": "scatter", "mode": "markers", "cliponaxis": False, "hoverinfo": "skip"}
TRACES = {
    "line": {
        "type": "scatter",
        "mode": "lines+markers",
        "line": {"color": "--accent", "width": 2},
        "marker": {"color": "--accent", "size": 5},
        "cliponaxis": False,
        "hovertemplate": "%{text}<extra></extra>",
    },
    "bandLow": _BAND_EDGE,
    "bandHigh": {**_BAND_EDGE, "fill": "tonexty", "fillcolor": "--band"},
    "flagged": {
        **_MARKERS,
        "marker": {"color": "--fail", "size": 11, "symbol": "diamond", "line": {"color": "--surface", "width": 1.5}},
    },
    "thin": {
        **_MARKERS,
        "marker": {"color": "--surface", "size": 8, "line": {"color": "--accent", "width": 1.5}},
    },
}
SHAPES = {
    "limit": {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "line": {"color": "--muted", "width": 1, "dash": "dot"},
    },
    "gap": {
        "type": "rect",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": "--sunken",
        "line": {"width": 0},
        "layer": "below",
    },
}
# In pixels. The plain drawing has the same, so that nothing moves when Plotly replaces it.
TREND_MARGIN = {"l": 44, "r": 24, "t": 8, "b": 28}
NOTE = {"showarrow": False, "font": {"size": 11, "color": "--muted"}}


def theme() -> Figure:
    return {
        "config": CONFIG,
        "layout": LAYOUT,
        "traces": TRACES,
        "shapes": SHAPES,
        "note": NOTE,
        "trendMargin": TREND_MARGIN,
    }


def trend_points(findings: Findings) -> list[dict[str, Any]]:
    """Return the score of each day, for Plotly and for the plain drawing."""
    trend = findings.trend
    points = []
    for day, counts, thin in zip(trend.days, trend.counts.tolist(), trend.thin, strict=True):
        passed, total = counts[Status.PASS], sum(counts)
        ran = f"only {count(total, 'test')} ran" if thin else f"{passed:,} of {count(total, 'test')}"
        points.append(
            {
                "label": f"{day.day} {MONTHS[day.month - 1]}",
                "score": 100 * passed / total if total else None,
                "text": f"{percent(passed, total)}, {ran}" if total else "no results",
                "thin": thin,
            }
        )
    return points


def plain_trend(findings: Findings) -> dict[str, Any]:
    """Lay out the plain drawing, in percent of its area. It must agree with trendFigure in static/js/charts.js."""
    points, days = trend_points(findings), findings.trend.days
    scores = [point["score"] for point in points if point["score"] is not None]
    floor = max(0, int(min(scores, default=100) - 2) // 10 * 10)
    width, gaps = 100 / max(len(points), 1), len(points) - len(scores)

    def y(score: float) -> float:
        return round(100 * (101 - score) / (101.5 - floor), 2)

    for index, point in enumerate(points):
        days_ago, is_gap = len(points) - 1 - index, point["score"] is None
        tick = point["label"] + (f" {days[index].year}" if len(days) > 365 else "")
        point |= {
            "left": round(width * index, 2),
            "x": round(width * (index + 0.5), 2),
            "y": None if is_gap else y(point["score"]),
            "tick": "" if days_ago % ceil(len(points) / 5) else tick,
            "is_noted": is_gap and gaps <= 2 and days_ago > 0,
        }
    return {
        "points": points,
        "width": round(width, 2),
        "radius": 1.5 if len(points) > 45 else 2.5,
        "levels": {level: y(level) for level in (floor, (floor + 100) // 2, 100)},
        "padding": "{t}px {r}px {b}px {l}px".format_map(TREND_MARGIN),
    }
