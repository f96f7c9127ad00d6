"""Real kubectl and clusterctl against `capo-boot serve`. It needs no cloud and no root."""

import contextlib
import json

import pytest
from harness.kubernetes import Api, holds, secret
from harness.machineless import definition, machineless_cluster
from harness.workspace import CAPO_BOOT, wait_until


def namespace(text):
    metadata = {"name": "demo", "labels": {"note": text}}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}


def cluster(pods):
    """Its OpenStackCluster does not exist, so no controller calls a cloud."""
    group = "infrastructure.cluster.x-k8s.io"
    return {
        "apiVersion": "cluster.x-k8s.io/v1beta2",
        "kind": "Cluster",
        "metadata": {"name": "demo"},
        "spec": {
            "clusterNetwork": {"pods": {"cidrBlocks": [pods]}},
            "infrastructureRef": {"apiGroup": group, "kind": "OpenStackCluster", "name": "absent"},
        },
    }


@contextlib.contextmanager
def serving(workspace, directory):
    with workspace.start(CAPO_BOOT, "serve", directory) as (process, log):
        kubeconfig = workspace.path / directory / "auth/local-kubeconfig"
        wait_until("serve", lambda: kubeconfig.exists() or process.poll() is not None, timeout=120)
        assert process.poll() is None, log.read_text()
        yield process, Api(workspace, kubeconfig)


@pytest.fixture(scope="module")
def server(workspace):
    with serving(workspace, "local") as started:
        yield started


@pytest.fixture(scope="module")
def api(server):
    return server[1]


@pytest.fixture(scope="module")
def clusterctl(workspace, go_tools):
    def run(api, *arguments):
        command = [go_tools / "clusterctl", *arguments, "--kubeconfig", api.kubeconfig]
        environment = {"CLUSTERCTL_DISABLE_VERSIONCHECK": "true"}
        return workspace.run(*command, "--namespace", "moving", environment=environment).stdout

    return run


def apply(api, manifest, *options, **expectations):
    path = api.workspace.write("object.yaml", manifest)
    return api.kubectl("apply", "-f", path, *options, **expectations)


def rows(table):
    return [line.split() for line in table.stdout.splitlines()]


@pytest.mark.parametrize(
    ("kind", "first", "second", "path", "expected"),
    [
        ("namespace", namespace("one"), namespace("two"), "{.metadata.labels.note}", "two"),
        ("secret", secret("demo", note="one"), secret("demo", note="two"), "{.data.note}", "dHdv"),
        (
            "cluster",
            cluster("10.1.0.0/16"),
            cluster("10.2.0.0/16"),
            "{.spec.clusterNetwork.pods.cidrBlocks[*]}",
            "10.2.0.0/16",
        ),
    ],
    ids=["namespace", "secret", "cluster"],
)
def test_apply_get_and_delete(api, kind, first, second, path, expected):
    assert apply(api, first).stdout.endswith("/demo created\n")
    assert apply(api, second).stdout.endswith("/demo configured\n")
    assert api.kubectl("get", kind, "demo", f"-o=jsonpath={path}").stdout == expected
    table = [line.split()[0] for line in api.kubectl("get", kind).stdout.splitlines()]
    assert table[0] == "NAME" and "demo" in table
    api.kubectl("delete", kind, "demo")
    assert "NotFound" in api.kubectl("get", kind, "demo", exit_code=1).stderr


def test_the_controllers_reconcile_a_cluster(api):
    apply(api, cluster("10.1.0.0/16"))
    finalizer = "--for=jsonpath={.metadata.finalizers[0]}=cluster.cluster.x-k8s.io"
    api.kubectl("wait", "cluster/demo", finalizer, "--timeout=60s")
    api.kubectl("delete", "cluster/demo")
    assert api.by_name("clusters") == {}


def test_a_webhooks_refusal_reaches_kubectl(api):
    assert "invalid CIDR address" in apply(api, cluster("10.1.0.0/99"), exit_code=1).stderr
    assert api.by_name("clusters") == {}


def test_create_label_patch_and_describe(api):
    api.kubectl("create", "configmap", "made", "--from-literal=a=1")
    api.kubectl("create", "secret", "generic", "made", "--from-literal=a=1")
    assert api.secret("made") == {"a": "1"}
    api.kubectl("label", "configmap/made", "tier=web")
    api.kubectl("patch", "configmap/made", "-p", '{"data": {"b": "2"}}')
    api.kubectl("patch", "configmap/made", "--type=merge", "-p", '{"data": {"a": null}}')
    copy = [{"op": "copy", "from": "/data/b", "path": "/data/c"}]
    api.kubectl("patch", "configmap/made", "--type=json", "-p", json.dumps(copy))
    made = api.get("configmap/made")
    assert made["data"] == {"b": "2", "c": "2"}
    table = rows(api.kubectl("get", "configmaps", "-l", "tier=web"))
    assert [row[:2] for row in table] == [["NAME", "DATA"], ["made", "2"]]

    subject = {"kind": "ConfigMap", "namespace": "default", "name": "made"}
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "seen"}, "message": "Hello."}
    event["involvedObject"] = subject | {"uid": made["metadata"]["uid"]}
    api.kubectl("create", "-f", api.workspace.write("event.yaml", event))
    description = api.kubectl("describe", "configmap/made").stdout
    assert "tier=web" in description and "Hello." in description


def test_diff_and_server_side_apply(api):
    apply(api, namespace("one"), "--server-side", "--field-manager=first")
    path = api.workspace.write("changed.yaml", namespace("two"))
    difference = api.kubectl("diff", "-f", path, exit_code=1).stdout
    assert "-    note: one\n+    note: two\n" in difference
    second = ["--server-side", "--field-manager=second"]
    assert 'conflict with "first"' in apply(api, namespace("two"), *second, exit_code=1).stderr
    apply(api, namespace("two"), *second, "--force-conflicts")
    assert api.kubectl("diff", "-f", path, *second).stdout == ""


def test_a_misspelt_field_is_refused(api):
    misspelt = cluster("10.1.0.0/16")
    misspelt["spec"]["pause"] = True
    assert 'unknown field "spec.pause"' in apply(api, misspelt, exit_code=1).stderr


def test_explain_and_api_resources(api):
    explanation = api.kubectl("explain", "machinedeployment.spec.replicas").stdout
    assert "FIELD: replicas <integer>" in explanation and "desired machines" in explanation
    assert "stringData" in api.kubectl("explain", "secret").stdout
    resources = rows(api.kubectl("api-resources"))
    assert ["clusters", "cl", "cluster.x-k8s.io/v1beta2", "true", "Cluster"] in resources
    assert ["namespaces", "ns", "v1", "false", "Namespace"] in resources


def wait_until_initialized(api):
    condition = "--for=condition=ControlPlaneInitialized"
    api.kubectl("-n=moving", "wait", "cluster/demo", condition, "--timeout=90s")
    provisioned = "--for=jsonpath={.status.initialization.infrastructureProvisioned}=true"
    api.kubectl("-n=moving", "wait", "cluster/demo", provisioned, "--timeout=90s")


def test_clusterctl_describes_a_cluster(api, clusterctl):
    apply(api, definition())
    apply(api, machineless_cluster("moving", "demo"))
    wait_until_initialized(api)
    wait_until("a MachineSet", lambda: api.by_name("machinesets", "-n=moving"), timeout=90)
    tree = clusterctl(api, "describe", "cluster", "demo")
    for line in ("Cluster moving/demo", "ReadyPlane moving/demo", "MachineDeployment demo"):
        assert line in tree
    assert "ControlPlaneInitialized" in api.kubectl("-n=moving", "describe", "cluster").stdout


def test_clusterctl_moves_a_cluster_away_and_back(api, clusterctl, workspace):
    def contents(side):
        kinds = "cluster-api,readyplanes,secrets"
        items = side.get(kinds, "-n=moving")["items"]
        uids = {item["metadata"]["uid"] for item in items}
        for item in items:
            assert all(o["uid"] in uids for o in item["metadata"].get("ownerReferences", []))
        return {(i["kind"], i["metadata"]["name"]): i.get("spec", i.get("data")) for i in items}

    before = contents(api)
    assert {"Cluster", "MachineSet", "ReadyPlane", "Secret"} <= {kind for kind, _ in before}
    with serving(workspace, "other") as (_, other):
        # clusterctl moves only into a server that lists every provider of the source.
        assert "infrastructure-openstack" in other.by_name("providers", "--all-namespaces")
        apply(other, definition())
        for source, target in ((api, other), (other, api)):
            clusterctl(source, "move", "--to-kubeconfig", target.kubeconfig)
            wait_until_initialized(target)
            assert contents(source) == {}
            assert contents(target) == before
            assert not holds(target.get("cluster/demo", "-n=moving"), "Paused")


def test_scale(api):
    pool = ["-n=moving", "machinedeployment/demo"]
    # So that no Machine is made.
    api.kubectl("annotate", *pool, "cluster.x-k8s.io/paused=")
    api.kubectl("scale", *pool, "--replicas=2")
    refusal = api.kubectl("scale", *pool, "--current-replicas=1", "--replicas=3", exit_code=1)
    assert "Expected replicas to be 1, was 2" in refusal.stderr
    api.kubectl("scale", *pool, "--current-replicas=2", "--replicas=3")
    assert api.get(*pool)["spec"]["replicas"] == 3


def test_sigterm_leaves_nothing_running(server, workspace):
    process, api = server
    assert len(workspace.controllers()) == 2
    process.terminate()
    assert process.wait(30) == 0
    assert workspace.controllers() == []
    assert not api.kubeconfig.exists()
