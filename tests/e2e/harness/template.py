"""CAPO's stock clusterctl template, and its variables for the lab."""

import subprocess
from pathlib import Path

from . import ROOT, lab

MODULE = "sigs.k8s.io/cluster-api-provider-openstack"


def stock_template() -> str:
    command = ["go", "list", "-C", ROOT / "embedded/capo", "-m", "-f", "{{.Dir}}", MODULE]
    module = Path(subprocess.check_output(command, text=True).strip())
    return (module / "templates/cluster-template.yaml").read_text()


def template_variables(cloud: lab.Lab, control_planes: int) -> dict[str, str]:
    """For one worker. capo-boot derives the credentials' variables from OS_CLOUD."""
    return {
        "OS_CLOUD": "lab",
        "KUBERNETES_VERSION": lab.KUBERNETES_VERSION,
        "CONTROL_PLANE_MACHINE_COUNT": str(control_planes),
        "WORKER_MACHINE_COUNT": "1",
        "OPENSTACK_CONTROL_PLANE_MACHINE_FLAVOR": lab.FLAVOR,
        "OPENSTACK_NODE_MACHINE_FLAVOR": lab.FLAVOR,
        "OPENSTACK_IMAGE_NAME": lab.IMAGE,
        "OPENSTACK_SSH_KEY_NAME": lab.KEY_PAIR,
        "OPENSTACK_FAILURE_DOMAIN": lab.ZONE,
        "OPENSTACK_DNS_NAMESERVERS": lab.ADDRESS,
        "OPENSTACK_EXTERNAL_NETWORK_ID": cloud.openstack("network", "show", "public")["id"],
    }
