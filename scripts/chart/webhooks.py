"""Brings objects to one API version, through the real webhooks in `capo-boot serve`."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cases import Json
from programs import ProgramError, kubeconfig, run

PATIENCE_SECONDS = 120
READ_AS = {
    "Cluster": "clusters.v1beta2.cluster.x-k8s.io",
    "MachineDeployment": "machinedeployments.v1beta2.cluster.x-k8s.io",
    "MachineHealthCheck": "machinehealthchecks.v1beta2.cluster.x-k8s.io",
    "KubeadmControlPlane": "kubeadmcontrolplanes.v1beta2.controlplane.cluster.x-k8s.io",
    "KubeadmConfigTemplate": "kubeadmconfigtemplates.v1beta2.bootstrap.cluster.x-k8s.io",
    "OpenStackCluster": "openstackclusters.v1beta1.infrastructure.cluster.x-k8s.io",
    "OpenStackMachineTemplate": "openstackmachinetemplates.v1beta1.infrastructure.cluster.x-k8s.io",
    "Secret": "secrets",
}


@contextmanager
def serve(binary: Path, home: Path) -> Iterator[None]:
    log = home / "serve.log"
    command = [str(binary), "serve", str(home / "serve")]
    with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr) as process:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not kubeconfig(home).exists():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise ProgramError(f"serve did not start: {log.read_text()}")
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


def create(objects: list[Json], home: Path) -> None:
    """Strictly, since a field that the server dropped would hide a difference."""
    items = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    run("kubectl", "create", "--validate=strict", "--filename=-", home=home, stdin=items)


def create_namespace(name: str, home: Path) -> None:
    run("kubectl", "create", "namespace", name, home=home)


def convert(objects: list[Json], namespace: str, home: Path) -> list[Json]:
    """Gives the objects as stored. Those of other kinds than READ_AS come back as they are."""
    known = [item for item in objects if item["kind"] in READ_AS]
    clusters = [item for item in known if item["kind"] == "Cluster"]
    for item in known:
        item["metadata"]["namespace"] = namespace
    for cluster in clusters:
        cluster["spec"]["paused"] = True
    stored = [item for item in objects if item not in known]
    # No controller changes an object whose Cluster is absent, so the Cluster comes last.
    for batch in ([item for item in known if item not in clusters], clusters):
        create(batch, home)
        names = [f"{READ_AS[item['kind']]}/{item['metadata']['name']}" for item in batch]
        answer = json.loads(run("kubectl", "get", "-n", namespace, "-ojson", *names, home=home))
        stored += answer.get("items", [answer])
    return stored
