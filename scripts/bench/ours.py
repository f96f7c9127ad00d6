"""Starts `capo-boot serve`."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from figures import family
from kube import Client, connect, until


@contextmanager
def start(binary: Path, scratch: Path, *options: str) -> Iterator[tuple[Client, list[int]]]:
    """Gives a client and the ids of all processes."""
    kubeconfig = scratch / "auth/local-kubeconfig"
    command = [str(binary), "serve", str(scratch), *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            client = connect(until(kubeconfig.read_text), scratch)
            yield client, family(process.pid)
        finally:
            process.terminate()
