"""An API server, through real kubectl."""

import base64


class Api:
    def __init__(self, workspace, kubeconfig):
        self.workspace = workspace
        self.kubeconfig = kubeconfig

    def kubectl(self, *arguments, **expectations):
        command = ["kubectl", "--kubeconfig", self.kubeconfig, *arguments]
        return self.workspace.run(*command, **expectations)

    def get(self, *arguments):
        return self.kubectl("get", *arguments, "-o", "json").json()

    def by_name(self, kind, *options):
        return {item["metadata"]["name"]: item for item in self.get(kind, *options)["items"]}

    def secret(self, name, *options):
        return decode_secret(self.get("secret", name, *options))

    def ready_nodes(self):
        return {name for name, node in self.by_name("nodes").items() if holds(node, "Ready")}


def decode_secret(secret):
    return {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}


def holds(item, condition):
    conditions = item.get("status", {}).get("conditions", [])
    return any(entry["type"] == condition and entry["status"] == "True" for entry in conditions)


def secret(name, **data):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}
