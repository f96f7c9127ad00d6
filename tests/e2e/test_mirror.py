"""A site with no internet and a registry of its own, which a bundle fills."""

import pytest
from harness import host_tools, images, lookups
from harness.airgap import FIRST, AirGappedCluster
from harness.registries import Mirror
from harness.secrecy import files_holding
from harness.workspace import CAPO_BOOT


@pytest.fixture(scope="module")
def mirror(bare_cloud, workspace):
    with Mirror(workspace).running() as mirror:
        yield mirror


@pytest.fixture(scope="module")
def planned(bare_cloud, mirror):
    cluster = AirGappedCluster(bare_cloud, "mirror")
    cluster.write("capo-boot.yaml", {"mirror": mirror.settings()})
    return cluster


@pytest.fixture(scope="module")
def bundle(planned):
    return planned.create_bundle(FIRST, workers=0)


@pytest.fixture(scope="module")
def cluster(planned, bundle):
    planned.up("--bundle", bundle.path)
    return planned


def assert_mirrored(mirror, bundle):
    found = {image.reference: mirror.digest(image) for image in bundle.images}
    assert found == bundle.entry("capo-boot.lock.json")["images"]


def test_the_bundle_is_whole_and_covers_the_directory(planned, bundle):
    planned.verify(bundle)
    bundle.assert_locks_the_digests_of_the_source()


def test_skopeo_copies_an_image_out_of_the_bundle(workspace, bundle):
    image = bundle.images[-1]
    (entry,) = (
        entry
        for entry in bundle.entry("index.json")["manifests"]
        if entry["digest"] == image.digest
    )
    name = entry["annotations"]["org.opencontainers.image.ref.name"]
    skopeo = [host_tools.require("skopeo"), "--insecure-policy", "--tmpdir", workspace.path]
    workspace.run(*skopeo, "copy", f"oci-archive:{bundle.path}:{name}", "dir:copied")
    assert images.digest_of((workspace.path / "copied/manifest.json").read_bytes()) == image.digest


def test_check_names_an_image_that_the_empty_mirror_lacks(workspace, planned, bundle):
    refusal = workspace.run(CAPO_BOOT, "check", planned.directory, exit_code=2)
    assert any(image.without_host in refusal.stderr for image in bundle.images), refusal.stderr


def test_the_cluster_manages_itself_and_runs_the_add_on(cluster):
    cluster.assert_manages_itself(machines=1)
    assert cluster.running_greeter_version() == FIRST


def test_the_mirror_has_the_same_digests(cluster, mirror, bundle):
    assert_mirrored(mirror, bundle)


def test_a_second_push_copies_nothing(workspace, cluster, bundle):
    command = [CAPO_BOOT, "bundle", "push", bundle.path, cluster.directory, "-o", "json"]
    result = workspace.run(*command).json()
    assert result["skipped"] and not result["copied"]


def test_check_passes_with_the_filled_mirror(workspace, cluster):
    workspace.run(CAPO_BOOT, "check", cluster.directory)


def test_a_worker_added_with_kubectl_gets_its_images(cluster):
    cluster.add_worker_that_runs_pods()


def test_a_second_bundle_upgrades_the_add_on(cluster, mirror, bundle):
    second = cluster.upgrade_greeter(bundle)
    second.assert_locks_the_digests_of_the_source()
    assert_mirrored(mirror, second)


def test_no_outside_name_was_looked_up(cluster, mirror):
    lookups.assert_only(cluster.cloud, mirror.HOST)


def test_the_password_is_not_printed_or_logged(cluster, mirror):
    assert files_holding(mirror.password, cluster.printed_and_logged()) == []
