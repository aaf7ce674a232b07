"""Withholds what the privacy policy does not let a report show, before anything can be rendered."""

from collections.abc import Collection, Iterable
from math import inf

import numpy as np
import pandas as pd

from report.aggregator.graph import Graph
from report.aggregator.leftovers import Leftovers
from report.model import withholding
from report.model.copying import replace
from report.model.findings import State, TableState, TestState
from report.model.history import Detail, History, Series, Status, kind_of
from report.model.options import Options
from report.model.personal_data import has_tag, is_personal, personal_columns, private_nodes
from report.model.privacy import Privacy, PrivacyPolicy


def decide_privacy(history: History, graph: Graph, states: Iterable[TestState | TableState], options: Options) -> None:
    # Where a table has no metadata, its tests may still hold copies of its tags.
    bare = {node.id for node in history.nodes.values() if not node.in_metadata}
    marked = {
        test.tables[0]
        for test in history.tests.values()
        if len(test.tables) == 1
        and test.tables[0] in bare
        and has_tag((*test.table_tags, *test.result_tags), options.pii_tags)
    }
    marks = personal_columns(history.nodes, options.pii_tags, marked, graph.parents)
    policy = PrivacyPolicy(history.nodes, marks, options.pii_tags, options.disable_samples)
    below_marks = private_nodes(history.nodes, options.pii_tags, marked)
    leftovers = Leftovers(history, graph, below_marks, marks)
    with_leftovers = {
        subject
        for (subject, _), detail in history.details.items()
        if detail.sample and subject in history.tests and leftovers.are_in(detail.sample, history.tests[subject].reads)
    }
    for state in states:
        if isinstance(state, TestState):
            state.privacy = policy.of_test(state.test, tags_known=history.projects[state.project].tags_known)
            state.private_before = inf if state.id in with_leftovers else leftovers.until(state.test.reads)
            # Checks run without the lineage of columns, and the report judges them as they were judged then.
            if state.test.suite and not state.privacy.is_private and not below_marks.isdisjoint(state.test.reads):
                state.privacy = Privacy.PERSONAL_DATA
        else:
            state.privacy, state.private_before = policy.of_build(state.id), leftovers.until([state.id])
            for column in state.columns if state.id in marks else ():
                column.is_personal = is_personal((state.id, column.key), history.nodes, marks)


def safe_executions(executions: pd.DataFrame, states: Collection[State]) -> pd.DataFrame:
    """Return the executions without the messages that may quote a value which must not be shown."""
    hidden_before: dict[str, float] = {}
    for state in states:
        hides_all = state.privacy.hides_messages and state.privacy is not Privacy.ERRORS_MAY_QUOTE
        until = inf if hides_all else state.private_before
        hidden_before[state.id] = max(until, hidden_before.get(state.id, 0.0))
    subjects, codes = executions["subject"].cat.categories.tolist(), executions["subject"].cat.codes.to_numpy()
    limits = np.array([hidden_before.get(subject, 0.0) for subject in subjects])
    messages = executions["message"].to_numpy(copy=True)
    quoting = [state.id for state in states if state.privacy is Privacy.ERRORS_MAY_QUOTE]
    is_quoting_error = executions["subject"].isin(quoting) & (executions["status"] == Status.ERROR)
    is_hidden = (executions["at"].to_numpy() < limits[codes]) | is_quoting_error.to_numpy()
    rows = np.flatnonzero(is_hidden)
    for row in rows[messages[rows] != ""].tolist():
        is_check = kind_of(subjects[codes[row]]) == "check"
        messages[row] = (withholding.safe_stored_check_message if is_check else withholding.safe_message)(messages[row])
    return executions.assign(message=pd.Series(messages, dtype=object))


def withhold_detail(state: TestState) -> None:
    if (detail := state.detail) is None:
        return
    state.withheld = detail.withheld
    privacy = state.privacy
    if not privacy.is_private and (state.detail_at or 0) < state.private_before:
        privacy = Privacy.EARLIER_SQL
    is_certain = privacy.is_private or privacy is Privacy.DISABLED_BY_OPTION
    if is_certain or (privacy.hides_samples and _shows_data(detail)):
        state.detail = _without_values(detail, is_anomaly=state.test.kind == "anomaly")
        if state.detail != detail:
            state.withheld = withholding.why_not_shown(privacy)
    elif privacy is Privacy.ERRORS_MAY_QUOTE:
        parts = [replace(part, message="") if part.status == Status.ERROR else part for part in detail.parts]
        state.detail = replace(detail, parts=parts)


def leave_out_passing_charts(states: Iterable[TestState]) -> None:
    for state in states:
        if state.status == "pass" and state.detail and state.detail.series:
            state.detail = replace(state.detail, series=[])
            state.withheld = "Charts of passing tests are left out (--disable-passed-test-metrics)."


def _shows_data(detail: Detail) -> bool:
    metrics = (*(part.name for part in detail.parts), *(series.metric for series in detail.series))
    return (
        bool(detail.sample)
        or any(series.dimension_value for series in detail.series)
        or any(metric in ("dimension", *withholding.VALUE_METRICS) for metric in metrics)
    )


def _without_values(detail: Detail, *, is_anomaly: bool) -> Detail:
    return replace(
        detail,
        sample=None,
        # Elementary generates this SQL from the data, so it can name dimension values.
        sql="" if is_anomaly else detail.sql,
        parts=[
            part if withholding.quotes_nothing(part.message) else replace(part, message="") for part in detail.parts
        ],
        series=[
            _anonymous(series, number)
            for number, series in enumerate(detail.series, start=1)
            if series.metric not in withholding.VALUE_METRICS
        ],
    )


def _anonymous(series: Series, number: int) -> Series:
    return replace(series, dimension_value=withholding.withheld_value(number)) if series.dimension_value else series
