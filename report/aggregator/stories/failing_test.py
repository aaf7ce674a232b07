"""Finds why a test that ran found bad rows."""

from collections.abc import Callable, Iterator
from functools import partial

from report.aggregator.stories.diagnosis import Diagnosis, by_edits, unshared
from report.aggregator.stories.evidence import SAME_JOB, ColumnPath, Edit, Evidence
from report.aggregator.stories.symptoms import (
    ABOUT_ROWS,
    FROM_EXTRA_ROWS,
    FROM_MISSING_ROWS,
    Symptom,
    symptom_of,
)
from report.model.copying import replace
from report.model.findings import TestState
from report.model.history import Status, is_build
from report.model.lineage import ALL, ColumnId
from report.model.onsets import Onset
from report.model.sql_text import token_keys
from report.model.stories import CauseKind


class FailingTest:
    def __init__(
        self, evidence: Evidence, onset: Onset, state: TestState, cause_of: Callable[[Onset], Diagnosis]
    ) -> None:
        self._evidence, self._onset, self._state, self._cause_of = evidence, onset, state, cause_of
        self._symptom, self._upstream = symptom_of(state), self._evidence.upstream(onset)
        self._columns = _tested(state, self._symptom)
        self._path = self._evidence.path(self._columns)
        words = {word for each in evidence.own_revisions(onset) if not state.test.type for word in token_keys(each.sql)}
        counts_rows = self._path.counts_rows or not words.isdisjoint(("count", "sum"))
        self._is_about_rows = self._symptom in ABOUT_ROWS or counts_rows or not self._columns
        self._depends_on_rows = self._is_about_rows or self._path.is_mixed or self._symptom is Symptom.LATE
        self._cleared = self._cleared_columns()
        self._others = list(self._find_others())

    def diagnose(self) -> Diagnosis:
        onset, upstream = self._onset, self._upstream
        values = self._value_edits()
        if own := [edit for edit in self._evidence.own_edits(onset) if edit.change.changes_rows]:
            return by_edits(onset, [*values, *own], self._names())
        direct = by_edits(onset, values, self._names()) if values else None
        inherited = self._inherited(self._has_same_symptom)
        if inherited and not (direct and direct.key == inherited.key):
            return inherited
        if self._symptom is Symptom.LATE or not upstream.has_new_rows:
            direct = self._trouble() or self._stopped_job() or direct
        return (
            direct
            or self._inherited(lambda other, table_id: bool(self._path.touched(table_id, other.columns)))
            or self._trouble()
            or self._volume()
            or self._inherited(self._has_wrong_rows)
            or self._row_edits()
            or self._inherited(self._has_wrong_keys)
            or self._doubled_by_join()
            or self._unexplained()
        )

    def _names(self) -> tuple[str, ...]:
        return tuple(name for names in self._path.columns.values() for name in names)

    def _cleared_columns(self) -> ColumnPath:
        """If the same test passes on the column that this one copies, the values were sound up to there."""
        evidence, test = self._evidence, self._state.test
        if test.type in ("not_null", "unique") and len(self._state.columns) == 1:
            for column in evidence.copied_from((test.tables[0], self._state.columns[0])):
                twins = (evidence.history.tests[key] for key in evidence.tests_by_column.get(column, ()))
                twins = (each for each in twins if each.type == test.type and not each.settings.get("where"))
                if any(evidence.passed_with(each.id, self._onset) for each in twins):
                    return evidence.path(frozenset([column]))
        return ColumnPath()

    def _value_edits(self) -> list[Edit]:
        if self._symptom is Symptom.SCHEMA:
            return [
                edit for edit in self._upstream.edits if edit.subject in self._state.test.reads and edit.change.columns
            ]
        return [
            edit
            for edit in self._upstream.edits
            if self._path.touched(edit.subject, edit.change.columns) and edit.subject not in self._cleared.columns
        ]

    def _row_edits(self) -> Diagnosis | None:
        """Edits to the tables that the values pass through come before those to tables that are only joined."""
        edits = [edit for edit in self._upstream.edits if self._can_change_rows(edit)]
        flagged = {signal.subject for signal in self._upstream.signals}
        # A further filter or join can lose or double rows, but lets no bad value in.
        takes_any = self._is_about_rows or self._symptom in (Symptom.NULLS, Symptom.LATE)
        found = [
            edit
            for edit in edits
            if edit.subject in self._path.columns
            and (self._depends_on_rows or edit.subject not in self._cleared.columns)
            if not edit.change.only_adds or (self._depends_on_rows and (takes_any or edit.subject in flagged))
        ]
        if not found and (self._is_about_rows or (self._depends_on_rows and self._symptom is Symptom.NULLS)):
            keys = self._deciding_columns()
            found = [edit for edit in self._upstream.edits if keys.touched(edit.subject, edit.change.columns)]
            found = found or (edits if self._is_about_rows else [])
        return by_edits(self._onset, found) if found else None

    def _can_change_rows(self, edit: Edit) -> bool:
        """A new filter doubles no row, and it took none from a table whose count stayed as it was."""
        is_idle = self._symptom is Symptom.DUPLICATES or self._upstream.growth.get(edit.subject) == 0
        return edit.change.changes_rows and not (edit.change.only_filters and is_idle)

    def _deciding_columns(self) -> ColumnPath:
        return self._evidence.row_path(
            self._upstream.intervals if self._is_about_rows else self._path.columns.keys() & self._upstream.intervals
        )

    def _can_come_from(self, table_id: str, symptoms: tuple[Symptom, ...]) -> bool:
        """Return whether too few or too many rows in this table can explain the failure."""
        if self._symptom not in symptoms or not self._depends_on_rows:
            return False
        if self._symptom is Symptom.WRONG_VALUE and not self._is_about_rows:
            # If the tested table's own rows departed too, whole groups came or went, and the others' sums stayed.
            own = self._state.test.tables
            if not self._path.is_summed or any(signal.subject in own for signal in self._upstream.signals):
                return False
        return self._is_about_rows or table_id in self._path.columns

    def _trouble(self) -> Diagnosis | None:
        for other in self._evidence.troubles(self._onset):
            # Time alone can make rows late, long after the trouble began. Other failures begin with it.
            is_timely = (
                self._symptom is Symptom.LATE
                or not self._upstream.has_new_rows
                or self._evidence.began_with(other, self._onset, self._upstream, other.subject)
            )
            if is_timely and self._can_come_from(other.subject, FROM_MISSING_ROWS):
                return self._cause_of(other)
        return None

    def _stopped_job(self) -> Diagnosis | None:
        onset, built = self._onset, set(filter(is_build, self._upstream.intervals))
        for job, incident in self._evidence.stopped_jobs:
            was_open = incident.opened_at <= onset.at + SAME_JOB and (incident.closed_at or onset.at) >= onset.at
            if was_open and not built.isdisjoint(job.subjects):
                return Diagnosis(kind="job", key=("job", incident.id), root=onset, nodes=(job.id,), job=incident)
        return None

    def _volume(self) -> Diagnosis | None:
        graph, upstream = self._evidence.project.graph, self._upstream
        edited = graph.of(edit.subject for edit in upstream.edits if self._can_change_rows(edit))
        for signal in upstream.signals:
            first = self._evidence.origin_of(signal, upstream)
            is_by_edit = edited & (graph.of([first.subject]) | graph.upstream([first.subject]))
            symptoms = FROM_MISSING_ROWS if signal.is_drop else FROM_EXTRA_ROWS
            if not is_by_edit and self._symptom is not Symptom.LATE and self._can_come_from(first.subject, symptoms):
                # Rows that a join doubles are a symptom of what it joins, and a failing test may say which.
                deeper = self._inherited(partial(self._is_at_or_above, first.subject)) or self._doubled_by_join()
                # Tables that depart together below one view have its source in common.
                sources = self._evidence.sources_behind(first.subject)
                return deeper or Diagnosis(
                    kind="volume",
                    key=("volume", sources, first.is_drop)
                    if len(sources) == 1
                    else ("volume", first.subject, first.since),
                    root=self._onset,
                    nodes=(first.subject,),
                    signal=first,
                    first_table=first.subject,
                )
        return None

    def _is_at_or_above(self, flagged: str, other: TestState, table_id: str) -> bool:
        graph = self._evidence.project.graph
        is_above = table_id == flagged or bool(graph.upstream([flagged]) & graph.of([table_id]))
        return is_above and self._has_wrong_rows(other, table_id)

    def _doubled_by_join(self) -> Diagnosis | None:
        """A key that was unique before a join is doubled by a joined table, such as one that never grew until now."""
        evidence, upstream = self._evidence, self._upstream
        if self._symptom is not Symptom.DUPLICATES or not self._cleared.columns:
            return None
        grown = {
            key
            for key, rows in upstream.growth.items()
            if rows > 0 and key not in self._path.columns and evidence.was_steady(key, upstream.intervals[key].start)
        }
        firsts = [key for key in grown if grown.isdisjoint(evidence.nodes[key].parents)]
        found = self._unexplained()
        if len(firsts) != 1 or found.kind != "data":
            return None
        return replace(found, key=("grown", *firsts), nodes=tuple(firsts), columns=(), origins=frozenset())

    def _inherited(self, explains: Callable[[TestState, str], bool]) -> Diagnosis | None:
        """Return the cause of a test that began to fail with this one, and whose failure explains it."""
        for onset, other, table_id in self._others:
            # A test that fails because it is new or stricter says nothing of the data.
            if (cause := self._cause_of(onset)).kind != "test" and explains(other, table_id):
                return cause
        return None

    def _find_others(self) -> Iterator[tuple[Onset, TestState, str]]:
        for table_id in self._upstream.intervals:
            for onset, other in self._failures_that_tell_of(table_id):
                # On one table, only wrong rows explain wrong values.
                if table_id not in self._state.test.tables or (
                    symptom_of(other) in (Symptom.DUPLICATES, Symptom.ROW_COUNT) and self._symptom not in ABOUT_ROWS
                ):
                    yield onset, other, table_id

    def _failures_that_tell_of(self, table_id: str) -> Iterator[tuple[Onset, TestState]]:
        """Besides a table's own tests, duplicates in a plain copy tell of a table that is joined on the way."""
        evidence = self._evidence
        is_joined = bool(self._columns) and table_id not in self._path.columns
        own = evidence.onsets_by_table.get(table_id, [])
        for position, onset in enumerate([*own, *(evidence.onsets_in_copies.get(table_id, ()) if is_joined else ())]):
            if not evidence.began_with(onset, self._onset, self._upstream, table_id):
                continue
            other = evidence.project.tests.get(onset.subject)
            if not other or other is self._state or onset.status == Status.ERROR:
                continue
            is_telling = position < len(own) or symptom_of(other) is Symptom.DUPLICATES
            if is_telling and other.test.kind not in ("freshness", "unit"):
                yield onset, other

    def _has_same_symptom(self, other: TestState, table_id: str) -> bool:
        if symptom_of(other) is not self._symptom:
            return False
        if self._symptom in (Symptom.ROW_COUNT, Symptom.SCHEMA):
            return not self._columns or table_id in self._path.columns
        return bool(self._path.touched(table_id, (name for _, name in _tested(other, self._symptom))))

    def _has_wrong_rows(self, other: TestState, table_id: str) -> bool:
        explained = {
            Symptom.DUPLICATES: FROM_EXTRA_ROWS,
            Symptom.ROW_COUNT: FROM_MISSING_ROWS,
            Symptom.LATE: FROM_MISSING_ROWS,
        }
        is_anomaly = self._state.test.kind == "anomaly" and symptom_of(other) is Symptom.ROW_COUNT
        return (is_anomaly and table_id in self._path.columns) or self._can_come_from(
            table_id, explained.get(symptom_of(other), ())
        )

    def _has_wrong_keys(self, other: TestState, table_id: str) -> bool:
        can_be_by_join = self._is_about_rows or (self._depends_on_rows and self._symptom is Symptom.NULLS)
        return can_be_by_join and bool(self._deciding_columns().touched(table_id, other.columns))

    def _unexplained(self) -> Diagnosis:
        onset, upstream, test = self._onset, self._upstream, self._state.test
        relevant = [key for key in upstream.not_stored if self._is_about_rows or key in self._path.columns]
        if onset.earlier_row < 0 or relevant or not (upstream.has_new_rows or self._symptom is Symptom.LATE):
            return replace(
                unshared("unknown", onset), nodes=test.tables, upstream=replace(upstream, not_stored=relevant)
            )
        origins = self._origins()
        kinds: dict[Symptom, CauseKind] = {Symptom.ROW_COUNT: "volume", Symptom.SCHEMA: "schema", Symptom.LATE: "stale"}
        kind = kinds.get(self._symptom, "data")
        is_one_source = kind == "stale" and len({key for key, _ in origins}) == 1 and upstream.has_new_rows
        return Diagnosis(
            kind="unknown" if kind == "stale" and not is_one_source else kind,
            key=("stale", min(origins)[0]) if is_one_source else ("alone", onset),
            root=onset,
            nodes=(min(origins)[0],) if is_one_source else test.tables,
            columns=self._state.columns,
            first_table=next(iter(test.tables), ""),
            origins=frozenset(() if kind == "stale" else origins or self._columns),
            upstream=replace(upstream, not_stored=[]),
        )

    def _origins(self) -> set[ColumnId]:
        """Return the source columns at which the bad data may have entered."""
        evidence, upstream = self._evidence, self._upstream
        if not self._columns:
            return {(key, ALL) for key in upstream.intervals if not evidence.nodes[key].parents}
        if self._symptom is Symptom.ORPHANS:
            # Either the parent lost rows, or the child has new keys.
            child = frozenset(each for each in self._columns if each[0] in self._state.test.tables[:1])
            parent = evidence.path(self._columns - child)
            growth = [upstream.growth[key] for key in parent.columns if key in upstream.growth]
            if any(rows < 0 for rows in growth):
                return parent.origins
            if any(rows >= 0 for rows in growth):
                return evidence.path(child).origins
        keys = self._path.join_keys if self._symptom is Symptom.NULLS else ()
        return (self._path.origins - self._cleared.origins) | evidence.path(frozenset(keys)).origins


def _tested(state: TestState, symptom: Symptom) -> frozenset[ColumnId]:
    """Return the columns whose values a test judges. One that counts rows judges none."""
    test = state.test
    if symptom in (Symptom.ROW_COUNT, Symptom.SCHEMA):
        return frozenset()
    own = frozenset((test.tables[0], name) for name in state.columns)
    if own and len(test.reads) == 1:
        return own
    if (column := test.settings.get("timestamp_column")) and symptom is Symptom.LATE and len(test.tables) == 1:
        return frozenset([(test.tables[0], str(column).lower())])
    return (own | test.inputs) or frozenset((key, ALL) for key in test.reads)
