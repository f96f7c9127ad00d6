"""The little of a Kubernetes client that the benchmarks need."""

import http.client
import json
import ssl
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
SHORTEST_PAUSE_SECONDS = 0.002
LONGEST_PAUSE_SECONDS = 0.05
PATIENCE_SECONDS = 60


class RefusedError(OSError):
    """The server answered, but not with success."""


@dataclass
class Client:
    port: int
    context: ssl.SSLContext
    headers: dict[str, str] = field(default_factory=dict)

    def request(self, method: str, path: str, body: Json | None = None) -> bytes:
        headers = {"Content-Type": "application/json", **self.headers}
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.context)
        with closing(connection):
            connection.request(method, path, json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            answer = response.read()
        if response.status >= 300:
            raise RefusedError(f"{method} {path}: {response.status} {answer[:300]!r}")
        return answer

    def get(self, path: str) -> Json:
        answer: Json = json.loads(self.request("GET", path))
        return answer


# Runs a server in a folder, and gives a client and the ids of all processes.
Starter = Callable[[Path], AbstractContextManager[tuple[Client, list[int]]]]


def until(attempt: Callable[[], T]) -> T:
    """Repeats `attempt` until it gives something and raises no OSError.

    The pause grows with the wait, so that asking takes little processor time from a slow starter.
    """
    began = time.monotonic()
    while True:
        problem: OSError | None = None
        try:
            if result := attempt():
                return result
        except OSError as error:
            problem = error
        waited = time.monotonic() - began
        if waited > PATIENCE_SECONDS:
            raise TimeoutError(problem)
        time.sleep(min(LONGEST_PAUSE_SECONDS, SHORTEST_PAUSE_SECONDS + waited / 20))
