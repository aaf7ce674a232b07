"""`faulty.py VERB FLAGS` runs the command again and again, with a kill or a full disk at each write in turn.

Each run has its own copy of the working folder. The last line printed lists each folder, fault and exit code.
"""

import itertools
import json
import os
import resource
import shutil
import signal
import sys
from contextlib import chdir, suppress
from pathlib import Path

import sqlalchemy as sa

import report.commands.analysis
from report.cli import dqreport
from report.render.plotly_bundle import PlotlyBundle

FAULTS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "full": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)),
}


def run_with_fault(fault, arguments, at_write):
    writes = itertools.count()

    def before_write(*_):
        if next(writes) == at_write:
            Path("faulted").touch()
            fault()

    def on_event(event, details):
        # A killed process leaves most behind just before a move, and a full disk stops a file as it is opened.
        is_draft = event == "open" and ".dqreport-" in str(details[0])
        if is_draft if fault is FAULTS["full"] else event == "os.rename":
            before_write()

    sys.addaudithook(on_event)
    sa.event.listen(sa.Engine, "commit", before_write)
    try:
        dqreport(arguments)
    except SystemExit as stop:
        return stop.code


def main(arguments):
    # Without Plotly, and with all that a first run imported and compiled, a forked run takes a fraction of a second.
    report.commands.analysis.pack_plotly = lambda: PlotlyBundle("", "")
    with chdir(shutil.copytree(".", "after-none")), suppress(SystemExit):
        dqreport(arguments)
    outcomes = []
    for at_write, fault in enumerate(itertools.cycle(FAULTS)):
        folder = f"after-{at_write}"
        shutil.copytree(".", folder, ignore=shutil.ignore_patterns("after-*"))
        if not (child := os.fork()):
            os.chdir(folder)
            os._exit(run_with_fault(FAULTS[fault], arguments, at_write))
        outcomes.append((folder, fault, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])))
        if not Path(folder, "faulted").exists():
            break
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(sys.argv[1:])
