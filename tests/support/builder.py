"""A History in memory, for testing a rule without a warehouse. It is a source like any other.

    orders = build.model("orders")
    check = build.test("check", orders)
    build.nights(check, "pass pass - fail")
    build.run(at(hours=1), {check: "pass"}, command="test")
    build.findings(days_back=7)

Further keywords are fields of Node, Test, Run or Options.
"""

import pytest

from report.aggregator import aggregate
from report.model.copying import replace
from report.model.history import Node, Run, Test
from report.model.options import Options
from report.reader.assembly import assemble
from report.reader.records import Catalog, ResultRecord, Source, results_frame
from support.scenario import AS_OF, night


@pytest.fixture
def build():
    return HistoryBuilder()


class HistoryBuilder(Source):
    def __init__(self):
        self.nodes, self.tests, self.changed_at = {}, {}, 0.0
        self._runs, self._results, self._nights = [], [], {}

    def model(self, name, *parents, **fields):
        fields = {"materialization": "table", "dbt_name": name} | fields
        node = Node(id=f"model.shop.{name}", kind="model", name=name, parents=parents, **fields)
        self.nodes[node.id] = node
        return node.id

    def test(self, name, *tables, **fields):
        test = Test(id=f"test.shop.{name}", kind="data", name=name, label=name, tables=tables, reads=tables, **fields)
        self.tests[test.id] = test
        return test.id

    def delete(self, *ids, changed_at=None):
        """Take items out of the metadata, whose other rows then last changed at `changed_at`."""
        for key in ids:
            (self.tests if key in self.tests else self.nodes).pop(key)
        self.changed_at = changed_at.timestamp() if changed_at else self.changed_at

    def run(self, started, statuses=(), **fields):
        """One run of ten minutes. `statuses` maps subjects to dbt's words, or lists the subjects that succeed."""
        fields = {"command": "build", "target": "prod"} | fields
        fields.setdefault("job", f"dbt {fields['command']} {fields.get('selection', '')}".strip())
        start = started.timestamp()
        run = Run(id=f"run-{len(self._runs)}", started_at=start, completed_at=start + 600, **fields)
        self._runs.append(run)
        self._record(run, statuses if isinstance(statuses, dict) else dict.fromkeys(statuses, "success"))
        return run

    def nights(self, subject, words):
        """One status a night up to last night, with "-" where the subject did not run."""
        for days_ago, word in enumerate(reversed(words.split())):
            if word != "-":
                if days_ago not in self._nights:
                    self._nights[days_ago] = self.run(night(days_ago))
                self._record(self._nights[days_ago], {subject: word})

    def history(self, **options):
        return assemble(self, Options(**{"as_of": AS_OF} | options))

    def findings(self, **options):
        return aggregate(self.history(**options), Options(**{"as_of": AS_OF} | options))

    def _record(self, run, statuses):
        for second, (subject, word) in enumerate(statuses.items(), start=1):
            self._results.append(
                ResultRecord(subject, run.id, word, run.started_at + second, full_refresh=run.full_refresh)
            )

    # The methods of a source.

    def results(self):
        return results_frame(self._results)

    def runs(self, with_results):
        return [replace(run) for run in self._runs if run.recorded]

    def details(self, executions):
        return {}

    def subjects_of(self, runs):
        return {run.id: {result.subject for result in self._results if result.run == run.id} for run in runs}

    def catalog(self):
        nodes, tests = ({key: replace(each) for key, each in items.items()} for items in (self.nodes, self.tests))
        return Catalog(nodes, tests, changed_at={(kind, "shop"): self.changed_at for kind in ("model", "test")})
