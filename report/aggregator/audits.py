"""Each project of a report is audited by itself, since its dbt version, warehouse and habits are its own."""

from msgspec.structs import astuple

from report.aggregator.advice import audit
from report.aggregator.advice.context import AuditContext
from report.aggregator.selection import Project, Selection
from report.aggregator.timeline import Timeline
from report.model.advice import RULES, Audit, Cost
from report.model.copying import replace
from report.model.history import History
from report.model.options import Options


def audit_projects(
    history: History, options: Options, project: Project, selection: Selection, timeline: Timeline
) -> Audit:
    if not history.parts:
        return audit(AuditContext(history, options, project, selection, timeline), options.advice)
    audits = []
    for name, part in history.parts.items():
        own = replace(project, tests={key: test for key, test in project.tests.items() if test.project == name})
        selected = replace(
            selection,
            tests={key: test for key, test in selection.tests.items() if test.project == name},
            tables={key: table for key, table in selection.tables.items() if table.project == name},
        )
        audits.append(audit(AuditContext(part, options, own, selected, timeline), options.advice))
        for each in audits[-1].advice:
            if each.subject not in project.tests and each.subject not in project.tables:
                # The advice is about one of Elementary's own tables, which every project has.
                each.subject = each.subject.replace("elementary", f"elementary@{name}", 1)
                each.title = f"{each.title} ({name})"
    order = list(RULES)
    layers = dict.fromkeys(layer for each in audits for layer in each.layers)
    return Audit(
        sorted((one for each in audits for one in each.advice), key=lambda one: (order.index(one.rule), not one.look)),
        {layer: _sum([each.layers[layer] for each in audits if layer in each.layers]) for layer in layers},
        _sum([each.total for each in audits]),
        audits[0].rules_off,
    )


def _sum(costs: list[Cost]) -> Cost:
    return Cost(*map(sum, zip(*map(astuple, costs), strict=True)))
