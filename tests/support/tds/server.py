"""The stand-in's listener, the faults that tests order from it, and its record of what it received."""

import contextlib
import socket
import ssl
import threading
import time
from collections import deque

import trustme

from support.tds import channel, replies, requests
from support.tds.database import Database, SqlError

_BEGIN, _COMMIT = 5, 7


class StandIn:
    """Tests reach this through a proxy, so everything is a method."""

    def __init__(self):
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.maximum_version = ssl.TLSVersion.TLSv1_2
        trustme.CA().issue_cert("127.0.0.1").configure_cert(self._tls)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._databases = {}
        # Each connection has a thread of its own.
        self._session = threading.local()
        self.reset()
        threading.Thread(target=self._accept, daemon=True).start()

    def port(self):
        return self._listener.getsockname()[1]

    def add_database(self, name, duckdb_path, times=None):
        self._databases[name] = Database(name, duckdb_path, times)
        return name

    def reset(self):
        self._logins, self._statements, self._lock_timeouts = [], [], []
        self._login_faults, self._query_faults = deque(), deque()

    def logins(self):
        return self._logins

    def statements(self):
        """Each statement's text and parameters."""
        return self._statements

    def lock_timeouts(self):
        """The values of SET LOCK_TIMEOUT, which is not among the statements."""
        return self._lock_timeouts

    def fail_logins(self, *faults):
        """Refuse the next logins, each with an error's number and message, or leave them unanswered with "silence"."""
        self._login_faults.extend(faults)

    def fail_queries(self, *faults):
        """Spoil the next queries, each with an error's number and message or with one of these words.

        "drop" closes the connection among the rows, and "stall" stops there. "hang" answers only a cancellation, and
        "silence" not even that. "lock" hangs until the session's lock timeout, if it has one.
        """
        self._query_faults.extend(faults)

    def _accept(self):
        while True:
            threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with connection, contextlib.suppress(OSError):
            client = channel.Channel(connection)
            self._session.socket, self._session.lock_timeout = connection, -1
            database = self._log_in(client)
            while database:
                kind, body = client.receive()
                if kind == channel.ATTENTION:
                    client.send(replies.done(replies.CANCELLED))
                elif kind == channel.TRANSACTION:
                    self._answer_transaction(client, requests.without_headers(body))
                elif kind == channel.BATCH:
                    self._answer_query(client, database, requests.without_headers(body).decode("utf-16-le"), [])
                else:
                    self._answer_call(client, database, *requests.parse_call(requests.without_headers(body)))

    def _log_in(self, client):
        client.send(replies.prelogin(requests.prelogin_options(client.receive()[1])))
        client.start_tls(self._tls)
        login = requests.parse_login(client.receive()[1])
        self._logins.append(login)
        if self._login_faults:
            if (fault := self._login_faults.popleft()) == "silence":
                self._fall_silent()
            refusal = replies.error(*fault)
        elif login.database not in self._databases:
            refusal = replies.error(18456, "Login failed: the database was not found, or you may not connect to it.")
        else:
            client.send(replies.login_accepted(login))
            return self._databases[login.database]
        client.send(refusal + replies.done(replies.FAILED))
        return None

    def _fall_silent(self):
        while self._session.socket.recv(4096):
            pass
        raise ConnectionResetError

    def _answer_transaction(self, client, request):
        if request[0] == _BEGIN:
            self._statements.append(("BEGIN TRANSACTION", []))
            client.send(replies.transaction_begun() + replies.done())
        else:
            begins_another = replies.transaction_begun() if request[3] & 1 else b""
            client.send(replies.transaction_ended(committed=request[0] == _COMMIT) + begins_another + replies.done())

    def _answer_call(self, client, database, procedure, arguments):
        match procedure, arguments:
            case "sp_prepexec", [_, _, tsql, *parameters]:
                self._answer_query(client, database, tsql, parameters, replies.procedure_finished(handle=1))
            case "sp_executesql", [tsql, *declared]:
                self._answer_query(client, database, tsql, declared[1:], replies.procedure_finished())
            case "sp_unprepare", _:
                client.send(replies.procedure_finished())
            case _:
                # The drivers ask about types, and manage without an answer.
                refusal = replies.error(2812, f"There is no procedure {procedure}.")
                client.send(refusal + replies.done(replies.FAILED, kind=replies.DONE_PROCEDURE))

    def _answer_query(self, client, database, tsql, parameters, procedure_end=b""):
        setting_done = b""
        if tsql.startswith("SET LOCK_TIMEOUT "):
            setting, _, tsql = tsql.partition("; ")
            # A setting that is made inside a procedure ends with it.
            if not procedure_end:
                self._session.lock_timeout = int(setting.split()[-1])
                self._lock_timeouts.append(self._session.lock_timeout)
            if not tsql:
                client.send(procedure_end or replies.done())
                return
            setting_done = replies.done(replies.MORE)
        self._statements.append((tsql, parameters))
        if tsql.endswith(" TRANSACTION"):
            client.send(procedure_end or replies.done())
            return
        fault = self._query_faults.popleft() if self._query_faults else None
        if fault == "silence":
            self._fall_silent()
        if fault == "hang" or (fault == "lock" and self._session.lock_timeout < 0):
            return
        if fault == "lock":
            time.sleep(self._session.lock_timeout / 1000)
            fault = (1222, "Lock request time out period exceeded.")
        try:
            if isinstance(fault, tuple):
                raise SqlError(*fault)
            columns, rows = self._about_server(tsql) or database.query(tsql, parameters)
            answer, status, count = replies.result_set(columns, rows), replies.COUNTED, len(rows)
        except SqlError as error:
            answer, status, count = replies.error(*error.args), replies.FAILED, 0
        if fault in ("drop", "stall"):
            client.send(answer[: len(answer) // 2], complete=False)
            if fault == "stall":
                self._fall_silent()
            raise ConnectionResetError
        if procedure_end:
            client.send(answer + replies.done(status | replies.MORE, count, replies.DONE_IN_PROCEDURE) + procedure_end)
        else:
            client.send(setting_done + answer + replies.done(status, count))

    def _about_server(self, tsql):
        return {
            "SELECT @@LOCK_TIMEOUT": ([("", "int")], [(self._session.lock_timeout,)]),
            "SELECT name FROM sys.databases": ([("name", "varchar")], [(name,) for name in self._databases]),
        }.get(tsql)
