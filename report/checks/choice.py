"""Which suites and checks a run is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from report.checks.model import Suite
from report.config.values import suggestion
from report.model.copying import replace
from report.model.errors import UsageError


@dataclass(frozen=True)
class Choice:
    """The names of the suites and checks to run. Without any, every suite that is not paused is run."""

    suites: Sequence[str] = ()
    checks: Sequence[str] = ()
    due: bool = False


def choose(suites: Sequence[Suite], choice: Choice) -> list[Suite]:
    """Return the chosen suites, each with only its chosen checks."""
    names = [suite.name for suite in suites]
    if unknown := set(map(str.lower, choice.suites)) - set(map(str.lower, names)):
        raise UsageError(f"There is no suite {min(unknown)}.{suggestion(min(unknown), names)}")
    if choice.suites:
        suites = [suite for suite in suites if suite.name.lower() in map(str.lower, choice.suites)]
    if choice.due or not (choice.suites or choice.checks):
        suites = [suite for suite in suites if suite.enabled]
    if not choice.checks:
        return list(suites)
    if choice.due:
        raise UsageError("--due runs whole suites, so it cannot be given with --check.")
    wanted = {name.lower() for name in choice.checks}
    valid = {each for suite in suites for check in suite.checks for each in _spellings(suite, check.name)}
    if unknown := wanted - valid:
        # The check may be in a suite that cannot be read.
        fault = next((suite.fault for suite in suites if suite.fault), "")
        raise UsageError(fault or f"There is no check {min(unknown)}.{suggestion(min(unknown), valid)}")
    narrowed = (
        replace(suite, checks=tuple(check for check in suite.checks if wanted & _spellings(suite, check.name)))
        for suite in suites
    )
    return [suite for suite in narrowed if suite.checks]


def _spellings(suite: Suite, name: str) -> set[str]:
    return {each.lower() for each in (name, f"{suite.name}.{name}", f"check.{suite.name}.{name}")}
