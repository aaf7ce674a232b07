"""Makes History from any source: merges its results, chooses the runs that count, and fetches what is shown."""

from concurrent.futures import ThreadPoolExecutor
from math import inf

import pandas as pd

from report.model.copying import replace
from report.model.executions import stack_executions
from report.model.history import Detail, History, Node, Status, is_verdict
from report.model.limits import SQL_CHARACTERS, cut
from report.model.options import Options
from report.model.wording import count
from report.reader.evidence import evidence_notices, without_false_passes
from report.reader.executions import keys_of, merge_results, of_kind, shown_in_full
from report.reader.records import ExecutionKey, Source
from report.reader.revisions import Comparisons
from report.reader.scope import choose_scope, last_runs_of_stopped_commands
from report.reader.undefined import complete_catalog


def assemble(source: Source, options: Options) -> History:
    start, end = options.window_start.timestamp(), options.as_of.timestamp()
    executions, unplaced = merge_results(source.results(), start, end, options.horizon)
    scope = choose_scope(source.runs(set(executions["run"].unique())), executions, options)
    source.cover(scope.targets)
    executions = _where(executions, executions["run"].isin(scope.runs))
    if options.exclude_elementary_models:
        executions = _where(executions, ~executions["subject"].isin(_sound_elementary_models(executions)))
    subjects = executions["subject"].unique().tolist()

    # These are independent, and a warehouse answers each of them with a scan.
    shown = shown_in_full(executions, scope.picked.values())
    with ThreadPoolExecutor(max_workers=3) as pool:
        row_limits = pool.submit(source.row_limits, executions)
        held = pool.submit(source.subjects_of, last_runs_of_stopped_commands(scope))
        last_passes = pool.submit(source.last_passes, _failing_from_the_start(executions), scope.targets)
        details = source.details(shown)
    for run in scope.runs.values():
        run.row_limit = row_limits.result().get(run.id, run.row_limit)
    for run in scope.earlier_runs:
        run.subjects = tuple(sorted(held.result().get(run.id, ())))

    catalog = source.catalog()
    if options.exclude_elementary_models:
        for key in set(filter(_is_elementary_model, catalog.nodes)).difference(subjects):
            del catalog.nodes[key]
    complete_catalog(catalog, subjects)
    gaps = source.gaps(catalog, executions, has_runs=scope.any_recorded)
    evidence = without_false_passes(executions, scope.runs, catalog.tests, catalog.nodes)
    if len(evidence) < len(executions):
        # Earlier results have become the latest.
        more = shown_in_full(evidence, scope.picked.values()).drop(shown.index, errors="ignore")
        details, shown = details | source.details(more), pd.concat([shown, more])
    history = History(
        executions=evidence.drop(columns=["has_primary", "has_secondary", "sql_length"]).reset_index(drop=True),
        tests=dict(sorted(catalog.tests.items())),
        nodes=dict(sorted(catalog.nodes.items())),
        runs=scope.runs,
        earlier_runs=scope.earlier_runs,
        earlier_passes=last_passes.result(),
        schedules=catalog.schedules,
        details=details,
        metadata_changed_at=catalog.changed_at,
        metadata_is_own=scope.ran_last or catalog.is_of_targets,
        picked_runs=scope.picked,
        tags_known=catalog.tags_known,
        has_elementary=source.has_elementary,
        why_no_tests=source.why_no_tests(),
        warehouse_kind=source.warehouse_kind,
        gaps=gaps,
        notices=[*(gap.notice for gap in gaps), *scope.notices, *evidence_notices(scope.runs, options.timezone)],
    )
    comparisons = Comparisons(history, evidence, source, scope.targets, start)
    with ThreadPoolExecutor(max_workers=1) as pool:
        sql = pool.submit(_read_sql, source, shown, comparisons.executions, details)
        source.finish_details()
    history = replace(comparisons.history, revisions=comparisons.revisions(sql.result()))
    _add_sql(catalog.nodes, evidence, details)
    for key, node in catalog.nodes.items():
        node.sql, node.has_all_columns = node.sql or catalog.sql.get(key, ""), key in catalog.with_all_columns
    history.notices.extend(source.notices())
    if unplaced:
        history.notices.append(f"{count(unplaced, 'result')} had no id or no readable time and had to be left out.")
    return history


def extend(history: History, source: Source, options: Options) -> History:
    """Add a second source of the same project, whose runs belong to no dbt target and cannot be picked."""
    added = assemble(source, replace(options, select=None, exclude=None, dbt_targets=()))
    runs = sorted([*history.runs.values(), *added.runs.values()], key=lambda run: (run.started_at, run.id))
    return replace(
        history,
        executions=stack_executions([history.executions, added.executions]),
        tests=dict(sorted((history.tests | added.tests).items())),
        nodes=dict(sorted((added.nodes | history.nodes).items())),
        runs={run.id: run for run in runs},
        earlier_runs=sorted([*history.earlier_runs, *added.earlier_runs], key=lambda run: run.started_at),
        earlier_passes=history.earlier_passes | added.earlier_passes,
        schedules=history.schedules | added.schedules,
        details=history.details | added.details,
        notices=[*history.notices, *added.notices],
    )


def _where(executions: pd.DataFrame, is_kept: "pd.Series[bool]") -> pd.DataFrame:
    """Most reports keep every row, which then need not be copied."""
    return executions if is_kept.all() else executions[is_kept]


def _read_sql(
    source: Source, shown: pd.DataFrame, compared: pd.DataFrame, details: dict[ExecutionKey, Detail]
) -> dict[ExecutionKey, str]:
    """One scan gives the SQL that is compared, and that of the details which have none from a second account."""
    shown = shown[~shown["has_secondary"] & (shown["status"] != Status.SKIPPED) & ~of_kind(shown, "source")]
    columns = ["subject", "run", "at"]
    sql = source.sql_of(stack_executions([shown[columns], compared[columns]]).drop_duplicates())
    for key in keys_of(shown):
        if key in sql:
            details[key] = Detail(sql=cut(sql[key], SQL_CHARACTERS), uncut_sql=sql[key])
    return sql


def _add_sql(nodes: dict[str, Node], executions: pd.DataFrame, details: dict[ExecutionKey, Detail]) -> None:
    """A table holds what its latest successful build made. Only without one is a failed build's SQL taken."""
    has_run = executions["subject"].isin(nodes.keys()) & (executions["status"] != Status.SKIPPED)
    builds = executions.loc[has_run, ["subject", "run", "at", "status", "full_refresh", "sql_length"]]
    succeeded = builds[builds["status"] != Status.ERROR]
    # Older SQL is not fetched, but a change of its length shows that it was another.
    by_table = succeeded.groupby("subject", observed=True)
    growth = by_table["sql_length"].diff().fillna(0)
    # An incremental model's SQL gains its filter in the build after a first or full one.
    is_incremental = succeeded["subject"].isin([key for key in nodes if nodes[key].materialization == "incremental"])
    follows_full_build = by_table["full_refresh"].shift(fill_value=False) | (by_table.cumcount() == 1)
    has_changed = (growth != 0) & ~(is_incremental & follows_full_build & (growth > 0))
    for subject, at in succeeded.loc[has_changed, ["subject", "at"]].to_numpy().tolist():
        nodes[subject].sql_since = at
    for rows in (succeeded, builds):
        latest = rows.drop_duplicates("subject", keep="last")
        for subject, run in keys_of(latest):
            node, detail = nodes[subject], details.get((subject, run))
            if detail and rows is succeeded:
                node.sql = detail.uncut_sql
            elif detail and detail.uncut_sql not in ("", node.sql):
                node.sql, node.sql_since = node.sql or detail.uncut_sql, inf


def _failing_from_the_start(executions: pd.DataFrame) -> set[str]:
    verdicts = executions.loc[is_verdict(executions["status"]), ["subject", "status"]]
    first = verdicts.drop_duplicates("subject")
    return set(first.loc[first["status"] != Status.PASS, "subject"])


def _sound_elementary_models(executions: pd.DataFrame) -> set[str]:
    """Return those of Elementary's own models that never failed, since a failure counts wherever it is."""
    failed = set(executions.loc[executions["status"] >= Status.FAIL, "subject"])
    return set(filter(_is_elementary_model, executions["subject"].cat.categories.tolist())) - failed


def _is_elementary_model(unique_id: str) -> bool:
    return unique_id.startswith("model.elementary.")
