"""Audits the test suite. A rule is one function of the suite and its tuning, and is silent without evidence."""

from collections.abc import Callable, Iterable, Mapping

from report.aggregator.advice import (
    bands,
    casts,
    collection,
    columns,
    flakiness,
    placement,
    repeats,
    severity,
    timestamps,
    unproven,
)
from report.aggregator.advice.blocks import Found, with_yaml
from report.aggregator.advice.context import AuditContext, Finding
from report.aggregator.matching import matching_items
from report.model.advice import RULES, Advice, Audit, Cost, RuleSettings
from report.model.findings import LAYERS, TestState
from report.model.selectors import parse_selector

_FUNCTIONS: dict[str, Callable[..., Iterable[Finding]]] = {
    "collection-off": collection.collection_off,
    "no-timestamp-column": timestamps.no_timestamp_column,
    "blind-band": bands.blind_band,
    "timestamp-baseline-type": timestamps.timestamp_baseline_type,
    "never-run": unproven.never_run,
    "still-learning": unproven.still_learning,
    "error-too-early": severity.error_too_early,
    "ready-to-promote": severity.ready_to_promote,
    "zero-should-error": severity.zero_should_error,
    "constant-warning": severity.constant_warning,
    "flaky": flakiness.flaky,
    "missing-monitor": placement.missing_monitor,
    "wrong-layer": placement.wrong_layer,
    "default-monitors": placement.default_monitors,
    "wide-sweep": placement.wide_sweep,
    "repeated-downstream": repeats.repeated_downstream,
    "unguarded-cast": casts.unguarded_cast,
    "fact-without-key": placement.fact_without_key,
    "untested": placement.untested,
    "unowned": placement.unowned,
    "untested-column": columns.untested_column,
    "untagged-personal-column": columns.untagged_personal_column,
}


def audit(context: AuditContext, settings: Mapping[str, RuleSettings]) -> Audit:
    found: list[Found] = []
    for rule in RULES.values():
        own = settings.get(rule.id, RuleSettings())
        if own.enabled:
            tuning = {**rule.tuning, **own.tuning}
            most = tuning.pop("most", None)
            ranked = _as_advice(rule.id, _FUNCTIONS[rule.id](context, **tuning), _excluded(own.exclude, context))
            found += ranked if most is None else _capped(ranked, int(most))
    advice = with_yaml(found, context)
    layers, total = _costs(context.tests, {each.subject for each in advice if each.drops})
    return Audit(advice, layers, total, [rule for rule in RULES if rule in settings and not settings[rule].enabled])


def _excluded(selector: str | None, context: AuditContext) -> set[str]:
    project = context.project
    return set().union(*matching_items(parse_selector(selector), project.tests, project.tables, project.graph))


def _as_advice(rule: str, findings: Iterable[Finding], excluded: set[str]) -> list[Found]:
    ranked = sorted(findings, key=lambda each: (not each.look, [-part for part in each.rank], each.about.title))
    return [
        (
            Advice(
                rule=rule,
                subject=each.about.id,
                is_test=isinstance(each.about, TestState),
                title=each.about.title,
                message=each.message,
                yaml=each.yaml,
                drops=each.drops,
                look=each.look,
            ),
            each,
        )
        for each in ranked
        if each.about.id not in excluded
    ]


def _capped(found: list[Found], most: int) -> list[Found]:
    if 0 < most < len(found):
        last, _ = found[most - 1]
        last.message += f" This list shows the first {most:,} of {len(found):,} tables."
    return found[:most]


def _costs(tests: list[TestState], dropped: set[str]) -> tuple[dict[str, Cost], Cost]:
    layers, total = {layer: Cost() for layer in LAYERS}, Cost()
    for test in tests:
        seconds = test.median_seconds or 0
        for cost in (total, *(layers.setdefault(layer, Cost()) for layer in test.layers)):
            cost.tests += 1
            cost.seconds += seconds
            if test.id in dropped:
                cost.saved_tests += 1
                cost.saved_seconds += seconds
    return {layer: cost for layer, cost in layers.items() if cost.tests}, total
