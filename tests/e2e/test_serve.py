"""Real kubectl against `capo-boot serve`. It needs no cloud and no root."""

import pytest
from harness.kubernetes import Api, secret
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


@pytest.fixture(scope="module")
def server(workspace):
    with workspace.start(CAPO_BOOT, "serve", "local") as (process, log):
        kubeconfig = workspace.path / "local/auth/local-kubeconfig"
        wait_until("serve", lambda: kubeconfig.exists() or process.poll() is not None, timeout=120)
        assert process.poll() is None, log.read_text()
        yield process


@pytest.fixture(scope="module")
def api(workspace, server):
    return Api(workspace, workspace.path / "local/auth/local-kubeconfig")


def apply(api, manifest, **expectations):
    return api.kubectl("apply", "-f", api.workspace.write("object.yaml", manifest), **expectations)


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


def test_sigterm_leaves_nothing_running(server, api, workspace):
    assert len(workspace.controllers()) == 2
    server.terminate()
    assert server.wait(30) == 0
    assert workspace.controllers() == []
    assert not api.kubeconfig.exists()
