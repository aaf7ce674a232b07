"""The `dqreport` command. Verbs import what they need when they run, so that `--help` is instant."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from typing import Any

import click

from report.cli.check import check
from report.cli.compare import compare
from report.cli.doctor import doctor
from report.cli.record import record
from report.cli.reporting import demo, monitor, report, send_report
from report.cli.verb import INTERRUPTED


class _Verbs(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] == "run-operation":
            ctx.fail(
                "dqreport never writes to Elementary's tables, so it has no run-operation. For freshness results, set "
                "the flag source_freshness_run_project_hooks in dbt_project.yml, or keep edr for this step."
            )
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Verbs,
    commands=[demo, report, send_report, monitor, check, record, compare, doctor],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="dqreport")
def dqreport() -> None:
    """Make a self-contained data-quality report from dbt's artifacts or Elementary's tables."""


def main() -> None:
    # A log with a narrow encoding, as on Windows, must not fail the job over one character.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # As in `collector_paused`, but for good.
    gc.disable()
    try:
        dqreport(prog_name="dqreport")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            os._exit(INTERRUPTED)  # An ordinary exit would wait for threads whose queries may never return.
        if isinstance(stop.code, int):
            _exit_without_teardown(stop.code)
        raise


def _exit_without_teardown(code: int) -> None:
    """Taking the modules apart lasts as long as a small report's rules do. A stream in trouble is left to Python."""
    atexit._run_exitfuncs()
    with suppress(AttributeError, OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
