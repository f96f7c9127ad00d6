"""Upstream's components, fitted to the peer: without cert-manager, and as clusterctl marks them."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from kube import Json

CLUSTERCTL = "clusterctl.cluster.x-k8s.io"


class Provider(NamedTuple):
    # Also that of its stock manager.
    name: str
    short_name: str
    type: str
    namespace: str
    # Of its webhooks, when it runs as a host process.
    port: int


PROVIDERS = [
    Provider("cluster-api", "cluster-api", "CoreProvider", "capi-system", 9441),
    Provider(
        "bootstrap-kubeadm", "kubeadm", "BootstrapProvider", "capi-kubeadm-bootstrap-system", 9442
    ),
    Provider(
        "control-plane-kubeadm",
        "kubeadm",
        "ControlPlaneProvider",
        "capi-kubeadm-control-plane-system",
        9443,
    ),
    Provider(
        "infrastructure-openstack", "openstack", "InfrastructureProvider", "capo-system", 9444
    ),
]
SERVICE_NAMES = [f"*.{provider.namespace}.svc" for provider in PROVIDERS]


@dataclass
class Components:
    # What embedded/capi/cmd/components writes.
    folder: Path
    # Holds tls.crt and tls.key, for every webhook.
    keys: Path

    def for_host(self) -> list[Json]:
        """The CRDs and the webhook configurations, for managers that run as host processes."""
        objects = self.other_crds()
        for provider in PROVIDERS:
            for item in self.release(provider):
                for client in webhook_clients(item):
                    path = client.pop("service")["path"]
                    client["url"] = f"https://127.0.0.1:{provider.port}{path}"
                if is_crd(item) or "webhooks" in item:
                    objects.append(item)
        return objects

    def for_cluster(self) -> list[list[Json]]:
        """Everything, in stages that must follow each other."""
        objects = self.other_crds()
        objects += [item for provider in PROVIDERS for item in self.release(provider)]
        stages: list[list[Json]] = [[], [], []]
        for item in objects:
            if item["kind"] == "Namespace" or is_crd(item):
                stages[0].append(item)
            elif item["kind"] == "Certificate":
                stages[1].append(self.secret(item))
            elif item["kind"] != "Issuer":
                stages[2 if item["kind"] == "Deployment" else 1].append(item)
        stages[2] += self.inventory()
        return stages

    def inventory(self) -> list[Json]:
        """clusterctl moves objects only to where it finds the same providers listed."""
        return [
            {
                "apiVersion": f"{CLUSTERCTL}/v1alpha3",
                "kind": "Provider",
                "metadata": {"name": provider.name, "namespace": provider.namespace},
                "providerName": provider.short_name,
                "type": provider.type,
                "version": self.version(provider),
            }
            for provider in PROVIDERS
        ]

    def version(self, provider: Provider) -> str:
        (deployment,) = (
            item
            for item in self.read(f"{provider.name}-components")
            if item["kind"] == "Deployment"
        )
        image: str = deployment["spec"]["template"]["spec"]["containers"][0]["image"]
        return image.rpartition(":")[2]

    def release(self, provider: Provider) -> list[Json]:
        objects: list[Json] = self.read(f"{provider.name}-crds")
        objects += self.read(f"{provider.name}-components")
        for item in objects:
            item["metadata"].setdefault("labels", {})[CLUSTERCTL] = ""
            for client in webhook_clients(item):
                client["caBundle"] = self.encoded("tls.crt")
        return objects

    def other_crds(self) -> list[Json]:
        return [self.read("image-crd"), self.read("inventory-crd")]

    def secret(self, certificate: Json) -> Json:
        namespace, name = certificate["metadata"]["namespace"], certificate["spec"]["secretName"]
        return {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"namespace": namespace, "name": name},
            "data": {file: self.encoded(file) for file in ("tls.crt", "tls.key")},
        }

    def encoded(self, file: str) -> str:
        return base64.b64encode((self.keys / file).read_bytes()).decode()

    def read(self, name: str) -> Any:
        return json.loads((self.folder / f"{name}.json").read_bytes())


def is_crd(item: Json) -> bool:
    return bool(item["kind"] == "CustomResourceDefinition")


def webhook_clients(item: Json) -> list[Json]:
    conversion = item.get("spec", {}).get("conversion", {}).get("webhook")
    webhooks = [conversion] if conversion else item.get("webhooks", [])
    return [webhook["clientConfig"] for webhook in webhooks]
