"""A whole Postgres transaction in one round trip, with its rows streamed.

psycopg's cursors can pipeline or stream but not both, so this uses its wrapper of libpq. Without streaming, libpq holds
a whole result before giving its first row. A server-side cursor would avoid that too, but rules out parallel scans.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from selectors import EVENT_READ, EVENT_WRITE, BaseSelector, DefaultSelector
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGconn, PGresult

from report.warehouse.base import Cursor, Row, Statement

_STREAMED_ROWS = 2_000
_READS_PER_WAIT = 16


def is_supported(connection: sa.Connection) -> bool:
    driver: Any = connection.connection.driver_connection
    return psycopg.capabilities.has_stream_chunked() and driver.info.encoding == "utf-8"


@contextmanager
def transaction(connection: sa.Connection, settings: Statement, query: Statement) -> Iterator[Cursor]:
    """Run both statements in a transaction. The settings must have times sent in UTC and in the ISO style."""
    with DefaultSelector() as selector:
        pipeline = _Pipeline(connection, selector)
        try:
            pipeline.start(settings, query)
            yield pipeline
        finally:
            if not pipeline.is_finished:
                connection.invalidate()


class _Pipeline:
    def __init__(self, connection: sa.Connection, selector: BaseSelector) -> None:
        self._dialect, self._selector = connection.dialect, selector
        driver: Any = connection.connection.driver_connection
        self._connection = driver
        self._libpq: PGconn = driver.pgconn
        self.description: list[tuple[str]] = []
        self.is_finished = False

    def start(self, settings: Statement, query: Statement) -> None:
        self._libpq.enter_pipeline_mode()
        self._send(settings)
        self._send(query)
        # All that comes before one sync is one transaction.
        self._libpq.pipeline_sync()
        self._selector.register(self._libpq.socket, EVENT_READ | EVENT_WRITE)
        while self._libpq.flush():
            self._receive()
        self._selector.modify(self._libpq.socket, EVENT_READ)
        while self._next_result():
            pass
        self._libpq.set_chunked_rows_mode(_STREAMED_ROWS)
        batches = self._batches()
        # The first one brings the description.
        self._rows = chain(next(batches), chain.from_iterable(batches))

    def fetchmany(self, size: int, /) -> list[Row]:
        return list(islice(self._rows, size))

    def _batches(self) -> Iterator[list[Row]]:
        # Without the connection, psycopg expects UTF-8, UTC and ISO, and not the session's own settings.
        loader = Transformer(self._connection.adapters)
        while result := self._next_result():
            loader.set_pgresult(result, set_loaders=not self.description)
            names = (result.fname(place) or b"" for place in range(result.nfields))
            self.description = self.description or [(name.decode(),) for name in names]
            yield loader.load_rows(0, result.ntuples, tuple)
        self._next_result()  # The sync's.
        self._libpq.exit_pipeline_mode()
        self.is_finished = True

    def _send(self, statement: Statement) -> None:
        query = statement.compile(dialect=self._dialect).construct_expanded_state()
        numbered = query.statement % {name: f"${number}" for number, name in enumerate(query.parameters, 1)}
        dumper = Transformer(self._connection)
        values = dumper.dump_sequence(list(query.parameters.values()), [PyFormat.AUTO] * len(query.parameters))
        self._libpq.send_query_params(numbered.encode(), values, dumper.types, dumper.formats)

    def _receive(self) -> None:
        self._selector.select()
        # Each call reads little at first, and each wait gives the GIL to a busy thread for milliseconds.
        for _ in range(_READS_PER_WAIT):
            self._libpq.consume_input()

    def _next_result(self) -> PGresult | None:
        """None ends the results of one statement. libpq itself would hold the GIL while it waits."""
        while self._libpq.is_busy():
            self._receive()
        result = self._libpq.get_result()
        if result and result.status == ExecStatus.FATAL_ERROR:
            raise psycopg.errors.error_from_result(result)
        return result
