"""The load generator. While the clock runs it sends ready-made bytes and parses no JSON."""

import json
import re
import select
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPResponse

from kube import PATIENCE_SECONDS, Client, Json, RefusedError

# Above a TLS record's size, so that nothing is left in the library where epoll cannot see it.
READ_BYTES = 1 << 15
CONTENT_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
CONTINUE = re.compile(rb'"continue":"([^"]+)"')


def encode(client: Client, method: str, path: str, body: Json | None = None) -> bytes:
    content = json.dumps(body).encode() if body else b""
    media_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
    headers = {
        "Host": "127.0.0.1",
        "User-Agent": "benchmark",
        "Content-Type": media_type,
        "Content-Length": str(len(content)),
        **client.headers,
    }
    lines = [f"{method} {path} HTTP/1.1", *map(": ".join, headers.items()), "", ""]
    return "\r\n".join(lines).encode() + content


class Connection:
    """HTTP/1.1, kept alive."""

    def __init__(self, client: Client) -> None:
        plain = socket.create_connection(("127.0.0.1", client.port), PATIENCE_SECONDS)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = client.context.wrap_socket(plain, server_hostname="127.0.0.1")
        self.client = client
        self.received = b""
        # This takes the session tickets out of the way.
        self.get("/version")

    def close(self) -> None:
        self.socket.close()

    def get(self, path: str) -> bytes:
        self.socket.sendall(encode(self.client, "GET", path))
        with HTTPResponse(self.socket) as response:
            response.begin()
            body = response.read()
        if response.status >= 300:
            raise RefusedError(f"GET {path}: {response.status} {body[:300]!r}")
        return body

    def send(self, request: bytes) -> None:
        self.received = b""
        self.socket.sendall(request)

    def receive(self) -> None:
        data = self.socket.recv(READ_BYTES)
        if not data:
            raise ConnectionError(f"closed after {self.received[-300:]!r}")
        self.received += data

    def has_head(self) -> bool:
        if b"\r\n\r\n" not in self.received:
            return False
        if not self.received.startswith(b"HTTP/1.1 20"):
            raise RefusedError(repr(self.received[:1000]))
        return True

    def has_answer(self) -> bool:
        if not self.has_head():
            return False
        head, _, body = self.received.partition(b"\r\n\r\n")
        length = CONTENT_LENGTH.search(head)
        return len(body) == int(length[1]) if length else body.endswith(b"\r\n0\r\n\r\n")


class Pool:
    def __init__(self, connections: list[Connection], poller: select.epoll) -> None:
        self.connections = {connection.socket.fileno(): connection for connection in connections}
        self.poller = poller
        for descriptor in self.connections:
            poller.register(descriptor, select.EPOLLIN)

    def readable(self) -> list[int]:
        ready = self.poller.poll(PATIENCE_SECONDS)
        if not ready:
            raise TimeoutError("the server has stopped answering")
        return [descriptor for descriptor, _ in ready]

    def write(self, requests: list[bytes]) -> None:
        """Keeps one request in flight on each connection, until all have succeeded."""
        waiting = iter(requests)
        for connection, first in zip(self.connections.values(), waiting, strict=False):
            connection.send(first)
        unanswered = len(requests)
        while unanswered:
            for descriptor in self.readable():
                connection = self.connections[descriptor]
                connection.receive()
                if connection.has_answer():
                    unanswered -= 1
                    if request := next(waiting, None):
                        connection.send(request)

    def watch(self, request: bytes) -> None:
        for descriptor, connection in self.connections.items():
            connection.send(request)
            while not connection.has_head():
                connection.receive()
            # Told once for each arrival, though it stays unread.
            self.poller.modify(descriptor, select.EPOLLIN | select.EPOLLET)

    def delays(self, writer: Connection, change: bytes) -> list[float]:
        """The seconds from sending `change` until its event reaches each watcher's socket.

        Nothing is read meanwhile, or the last watchers would be waiting for the generator.
        """
        arrivals: dict[int, float] = {}
        began = time.perf_counter()
        writer.send(change)
        while len(arrivals) < len(self.connections):
            ready = self.readable()
            now = time.perf_counter()
            for descriptor in ready:
                arrivals.setdefault(descriptor, now - began)
        return list(arrivals.values())

    def read_events(self) -> None:
        """Checks that what has reached each watcher is a modification."""
        for watcher in self.connections.values():
            watcher.received = b""
            # An event ends with a line feed, and so does the chunk that holds its end.
            while not watcher.received.endswith(b"\n\r\n"):
                watcher.receive()
            if b'"MODIFIED"' not in watcher.received:
                raise RefusedError(repr(watcher.received[:1000]))


@contextmanager
def pool(client: Client, size: int) -> Iterator[Pool]:
    with ExitStack() as stack:
        connections = [stack.enter_context(closing(Connection(client))) for _ in range(size)]
        yield Pool(connections, stack.enter_context(select.epoll()))


def pages(connection: Connection, path: str) -> list[bytes]:
    """Follows a list's continue tokens."""
    bodies = [connection.get(path)]
    while token := CONTINUE.search(bodies[-1][:1000] + bodies[-1][-1000:]):
        bodies.append(connection.get(f"{path}&continue={token[1].decode()}"))
    return bodies
