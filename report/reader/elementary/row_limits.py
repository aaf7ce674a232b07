"""Finds the runs of `dbt --empty` and `--sample`, which Elementary does not mark, by their compiled SQL."""

import re
from collections import Counter

import pandas as pd
import sqlalchemy as sa

from report.model.history import Node, Status, kind_of
from report.reader import decode
from report.reader.elementary.details import covering
from report.reader.elementary.results import run_of
from report.reader.elementary.schema import RUN_RESULTS, TEST_RESULTS, Expression, Schema, Table, constant
from report.reader.executions import of_kind

EMPTY, SAMPLE = "--empty", "--sample"
# dbt wraps each ref and source in a subquery. T-SQL adapters write 1=0, and most others `false limit 0`.
_WRAPPER = r"\(select \* from [^()\n]+?\.[^()\n]+? where "
_EMPTIED = re.compile(_WRAPPER + r"(?:false limit 0|1 ?= ?0(?: limit 0)?)\)")
_EMPTY_ALIAS = re.compile(_EMPTIED.pattern + r" +(?:AS +)?_dbt_(?:limit|top)_subq")
_TIME = r"'\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d[^'\n]*'"
_SAMPLED = re.compile(rf"{_WRAPPER}([^\n]{{1,200}}?) >= [^'\n]*{_TIME}[^'\n]*? and \1 < [^'\n]*{_TIME}")
_MAY_BE_WRAPPED = "%(select * from % where %"
_TESTS_PER_RUN = 5
# Nearly every test has a ref. Many models have none, or read only ephemeral ones.
_SHARE_OF_TESTS, _SHARE_OF_MODELS = 0.5, 0.25

# The SQL of each subject in each run, or "" if it cannot hold a wrapper.
Texts = dict[tuple[str, str], str]


def read_wrapped_sql(schema: Schema, executions: pd.DataFrame) -> Texts:
    """A wrapper changes the length of a model's SQL, so one build of each length is searched, and a few tests a run."""
    builds = _builds(executions).drop_duplicates(["subject", "sql_length"], keep="last")
    tests = executions.loc[
        of_kind(executions, "test") & (executions["status"] == Status.PASS), ["subject", "run", "at"]
    ]
    tests = tests.groupby("run", observed=True).head(_TESTS_PER_RUN)
    table = schema[RUN_RESULTS]
    if "compiled_code" in table and executions["has_primary"].any():
        return _read(table, "unique_id", "generated_at", "compiled_code", builds, tests)
    return _read(schema[TEST_RESULTS], "test_unique_id", "detected_at", "test_results_query", builds, tests)


def _read(table: Table, subject: str, time: str, code: str, builds: pd.DataFrame, tests: pd.DataFrame) -> Texts:
    if code not in table or (builds.empty and tests.empty):
        return {}
    may_be_wrapped = table[code].like(constant(_MAY_BE_WRAPPED))
    wanted = [covering(table, subject, time, builds) & may_be_wrapped] if len(builds) else []
    if len(tests):
        test_ids = sorted(set(tests["subject"]))[: table.warehouse.max_list_length // 4]
        wanted.append(table.around(time, tests["at"].min()) & table[subject].in_(test_ids) & table[code].is_not(None))
    text: Expression = sa.case((may_be_wrapped, table[code]))
    records = table.records([subject, ("run", run_of(table)), ("sql", text)], sa.or_(*wanted))
    return {(record[subject], record.get("run", decode.run_id, "")): record["sql"] for record in records}


def row_limits(texts: Texts, executions: pd.DataFrame, nodes: dict[str, Node]) -> dict[str, str]:
    """Return the flag of each run that had --empty or --sample."""
    if not any(texts.values()):
        return {}
    builds = _builds(executions)
    keys = list(zip(builds["subject"], builds["run"], builds["sql_length"], strict=True))
    by_length = {(subject, length): texts[subject, run] for subject, run, length in keys if (subject, run) in texts}
    of_builds = {(subject, run): by_length.get((subject, length), "") for subject, run, length in keys}
    of_tests = {key: text for key, text in texts.items() if kind_of(key[0]) == "test"}
    limits = {
        run: SAMPLE
        for (subject, run), text in of_builds.items()
        # Each batch of a microbatch model is wrapped in the same way.
        if text and subject in nodes and nodes[subject].incremental_strategy != "microbatch" and _SAMPLED.search(text)
    }
    # People write such a subquery too. Without dbt's own alias, it must be in much of a run's SQL and not in all runs.
    emptied = {key for key, text in (of_builds | of_tests).items() if text and _EMPTIED.search(text)}
    builds_of = Counter(subject for subject, _ in of_builds)
    emptied_builds = Counter(subject for subject, _ in emptied)
    stubs = {subject for subject, total in builds_of.items() if emptied_builds[subject] == total > 1}
    by_builds = _shares(of_builds, {key for key in emptied if key[0] not in stubs})
    by_tests = _shares(of_tests, emptied)
    limits |= {run: EMPTY for run, share in by_builds.items() if run not in by_tests and share >= _SHARE_OF_MODELS}
    limits |= {run: EMPTY for run, share in by_tests.items() if share > _SHARE_OF_TESTS}
    return limits | {run: EMPTY for (_, run), text in (of_builds | of_tests).items() if _EMPTY_ALIAS.search(text)}


def _shares(texts: Texts, emptied: set[tuple[str, str]]) -> dict[str, float]:
    """Return, for each run, the share of its texts that are among the emptied."""
    totals, found = Counter(run for _, run in texts), Counter(key[1] for key in texts if key in emptied)
    return {run: found[run] / total for run, total in totals.items()}


def _builds(executions: pd.DataFrame) -> pd.DataFrame:
    return executions[(executions["sql_length"] > 0) & of_kind(executions, "model", "snapshot")]
