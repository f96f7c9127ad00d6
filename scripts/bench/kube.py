"""The little of a Kubernetes client that the benchmarks need."""

import base64
import http.client
import json
import select
import ssl
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import yaml

Json = dict[str, Any]
T = TypeVar("T")

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
SHORTEST_PAUSE_SECONDS = 0.002
LONGEST_PAUSE_SECONDS = 0.1
PATIENCE_SECONDS = 60
PARALLEL_REQUESTS = 8


class RefusedError(OSError):
    """The server answered, but not with success."""


class NotFoundError(RefusedError):
    """With 404."""


@dataclass
class Client:
    port: int
    context: ssl.SSLContext
    headers: dict[str, str] = field(default_factory=dict)
    host: str = "127.0.0.1"
    # Connections are kept, because a handshake at each poll would slow the server down.
    idle: list[http.client.HTTPSConnection] = field(default_factory=list)

    def request(self, method: str, path: str, body: Json | None = None) -> bytes:
        """A PATCH is a server-side apply."""
        media_type = "application/apply-patch+yaml" if method == "PATCH" else "application/json"
        headers = {"Content-Type": media_type, **self.headers}
        connection = self.connection()
        try:
            connection.request(method, path, json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            answer = response.read()
        except http.client.HTTPException as error:
            raise ConnectionError(f"{method} {path}") from error
        self.idle.append(connection)
        if response.status >= 300:
            kind = NotFoundError if response.status == 404 else RefusedError
            raise kind(f"{method} {path}: {response.status} {answer[:300]!r}")
        return answer

    def connection(self) -> http.client.HTTPSConnection:
        with suppress(IndexError):
            kept = self.idle.pop()
            # One that can be read from has been closed by the server.
            if kept.sock and not select.select([kept.sock], [], [], 0)[0]:
                return kept
        return http.client.HTTPSConnection(
            self.host, self.port, timeout=PATIENCE_SECONDS, context=self.context
        )

    def get(self, path: str) -> Json:
        answer: Json = json.loads(self.request("GET", path))
        return answer

    def apply(self, item: Json) -> None:
        """Tries until it is accepted.

        kube-apiserver holds back a POST for two seconds if its CRD is new, but not an apply.
        """
        until(lambda: self.request("PATCH", f"{path_of(item)}?fieldManager=benchmark", item))

    def apply_all(self, items: list[Json]) -> None:
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            list(pool.map(self.apply, items))


def path_of(item: Json) -> str:
    """For kinds whose plural only adds an s."""
    version, metadata = item["apiVersion"], item["metadata"]
    scope = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    root = "apis" if "/" in version else "api"
    return f"/{root}/{version}{scope}/{item['kind'].lower()}s/{metadata['name']}"


def connect(kubeconfig: str, scratch: Path) -> Client:
    config = yaml.safe_load(kubeconfig)
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority = base64.b64decode(cluster["certificate-authority-data"])
    context.load_verify_locations(cadata=authority.decode())
    identity = scratch / "client.pem"
    keys = ("client-certificate-data", "client-key-data")
    identity.write_bytes(b"".join(base64.b64decode(user[key]) for key in keys))
    context.load_cert_chain(identity)
    server = urlsplit(cluster["server"])
    return Client(server.port or 443, context, host=str(server.hostname))


# Runs a server in a folder, and gives a client and the ids of all processes.
Starter = Callable[[Path], AbstractContextManager[tuple[Client, list[int]]]]


def until(attempt: Callable[[], T], patience: float = PATIENCE_SECONDS) -> T:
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
        if waited > patience:
            raise TimeoutError(problem)
        time.sleep(min(LONGEST_PAUSE_SECONDS, SHORTEST_PAUSE_SECONDS + waited / 50))
