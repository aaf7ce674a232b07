"""Times whole processes, and prints tables in Markdown."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import NamedTuple

import psutil

DQREPORT = Path(sys.executable).with_name("dqreport")

Command = Sequence[str | Path]


class Run(NamedTuple):
    seconds: float
    peak_megabytes: float
    processor_seconds: float = 0.0


def run(command: Command, folder: str | Path, exit_code: int = 0, variables: Mapping[str, str] = {}) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, env={**os.environ, **variables}, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, text=True
    ) as process:
        assert process.stdout
        messages = process.stdout.read()
        # Unlike `wait`, this gives the memory of this one child.
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if os.waitstatus_to_exitcode(status) != exit_code:
        sys.exit(f"A timed process failed:\n{messages}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(seconds, usage.ru_maxrss * unit / 1e6, usage.ru_utime + usage.ru_stime)


def peak_megabytes(command: Command, folder: str | Path, variables: Mapping[str, str]) -> float:
    """Return the most memory that a process and its children held together. Sampling slows them, so it is not timed."""
    peak = 0
    with psutil.Popen(command, cwd=folder, env={**os.environ, **variables}, stdout=DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.005)
    if process.returncode:
        sys.exit("A measured process failed.")
    return peak / 1e6


def print_heading(columns: Sequence[str]) -> None:
    print_row(columns, columns)
    print_row(["-" * len(column) for column in columns], columns)


def print_row(cells: Sequence[str], columns: Sequence[str]) -> None:
    padded = (cell.rjust(len(column)) for cell, column in zip(cells, columns, strict=True))
    print("|", " | ".join(padded), "|", flush=True)
