"""Changes and a repair from a fresh copy of the user's files, then clusterctl's upgrade."""

import shutil

import pytest
from harness import charts, lab
from harness.cluster import PROVIDERS, Cluster, values
from harness.workspace import CAPO_BOOT

MARK = "/etc/second-generation"
OF_PROVIDERS = ["--all-namespaces", "--selector", "cluster.x-k8s.io/provider"]


def settings(workers, mark=False):
    groups = [
        {"name": name, "machineFlavor": lab.FLAVOR, "machineCount": count}
        for name, count in workers.items()
    ]
    settings = values(control_planes=1, node_groups=groups, addons={"enabled": False})
    if mark:
        files = [{"path": MARK, "content": "yes\n"}]
        settings["controlPlane"]["kubeadmConfigSpec"] = {"files": files}
    return settings


@pytest.fixture(scope="module")
def cluster(cloud, workspace):
    """Its directory has only what git would hold, and its kubeconfig is elsewhere."""
    cluster = Cluster(cloud, "day2")
    cluster.write("clouds.yaml", {"clouds": {"openstack": cloud.cloud("lab")}})
    cluster.write("cluster.yaml", settings({"md-0": 0, "old": 1}))
    charts.write_stand_ins(cluster)
    cluster.up()
    cluster.kubeconfig = cluster.kubeconfig.rename(workspace.path / "kubeconfig")
    for state in ("auth", ".capo-boot"):
        shutil.rmtree(cluster.directory / state)
    return cluster


def up(cluster, *options, **expectations):
    return cluster.up("--kubeconfig", cluster.kubeconfig, *options, **expectations)


def servers(cloud, pool):
    return [name for name in cloud.servers().values() if name.startswith(f"day2-{pool}-")]


def generations(cluster):
    kinds = "cluster-api,deployments,daemonsets,mutatingwebhookconfigurations"
    items = cluster.get(kinds, "--all-namespaces")["items"]
    return {item["metadata"]["uid"]: item["metadata"]["generation"] for item in items}


def test_no_change_leaves_every_generation(cluster):
    before = generations(cluster)
    result = up(cluster, "-o", "json")
    assert '"changes":[]' in result.stdout.splitlines()[-1]
    assert len(before) > 20 and generations(cluster) == before


def test_scale_up(cluster):
    cluster.write("cluster.yaml", settings({"md-0": 1, "old": 1}))
    up(cluster)
    cluster.assert_manages_itself(machines=3)


def test_a_group_is_removed_only_with_consent(cluster, cloud):
    cluster.write("cluster.yaml", settings({"md-0": 1}))
    assert "- MachineDeployment day2-old" in up(cluster, exit_code=2).stderr
    assert len(servers(cloud, "old")) == 1
    up(cluster, "--yes")
    assert servers(cloud, "old") == []
    cluster.assert_manages_itself(machines=2)


def test_control_plane_rollout(cluster, cloud):
    before = servers(cloud, "control-plane"), servers(cloud, "md-0")
    cluster.write("cluster.yaml", settings({"md-0": 1}, mark=True))
    up(cluster, "--yes")
    (control_plane,) = servers(cloud, "control-plane")
    assert control_plane not in before[0] and servers(cloud, "md-0") == before[1]
    assert cloud.read_file(control_plane, MARK) == "yes\n"
    cluster.assert_manages_itself(machines=2)


def test_repair_without_providers_or_a_worker(cluster, cloud, workspace):
    (control_plane,), (worker,) = servers(cloud, "control-plane"), servers(cloud, "md-0")
    cluster.kubectl("cordon", control_plane)
    cluster.kubectl("delete", "pods", *OF_PROVIDERS)
    cluster.kubectl("wait", "pods", *OF_PROVIDERS, "--for=condition=Ready", "--timeout=100s")
    workspace.run("openstack", "--os-cloud", "lab", "server", "delete", "--wait", worker)

    up(cluster, "--repair")
    (successor,) = servers(cloud, "md-0")
    assert successor != worker
    cluster.assert_manages_itself(machines=2)
    cluster.assert_nothing_runs_locally()
    pods = cluster.get("pods", *OF_PROVIDERS)["items"]
    hosts = [pod["spec"]["nodeName"] for pod in pods if "deletionTimestamp" not in pod["metadata"]]
    assert hosts == [successor] * len(PROVIDERS)
    assert '"changes":[]' in up(cluster, "-o", "json").stdout.splitlines()[-1]


def offer_an_upgrade(cluster, workspace):
    """Local repositories with a next release of CAPO, and no cert-manager. Returns its version."""
    repositories = []
    for name, provider in cluster.by_name("providers", "--all-namespaces").items():
        major, minor, patch = map(int, provider["version"].removeprefix("v").split("."))
        is_capo = provider["type"] == "InfrastructureProvider"
        series = {"major": major, "minor": minor, "contract": "v1beta1" if is_capo else "v1beta2"}
        metadata = {
            "apiVersion": "clusterctl.cluster.x-k8s.io/v1alpha3",
            "kind": "Metadata",
            "releaseSeries": [series],
        }
        namespace = {"name": provider["metadata"]["namespace"]}
        components = [
            {"apiVersion": "v1", "kind": "Namespace", "metadata": namespace},
            {"apiVersion": "cert-manager.io/v1", "kind": "Issuer", "metadata": {"name": "issuer"}},
        ]
        version = f"v{major}.{minor}.{patch + is_capo}"
        workspace.write(f"repository/{name}/{version}/metadata.yaml", metadata)
        path = workspace.write(f"repository/{name}/{version}/components.yaml", components)
        entry = {"name": provider["providerName"], "type": provider["type"], "url": str(path)}
        repositories.append(entry)
        if is_capo:
            upgrade = version
    absent = workspace.path / "repository/cert-manager/latest/cert-manager.yaml"
    configuration = {"providers": repositories, "cert-manager": {"url": str(absent)}}
    workspace.write("clusterctl.yaml", configuration)
    return upgrade


def test_clusterctl_stops_before_it_harms_a_provider(cluster, workspace, go_tools):
    target = f"openstack:{offer_an_upgrade(cluster, workspace)}"
    command = [go_tools / "clusterctl", "upgrade", "apply", "--infrastructure", target]
    command += ["--config", "clusterctl.yaml", "--kubeconfig", cluster.kubeconfig]
    environment = {"CLUSTERCTL_DISABLE_VERSIONCHECK": "true"}
    before = generations(cluster)
    result = workspace.run(*command, environment=environment, exit_code=1)
    assert "cert-manager" in result.stderr
    assert generations(cluster) == before

    # It is the marker that stops it.
    cluster.kubectl("delete", "configmap", "capo-boot-marker", "--namespace", "cert-manager")
    workspace.run(*command, environment=environment, exit_code=1, timeout=300)
    assert cluster.by_name("deployments", "--namespace", "capo-system") == {}


def test_down_takes_the_record_from_the_cluster(cluster, workspace):
    command = [CAPO_BOOT, "down", cluster.directory, "--yes", "--kubeconfig", cluster.kubeconfig]
    workspace.run(*command, timeout=300)
    assert workspace.run(lab.SCRIPT, "leaks").stdout == ""
