"""The known differences in the nodes' files."""

import yaml
from cases import Json, dig
from comparison import Comparison, Rule, drop, drop_if_empty
from sides import ETCD_KEY

WEBHOOKS = "/etc/kubernetes/webhooks"
ENCRYPTION = "/etc/kubernetes/enc"


def files(node: Json) -> Json:
    """Empty if a path is repeated: the files are then a list, to which no rule applies."""
    found = node.get("files")
    return found if isinstance(found, dict) else {}


def default_mirrors(case: Comparison) -> None:
    for chart, _ in case.nodes():
        for host in ("docker.io", "ghcr.io", "nvcr.io", "quay.io", "registry.k8s.io"):
            if host not in (case.value("registryMirrors") or {}):
                files(chart).pop(f"/etc/containerd/certs.d/{host}/hosts.toml", None)


def placeholder_files(case: Comparison) -> None:
    for chart, _ in case.nodes():
        for folder in ("certs.d", "conf.d"):
            files(chart).pop(f"/etc/containerd/{folder}/.keepdir", None)
        drop_if_empty(chart, "files")


def secret_file_mode(case: Comparison) -> None:
    for chart, _ in case.nodes():
        for path in (
            "/etc/kubernetes/admission/configuration.yaml",
            "/etc/containerd/conf.d/auth.toml",
        ):
            if drop(files(chart).get(path), "permissions", "0644"):
                files(chart)[path]["permissions"] = "0600"


def etcd_key(case: Comparison) -> None:
    if not case.value("etcd.encryption.enabled"):
        return
    secret = f"{case.case.name}-etcd-key"
    case.ours.pop(f"Secret/{secret}", None)
    key_file = {
        "path": f"{ENCRYPTION}/key",
        "owner": "root:root",
        "permissions": "0600",
        "contentFrom": {"secret": {"name": secret, "key": "key.base64"}},
    }
    for chart, ours in case.control_plane():
        file = files(chart)[f"{ENCRYPTION}/enc.yaml"]
        if drop(files(ours), f"{ENCRYPTION}/key", key_file) and isinstance(file["content"], str):
            # The chart runs the key's name and value together on one line, which is not YAML.
            mended = "{name: key1, secret: KEY-FROM-SECRET}"
            text = file["content"].replace(f"name: key1secret: {ETCD_KEY}", mended)
            file["content"] = yaml.safe_load(text)


def volumes_for_patches(case: Comparison) -> None:
    """A patch goes only together with a volume that mounts the same folder in the same way."""
    for chart, ours in case.control_plane():
        volumes = dig(ours, "clusterConfiguration.apiServer.extraVolumes")
        for number, name, folder in ((0, "webhooks", WEBHOOKS), (1, "encryption", ENCRYPTION)):
            path = f"/etc/kubernetes/patches/kube-apiserver{number}+strategic.yaml"
            if patch := dig(files(chart).get(path), "content.spec"):
                [mount], [source] = patch["containers"][0]["volumeMounts"], patch["volumes"]
                volume = {**mount, "name": name, "hostPath": source["hostPath"]["path"]}
                if drop(volumes, folder, {**volume, "pathType": "Directory"}):
                    del files(chart)[path]


def kustomization(case: Comparison) -> None:
    if case.value("authWebhook") == "k8s-keystone-auth":
        for chart, _ in case.control_plane():
            files(chart).pop("/etc/kubernetes/keystone-auth/kustomization.yml", None)


def webhook_file_defaults(case: Comparison) -> None:
    for chart, _ in case.control_plane():
        for path, file in files(chart).items():
            if path.startswith(WEBHOOKS):
                file.setdefault("owner", "root:root")
                file.setdefault("permissions", "0644")
                if path.endswith("_webhook_config.yaml"):
                    drop(file["content"], "preferences", {})


def match_condition_version(case: Comparison) -> None:
    key = "matchConditionSubjectAccessReviewVersion"
    for chart, _ in case.control_plane():
        if file := files(chart).get(f"{WEBHOOKS}/authorization_config.yaml"):
            webhook = file["content"]["authorizers"][0]["webhook"]
            if drop(webhook, key, "v1beta1"):
                webhook[key] = "v1"


def flatcar_authorities(case: Comparison) -> None:
    if not case.flatcar:
        return
    for chart, _ in case.nodes():
        for name in case.value("trustedCAs") or {}:
            file = files(chart).pop(f"/usr/local/share/ca-certificates/{name}.crt")
            path = f"/etc/ssl/certs/{name}.pem"
            files(chart)[path] = {**file, "path": path}


def flatcar_file_mode(case: Comparison) -> None:
    if case.flatcar:
        for chart, _ in case.nodes():
            for file in files(chart).values():
                file.setdefault("permissions", "0644")


def flatcar_units(case: Comparison) -> None:
    """Ignores the order of units and of their dependencies, and the name of a drop-in."""
    for sides in case.nodes():
        for ignition in filter(None, (dig(s, "ignition.containerLinuxConfig") for s in sides)):
            config = ignition["additionalConfig"] = yaml.safe_load(ignition["additionalConfig"])
            config["systemd"]["units"].sort(key=lambda unit: unit["name"])
            for unit in config["systemd"]["units"]:
                unit["dropins"] = [settings(item["contents"]) for item in unit.get("dropins", [])]


def settings(unit_file: str) -> list[str]:
    found, section = [], ""
    for line in filter(None, unit_file.splitlines()):
        if line.startswith("["):
            section = line
        else:
            key, _, words = line.partition("=")
            if key in ("After", "Requires"):
                words = " ".join(sorted(words.split()))
            found.append(f"{section} {key}={words}")
    return sorted(found)


RULES = (
    Rule("Registry mirrors", default_mirrors),
    Rule("containerd", placeholder_files),
    Rule("Files from Secrets", secret_file_mode),
    Rule("etcd's key", etcd_key),
    Rule("Commands and mounts", volumes_for_patches),
    Rule("Commands and mounts", kustomization),
    Rule("A webhook's files", webhook_file_defaults),
    Rule("`webhookVersion: v1beta1`", match_condition_version),
    Rule("Flatcar", flatcar_authorities),
    Rule("Flatcar", flatcar_file_mode),
    Rule("Commands and mounts", flatcar_units),
)
