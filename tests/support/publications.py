"""Small reports to publish, and publishers made as the command makes them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from report.commands.send import make_publication
from report.config.destinations import Publishing
from report.deliver.publish import publishers
from report.model.copying import replace
from report.model.findings import Findings
from report.model.wording import DAY
from support.scenario import AS_OF, Scenario


@dataclass(frozen=True)
class SmallAnalysis:
    """Real findings. The page only says which report it is, and whether it would hold sample rows."""

    findings: Findings
    samples: bool = True

    @property
    def page(self):
        return f"{self.findings.as_of} {'with' if self.samples else 'without'} samples".encode()

    def for_outsiders(self):
        return replace(self, samples=False)


@cache
def _findings():
    with TemporaryDirectory() as folder:
        scenario = Scenario(Path(folder))
        scenario.nights(scenario.test("not_null", scenario.model("orders"), column="id"), "pass pass")
        scenario.nights(scenario.test("unique", scenario.source("orders"), column="id"), "pass fail")
        return scenario.findings()


def analysis(days_ago=0, **changes):
    return SmallAnalysis(replace(_findings(), as_of=AS_OF.timestamp() - days_ago * DAY, **changes))


def publication(days_ago=0, *, shows_values=True, **changes):
    whole = analysis(days_ago, **changes)
    bare = whole.for_outsiders()
    return make_publication(whole if shows_values else bare, bare)


def publisher(location=None, **settings):
    (only,) = publishers(
        Publishing(publish_to=(str(location),) if location else (), **settings), "elementary_report.html"
    )
    return only
