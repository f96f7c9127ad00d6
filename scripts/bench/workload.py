"""The objects that the API benchmark writes: about a kilobyte each, before managedFields."""

from dataclasses import dataclass

from kube import CRDS, Client, Json, until

GROUP = "bench.example.org"
FIELDS = {f"field{number}": "x" * 80 for number in range(10)}
SPEC_SCHEMA = {
    "type": "object",
    "required": list(FIELDS),
    "properties": {name: {"type": "string", "maxLength": 256} for name in FIELDS},
}
VERSION = {
    "name": "v1",
    "served": True,
    "storage": True,
    "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": SPEC_SCHEMA}}},
}
DEFINITION = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": f"widgets.{GROUP}"},
    "spec": {
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"plural": "widgets", "kind": "Widget"},
        "versions": [VERSION],
    },
}


@dataclass
class Workload:
    api_version: str
    kind: str
    path: str
    # The member that holds the fields.
    content: str

    def prepare(self, client: Client) -> None:
        client.request("POST", CRDS, DEFINITION)
        until(lambda: client.request("POST", f"{self.path}?dryRun=All", self.item(0)))
        until(lambda: client.request("GET", f"{self.path}?resourceVersion=0"))

    def item(self, number: int) -> Json:
        return {
            "apiVersion": self.api_version,
            "kind": self.kind,
            "metadata": {"name": f"item-{number}", "labels": {"app": "benchmark"}},
            self.content: FIELDS,
        }

    def item_path(self, number: int) -> str:
        return f"{self.path}/item-{number}"

    def change(self, text: str) -> Json:
        return {self.content: {"field0": text.ljust(80, "x")}}


WORKLOADS = {
    "custom": Workload(
        f"{GROUP}/v1", "Widget", f"/apis/{GROUP}/v1/namespaces/default/widgets", "spec"
    ),
    "configmap": Workload("v1", "ConfigMap", "/api/v1/namespaces/default/configmaps", "data"),
}
