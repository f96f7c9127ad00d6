"""Starts the real etcd and kube-apiserver, on their usual ports."""

import ssl
import subprocess
import sys
from collections.abc import Iterator, Sequence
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
    def prepare(cls, programs: Path, keys: Path, names: Sequence[str] = ()) -> "Servers":
        """Makes one key and certificate, for loopback and `names`, that serve every purpose."""
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=peer"
        subjects = ",DNS:".join(["IP:127.0.0.1", *names])
        files = f"-addext subjectAltName={subjects} -keyout tls.key -out tls.crt"
        openssl = ["openssl", *request.split(), *files.split()]
        subprocess.run(openssl, cwd=keys, check=True, capture_output=True)
        (keys / "tokens").write_text(f"{TOKEN},admin,1,system:masters\n")
        return cls(programs, keys)

    @contextmanager
    def start(self, scratch: Path) -> Iterator[tuple[Client, list[int]]]:
        """Gives a client and the ids of both processes, once they are ready."""
        with self.launch(scratch) as (client, pids):
            until(lambda: client.request("GET", "/readyz"))
            yield client, pids

    @contextmanager
    def launch(
        self, scratch: Path, etcd_flags: Sequence[str] = (), api_flags: Sequence[str] = ()
    ) -> Iterator[tuple[Client, list[int]]]:
        """As `start`, without waiting."""
        context = ssl.create_default_context(cafile=self.keys / "tls.crt")
        client = Client(API_PORT, context, {"Authorization": f"Bearer {TOKEN}"})
        with (
            self.spawn(
                scratch, self.programs / "etcd", f"--data-dir={scratch}/etcd", *etcd_flags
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
                "--service-account-key-file=tls.crt",
                "--service-account-signing-key-file=tls.key",
                *api_flags,
            ) as api_server,
        ):
            yield client, [etcd, api_server]

    @contextmanager
    def spawn(self, scratch: Path, program: Path, *arguments: str) -> Iterator[int]:
        """Runs `program` among the keys, with its log in `scratch`, and gives its id."""
        log_file = scratch / f"{program.name}.log"
        with (
            log_file.open("w") as log,
            subprocess.Popen([program, *arguments], cwd=self.keys, stderr=log) as process,
        ):
            try:
                yield process.pid
            finally:
                if process.poll() is not None:
                    print(f"{program.name} ended early:", log_file.read_text(), file=sys.stderr)
                process.kill()
