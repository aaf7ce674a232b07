"""A self-contained data-quality report from dbt's artifacts or Elementary's tables."""

from typing import TYPE_CHECKING

from report.model.errors import DeliveryError, ReportError, UsageError

if TYPE_CHECKING:
    from report.api import build_report, compare_run, record_artifacts, run_checks, send_alerts, send_report
    from report.commands.report import ReportResult

__all__ = [
    "DeliveryError",
    "ReportError",
    "ReportResult",
    "UsageError",
    "build_report",
    "compare_run",
    "record_artifacts",
    "run_checks",
    "send_alerts",
    "send_report",
]


def __getattr__(name: str) -> object:
    # The API is loaded on first use, because importing it here would slow down every command and `--help`.
    if name in __all__:
        from report import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
