"""The Python interface."""

from collections.abc import Callable, Sequence
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Any, TypeVar

from report.commands.collector import collector_paused
from report.commands.report import ReportResult, write_report
from report.config.merge import python_settings, settings_of
from report.config.values import names
from report.model.errors import DeliveryError

if TYPE_CHECKING:
    from report.commands.check import CheckOutcome
    from report.commands.compare import CompareResult
    from report.commands.monitor import MonitorResult
    from report.commands.record import RecordResult
    from report.commands.send import SendResult

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _takes_settings_of(verb: str) -> Callable[[_Function], _Function]:
    """Show the verb's settings in place of `**arguments`, for `help()` and for completion in notebooks."""

    def decorate(function: _Function) -> _Function:
        written = signature(function)
        own = [each for each in written.parameters.values() if each.kind is not Parameter.VAR_KEYWORD]
        settings = [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in settings_of(verb)]
        vars(function)["__signature__"] = written.replace(parameters=[*own, *settings])
        return function

    return decorate


@_takes_settings_of("report")
@collector_paused()
def build_report(**arguments: object) -> ReportResult:
    """Read an Elementary schema, or dbt's `artifacts`, and write the report, as `dqreport report` does.

    Connect with `url`, with a SQLAlchemy `engine` that stays yours to dispose of, or else with a dbt profile. Every
    other argument means what the flag or dqreport.yml key of that name means, and one left out is looked up in the
    same variables and files. Nothing is printed and no browser opens.

    Raises `UsageError` for a setting that makes no sense, and `ReportError` when the job cannot be done. Either way
    an earlier report stays as it was.
    """
    return write_report(python_settings(arguments, "report"))


@_takes_settings_of("send-report")
@collector_paused()
def send_report(**arguments: object) -> "SendResult":
    """Build the report once and deliver it, as `dqreport send-report` does.

    It takes the arguments of `build_report`, and every flag and dqreport.yml key of `send-report` by its name. Raises
    `DeliveryError`, after trying them all, if a destination failed.
    """
    from report.commands.send import send

    result = send(python_settings(arguments, "send-report"))
    if result.failures:
        raise DeliveryError([*result.failures])
    return result


@_takes_settings_of("monitor")
@collector_paused()
def send_alerts(**arguments: object) -> "MonitorResult":
    """Alert on incidents that opened, got worse or closed, as `dqreport monitor` does.

    It takes every flag and dqreport.yml key of `monitor` by its name, and `engine`. Raises `DeliveryError`, after
    trying them all, if a destination failed.
    """
    from report.commands.monitor import monitor

    result = monitor(python_settings(arguments, "monitor"))
    if result.failures:
        raise DeliveryError([*result.failures])
    return result


@_takes_settings_of("record")
@collector_paused()
def record_artifacts(**arguments: object) -> "RecordResult":
    """Keep dbt's `artifacts` in the store, as `dqreport record` does. It takes that verb's flags by their names."""
    from report.commands.record import record

    return record(python_settings(arguments, "record"))


@_takes_settings_of("compare")
@collector_paused()
def compare_run(**arguments: object) -> "CompareResult":
    """Judge the dbt run in `artifacts` against a base, as `dqreport compare` does.

    It takes that verb's flags by their names, and `engine`. A change that breaks something raises nothing, and has the
    `verdict` "breaks".
    """
    from report.commands.compare import compare

    return compare(python_settings(arguments, "compare"))


@_takes_settings_of("check")
def run_checks(
    *, suite: str | Sequence[str] = (), check: str | Sequence[str] = (), due: bool = False, **arguments: object
) -> "CheckOutcome":
    """Run suites and keep their results, as `dqreport check` does. A check that fails raises nothing.

    It also takes that verb's other flags by their names, and `engine`.
    """
    from report.checks.choice import Choice
    from report.commands import check as checking

    return checking.run_checks(python_settings(arguments, "check"), Choice(names(suite), names(check), due))
