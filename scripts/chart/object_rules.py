"""The known differences outside the nodes' files and commands."""

import json
import re

from cases import dig
from comparison import Comparison, Rule, drop, drop_if_empty

TEMPLATE = re.compile(r"\w+Template/(?P<name>(?P<stem>.+)-[0-9a-f]{8,})")


def template_hashes(case: Comparison) -> None:
    """Renames by the whole name, so a reference to a template that is not there still differs."""
    for side in (case.chart, case.ours):
        text = json.dumps(side)
        for match in filter(None, map(TEMPLATE.fullmatch, side)):
            text = text.replace(f'{match["name"]}"', f'{match["stem"]}-H"')
        side.clear()
        side.update(json.loads(text))


def helm_metadata(case: Comparison) -> None:
    for item in case.chart.values():
        labels, annotations = item["metadata"]["labels"], item["metadata"]["annotations"]
        labels.pop("helm.sh/chart", None)
        drop(labels, f"{case.prefix}/managed-by", "Helm")
        drop(labels, f"{case.prefix}/infrastructure-provider", "openstack")
        drop(annotations, "helm.sh/resource-policy", "keep")
        annotations.pop(f"{case.prefix}/template-checksum", None)


def secret_labels(case: Comparison) -> None:
    for component in ("admission-configuration", "containerd-auth", "cloud-credentials"):
        for chart, _ in case.both(f"Secret/{case.case.name}-{component}", "metadata.labels"):
            drop(chart, f"{case.prefix}/component", component)
            if component == "cloud-credentials":
                drop(chart, f"{case.prefix}/cluster", case.case.name)


def resolved_login(case: Comparison) -> None:
    for chart, ours in case.both(f"Secret/{case.case.name}-cloud-credentials", "data"):
        written, resolved = (side["clouds.yaml"]["clouds"]["openstack"] for side in (chart, ours))
        for key, default in (("identity_api_version", "3"), ("interface", "public")):
            if key not in written:
                drop(resolved, key, default)


def named_credentials(case: Comparison) -> None:
    if name := case.value("cloudCredentialsSecretName"):
        case.ours.pop(f"Secret/{name}", None)


def installation_tag(case: Comparison) -> None:
    for _, ours in case.both("OpenStackCluster/", "spec"):
        drop(ours, "tags", ["capo-boot-id-to-be-minted"])


def certificate_renewal(case: Comparison) -> None:
    if case.value("controlPlane.certificatesExpiryDays") is None:
        for _, ours in case.both("KubeadmControlPlane/", "spec.rollout"):
            drop(ours, "before", {"certificatesExpiryDays": 60})


def provider_id(case: Comparison) -> None:
    instance = "${COREOS_OPENSTACK_INSTANCE_UUID}" if case.flatcar else "{{ instance_id }}"
    argument = {"name": "provider-id", "value": f"openstack:///{instance}"}
    for _, ours in case.nodes():
        for phase in ("initConfiguration", "joinConfiguration"):
            drop(dig(ours, f"{phase}.nodeRegistration.kubeletExtraArgs"), "provider-id", argument)


def api_port(case: Comparison) -> None:
    port = case.value("apiServer.port")
    if port in (None, 6443):
        return
    endpoint = {"bindPort": port}
    for _, ours in case.control_plane():
        drop(ours["initConfiguration"], "localAPIEndpoint", endpoint)
        drop(ours["joinConfiguration"], "controlPlane", {"localAPIEndpoint": endpoint})
    opening = {
        "name": "Kubernetes API port",
        "direction": "ingress",
        "etherType": "IPv4",
        "protocol": "tcp",
        "portRangeMin": port,
        "portRangeMax": port,
        "remoteIPPrefix": "0.0.0.0/0",
    }
    for _, ours in case.both("OpenStackCluster/", "spec.managedSecurityGroups"):
        drop(ours, "controlPlaneNodesSecurityGroupRules", [opening])


def false_wins(case: Comparison) -> None:
    for template, group in case.groups():
        if group.get("machineConfigDrive") is False:
            for chart, _ in case.both(template, "spec.template.spec"):
                if "additionalBlockDevices" not in chart:
                    drop(chart, "configDrive", True)


def leaked_metadata(case: Comparison) -> None:
    pools = dict(case.groups())
    pools[f"OpenStackMachineTemplate/{case.case.name}-control-plane-H"] = case.value("controlPlane")
    shared = case.value("machineMetadata") or {}
    for template, pool in pools.items():
        for key, value in pool.get("machineMetadata", {}).items():
            for other in pools.keys() - {template}:
                if key not in shared and key not in pools[other].get("machineMetadata", {}):
                    for chart, _ in case.both(other, "spec.template.spec"):
                        drop(chart.get("serverMetadata"), key, {"key": key, "value": value})
                        drop_if_empty(chart, "serverMetadata")


def local_device(case: Comparison) -> None:
    path = "spec.template.spec.additionalBlockDevices"
    for chart, _ in case.both("OpenStackMachineTemplate/", path):
        for device in chart:
            if device["storage"]["type"] == "Local":
                drop(device["storage"], "volume", {"availabilityZone": {"from": "Machine"}})


RULES = (
    Rule("Names and labels", template_hashes),
    Rule("Names and labels", helm_metadata),
    Rule("Labels of Secrets", secret_labels),
    Rule("The credentials' Secret", resolved_login),
    Rule("The credentials' Secret", named_credentials),
    Rule("Additions", installation_tag),
    Rule("Additions", certificate_renewal),
    Rule("Additions", provider_id),
    Rule("`apiServer.port`", api_port),
    Rule("A group's `false`, `0` or `null`", false_wins),
    Rule("A pool's `machineMetadata`", leaked_metadata),
    Rule("A `Local` block device", local_device),
)
