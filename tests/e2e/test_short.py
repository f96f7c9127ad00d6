"""One control plane and no workers, from values, with an application credential and Helm."""

import os
import shutil
from pathlib import Path

import pytest
import yaml
from harness import charts
from harness.cluster import Cluster, values
from harness.kubernetes import decode_secret
from harness.secrecy import files_holding, part_of_key

CLOUD = ("--os-cloud", "lab-appcred")
# Ten years, less a week.
LIFETIME_SECONDS = (3650 - 7) * 24 * 3600


@pytest.fixture(scope="module")
def cloud_secret(cloud):
    return cloud.cloud("lab-appcred")["auth"]["application_credential_secret"]


@pytest.fixture(scope="module")
def unpivoted(cloud, workspace):
    cluster = Cluster(cloud, "short")
    with charts.in_repository(workspace, "cni") as cni:
        addons = {
            "cni": {"calico": {"chart": cni}},
            "openstack": {
                "ccm": {"chart": charts.in_registry(workspace, "cloud-controller")},
                "csiCinder": {"chart": charts.in_directory(cluster.directory, "storage")},
            },
            "metricsServer": {"enabled": False},
        }
        cluster.write("cluster.yaml", values(control_planes=1, node_groups=[], addons=addons))
        cluster.up(*CLOUD, "--no-pivot")
        yield cluster


@pytest.fixture(scope="module")
def inventory(cloud, unpivoted):
    """What the cloud held before the pivot."""
    return cloud.inventory()


@pytest.fixture(scope="module")
def cluster(unpivoted, inventory):
    unpivoted.up(*CLOUD)
    return unpivoted


@pytest.fixture(scope="module")
def ca_keys(cluster):
    names = ("ca", "etcd", "proxy", "sa")
    return [part_of_key(cluster.secret(f"{cluster.name}-{name}")["tls.key"]) for name in names]


def test_no_pivot_keeps_the_state_and_installs_no_provider(unpivoted, cloud_secret):
    assert len(unpivoted.ready_nodes()) == 1
    assert not [name for name in unpivoted.by_name("namespaces") if name.startswith("cap")]
    assert not [name for name in unpivoted.by_name("crds") if name.endswith("cluster.x-k8s.io")]
    assert files_holding(cloud_secret, (unpivoted.directory / ".capo-boot").rglob("*"))
    unpivoted.assert_nothing_runs_locally()


def test_the_next_up_pivots_and_creates_nothing(cluster, cloud, inventory):
    cluster.assert_manages_itself(machines=1)
    cluster.assert_nothing_runs_locally()
    assert cloud.inventory() == inventory


def test_up_on_a_finished_cluster_creates_nothing(cluster, cloud, inventory):
    cluster.up(*CLOUD)
    cluster.assert_nothing_runs_locally()
    assert cloud.inventory() == inventory


def test_helm_lists_each_release_installed_once(cluster, workspace):
    options = ["--kubeconfig", cluster.kubeconfig, "--all-namespaces", "-o", "json"]
    releases = workspace.run("helm", "list", *options).json()
    found = {(item["name"], item["chart"], item["status"], item["revision"]) for item in releases}
    assert found == {
        ("cni-calico", "cni-1.0.0", "deployed", "1"),
        ("ccm-openstack", "cloud-controller-1.0.0", "deployed", "1"),
        ("csi-cinder", "storage-1.0.0", "deployed", "1"),
    }


def test_the_cloud_controller_has_working_credentials(cluster, cloud, workspace):
    pod = ["--namespace", "openstack-system", "daemonset/lab-cloud-controller-manager"]
    cluster.kubectl("rollout", "status", *pod, "--timeout=60s")
    mounted = {}
    for name in ("cloud.conf", "clouds.yaml", "cacert"):
        text = cluster.kubectl("exec", *pod, "--", "cat", f"/etc/config/{name}").stdout
        mounted[name] = workspace.write(f"mounted/{name}", text)
    assert "ca-file=/etc/config/cacert" in mounted["cloud.conf"].read_text().replace('"', "")
    command = ["env", f"OS_CLIENT_CONFIG_FILE={mounted['clouds.yaml']}", "openstack"]
    options = ["--os-cloud", "openstack", "--os-cacert", mounted["cacert"]]
    servers = workspace.run(*command, *options, "server", "list", "-f", "json").json()
    assert [server["ID"] for server in servers] == list(cloud.servers())


def test_cinder_is_the_default_storage_class(cluster):
    (storage_class,) = cluster.by_name("storageclasses").values()
    annotations = storage_class["metadata"]["annotations"]
    assert annotations["storageclass.kubernetes.io/is-default-class"] == "true"
    assert storage_class["provisioner"] == "cinder.csi.openstack.org"


def test_webhook_certificates_last_ten_years(cluster, workspace):
    for provider in cluster.by_name("providers", "--all-namespaces").values():
        options = ["--namespace", provider["metadata"]["namespace"]]
        (secret,) = cluster.by_name("secrets", *options).values()
        path = workspace.write("webhook.pem", decode_secret(secret)["tls.crt"])
        workspace.run("openssl", "x509", "-in", path, "-noout", "-checkend", LIFETIME_SECONDS)


def test_another_directory_cannot_take_the_same_name(cluster, cloud, workspace, inventory):
    twin = workspace.path / "elsewhere" / cluster.name
    shutil.copytree(cluster.directory, twin, ignore=shutil.ignore_patterns(".capo-boot", "auth"))
    refusal = workspace.up(twin, *CLOUD, exit_code=2)
    assert "k8s-clusterapi-cluster-default-short" in refusal.stderr
    assert cloud.inventory() == inventory


def test_the_directory_is_bound_to_its_project(cluster, cloud, inventory):
    refusal = cluster.up("--os-cloud", "lab-admin", exit_code=2)
    assert "project" in refusal.stderr
    assert cloud.inventory() == inventory


def test_the_recovery_file_has_the_cluster_ca(cluster, ca_keys):
    path = cluster.directory / "auth/recovery.yaml"
    assert list(yaml.safe_load_all(path.read_text()))
    assert files_holding(ca_keys[0], [path])
    assert path.stat().st_mode & 0o077 == 0


def test_no_secret_is_printed_logged_or_left(cluster, cloud, workspace, cloud_secret, ca_keys):
    printed = list(workspace.path.glob(f"output/*-{Path(os.environ['CAPO_BOOT']).name}.*"))
    assert printed
    files = [*printed, *workspace.path.glob("**/.capo-boot/**/*")]
    for secret in (cloud_secret, cloud.cloud("lab-admin")["auth"]["password"], *ca_keys):
        assert files_holding(secret, files) == []
