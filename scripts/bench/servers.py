"""Starts the real etcd and kube-apiserver, on their usual ports."""

import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kube import Client, until

API_PORT = 6443
TOKEN = "benchmark"


@dataclass
class Servers:
    programs: Path
    keys: Path

    @classmethod
    def prepare(cls, programs: Path, keys: Path) -> "Servers":
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=peer"
        files = "-addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.crt"
        openssl = ["openssl", *request.split(), *files.split()]
        subprocess.run(openssl, cwd=keys, check=True, capture_output=True)
        subprocess.run(["openssl", "genrsa", "-out", keys / "accounts.key"], check=True)
        (keys / "tokens").write_text(f"{TOKEN},admin,1,system:masters\n")
        return cls(programs, keys)

    @contextmanager
    def start(self, scratch: Path, *etcd_arguments: str) -> Iterator[tuple[Client, list[int]]]:
        """Gives a client and the ids of both processes."""
        context = ssl.create_default_context(cafile=self.keys / "tls.crt")
        client = Client(API_PORT, context, {"Authorization": f"Bearer {TOKEN}"})
        with (
            self.spawn(
                scratch, self.programs / "etcd", f"--data-dir={scratch}/etcd", *etcd_arguments
            ) as etcd,
            self.spawn(
                scratch,
                self.programs / "kube-apiserver",
                "--etcd-servers=http://127.0.0.1:2379",
                "--bind-address=127.0.0.1",
                "--advertise-address=192.0.2.1",
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=10.0.0.0/24",
                "--tls-cert-file=tls.crt",
                "--tls-private-key-file=tls.key",
                "--token-auth-file=tokens",
                "--service-account-issuer=peer",
                "--service-account-key-file=accounts.key",
                "--service-account-signing-key-file=accounts.key",
            ) as api_server,
        ):
            until(lambda: client.request("GET", "/readyz"))
            yield client, [etcd, api_server]

    @contextmanager
    def spawn(self, scratch: Path, program: Path, *arguments: str) -> Iterator[int]:
        """Runs `program` among the keys, with its log in `scratch`, and gives its id."""
        with (
            (scratch / f"{program.name}.log").open("w") as log,
            subprocess.Popen([program, *arguments], cwd=self.keys, stderr=log) as process,
        ):
            try:
                yield process.pid
            finally:
                process.kill()
