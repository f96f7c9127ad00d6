"""A cluster that Cluster API takes for provisioned, though it has no cloud, machine or endpoint."""

from harness.kubernetes import secret

CORE = "cluster.x-k8s.io"
PLANES = "controlplane.cluster.x-k8s.io"
BOOTSTRAP = "bootstrap.cluster.x-k8s.io"
INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io"


def definition():
    """A control plane with no controller. Its status is no subresource, so it moves along."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    labels = {f"{CORE}/v1beta2": "v1", f"clusterctl.{CORE}": ""}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"readyplanes.{PLANES}", "labels": labels},
        "spec": {
            "group": PLANES,
            "scope": "Namespaced",
            "names": {"kind": "ReadyPlane", "plural": "readyplanes"},
            "versions": [version],
        },
    }


def machineless_cluster(namespace, name):
    def item(api_version, kind, **fields):
        metadata = {"namespace": namespace, "name": name}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}

    def reference(group, kind):
        return {"apiGroup": group, "kind": kind, "name": name}

    authority = secret(f"{name}-ca", note="stands for a CA")
    authority["metadata"]["namespace"] = namespace
    server = {"flavor": "absent", "image": {"filter": {"name": "absent"}}}
    machine = {
        "clusterName": name,
        "version": "v1.34.0",
        "bootstrap": {"configRef": reference(BOOTSTRAP, "KubeadmConfigTemplate")},
        "infrastructureRef": reference(INFRASTRUCTURE, "OpenStackMachineTemplate"),
    }
    pool = {"clusterName": name, "replicas": 0, "selector": {}, "template": {"spec": machine}}
    initialized = {"initialization": {"controlPlaneInitialized": True}}
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}},
        authority,
        item(f"{PLANES}/v1", "ReadyPlane", spec={}, status=initialized),
        item(
            f"{CORE}/v1beta2", "Cluster", spec={"controlPlaneRef": reference(PLANES, "ReadyPlane")}
        ),
        item(
            f"{BOOTSTRAP}/v1beta2",
            "KubeadmConfigTemplate",
            spec={"template": {"spec": {"preKubeadmCommands": ["true"]}}},
        ),
        item(
            f"{INFRASTRUCTURE}/v1beta1",
            "OpenStackMachineTemplate",
            spec={"template": {"spec": server}},
        ),
        item(f"{CORE}/v1beta2", "MachineDeployment", spec=pool),
    ]
