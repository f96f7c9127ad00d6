"""Starts `capo-boot serve`."""

import base64
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import yaml
from kube import Client, until


@contextmanager
def start(binary: Path, scratch: Path, *options: str) -> Iterator[tuple[Client, list[int]]]:
    """Gives a client and the ids of all processes."""
    kubeconfig = scratch / "auth/local-kubeconfig"
    command = [str(binary), "serve", str(scratch), *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            client = connect(until(kubeconfig.read_text), scratch)
            yield client, [process.pid, *children(process.pid)]
        finally:
            process.terminate()


def children(pid: int) -> list[int]:
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False)
    return [int(child) for child in found.stdout.split()]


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
    return Client(urlsplit(cluster["server"]).port or 443, context)
