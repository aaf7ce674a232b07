"""A TCP proxy that holds back each request to a database. It knows no protocol, so it also sees a driver's own."""

import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

# Postgres's goodbye, which has no answer.
_TERMINATE = b"X\0\0\0\4"


@dataclass
class Traffic:
    port: int = 0
    # The number of requests on each connection, apart from those of its login.
    requests: list[int] = field(default_factory=list)
    # The longest chain of requests of which each was sent after the one before had been let through.
    round_trips: int = 0


@contextmanager
def proxy(host: str, port: int, hold: Callable[[], object], login_requests: int = 1) -> Iterator[Traffic]:
    """A request is all that a client sends until it gets an answer. `hold` is called before each is passed on."""
    traffic, lock = Traffic(), threading.Lock()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with lock:
                place = len(traffic.requests)
                traffic.requests.append(-login_requests)
            self.was_answered = True
            with socket.create_connection((host, port)) as server, suppress(OSError):
                for end in (server, self.request):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self.answer, args=(server,), daemon=True).start()
                while (data := self.request.recv(1 << 20)) not in (b"", _TERMINATE):
                    if self.was_answered:
                        traffic.requests[place] += 1
                        if traffic.requests[place] > 0:
                            self.wait()
                        self.was_answered = False
                    server.sendall(data)
                server.shutdown(socket.SHUT_RDWR)

        def wait(self) -> None:
            trip = traffic.round_trips + 1
            hold()
            with lock:
                traffic.round_trips = max(traffic.round_trips, trip)

        def answer(self, server: socket.socket) -> None:
            with suppress(OSError):
                while data := server.recv(1 << 20):
                    self.was_answered = True
                    self.request.sendall(data)
                self.request.shutdown(socket.SHUT_RDWR)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 32

    with Server(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.05,), daemon=True).start()
        traffic.port = listener.server_address[1]
        try:
            yield traffic
        finally:
            listener.shutdown()
