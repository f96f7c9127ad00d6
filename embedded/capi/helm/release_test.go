package helm

import (
	"io"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/kube/fake"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	clientfake "k8s.io/client-go/kubernetes/fake"
)

type fakeCluster struct {
	*action.Configuration
	t *testing.T
}

func newFakeCluster(t *testing.T) fakeCluster {
	cluster := action.NewConfiguration()
	cluster.Releases = storage.Init(driver.NewSecrets(clientfake.NewClientset().CoreV1().Secrets("space")))
	cluster.KubeClient = &fake.PrintingKubeClient{Out: io.Discard}
	cluster.Capabilities = common.DefaultCapabilities
	return fakeCluster{cluster, t}
}

// expect converges on a chart and values, and returns the newest revision.
func (c fakeCluster) expect(changes files, values map[string]any, want outcome, revision int) *releasev1.Release {
	c.t.Helper()
	request := request{Release: "demo", Namespace: "space", Values: values}
	got, err := converge(c.Configuration, request, must(load(chartDirectory(c.t, changes))))
	if err != nil || got != want {
		c.t.Fatalf("got %q and %v, want %q", got, err, want)
	}
	last := must(asV1(must(c.Releases.Last("demo"))))
	if last.Version != revision || !isDeployed(last) {
		c.t.Fatalf("revision %d is %s, want %d deployed", last.Version, last.Info.Status, revision)
	}
	return last
}

func (c fakeCluster) must(err error) {
	if err != nil {
		c.t.Fatal(err)
	}
}

func TestOnlyAChangeMakesARevision(t *testing.T) {
	cluster := newFakeCluster(t)
	values := map[string]any{"greeting": "hi"}
	cluster.expect(nil, values, installed, 1)
	cluster.expect(nil, values, unchanged, 1)

	if got := cluster.expect(nil, nil, upgraded, 2).Manifest; !strings.Contains(got, "hello") {
		t.Errorf("a removed value was kept: %s", got)
	}
	cluster.expect(nil, map[string]any{}, unchanged, 2)

	subchart := files{"charts/inner/Chart.yaml": "{apiVersion: v2, name: inner, version: 1.0.0}"}
	cluster.expect(subchart, nil, upgraded, 3)
	subchart["charts/inner/values.yaml"] = "edited: true"
	cluster.expect(subchart, nil, upgraded, 4)
	cluster.expect(subchart, nil, unchanged, 4)
}

func TestSomebodyElsesUpgradeIsUndone(t *testing.T) {
	cluster := newFakeCluster(t)
	cluster.expect(nil, nil, installed, 1)
	chart := must(load(chartDirectory(t, nil)))
	must(action.NewUpgrade(cluster.Configuration).Run("demo", chart, map[string]any{"greeting": "hi"}))
	cluster.expect(nil, nil, upgraded, 3)
}

func TestAnUnfinishedInstallIsRepeated(t *testing.T) {
	for _, status := range []releasecommon.Status{
		releasecommon.StatusPendingInstall,
		releasecommon.StatusFailed,
		releasecommon.StatusUninstalling,
		releasecommon.StatusUninstalled,
	} {
		cluster := newFakeCluster(t)
		first := cluster.expect(nil, nil, installed, 1)
		first.Info.Status = status
		cluster.must(cluster.Releases.Update(first))
		cluster.expect(nil, nil, installed, 2)
	}
}

func TestAnUnfinishedUpgradeIsRepeated(t *testing.T) {
	for _, status := range []releasecommon.Status{
		releasecommon.StatusPendingUpgrade,
		releasecommon.StatusPendingRollback,
		releasecommon.StatusFailed,
	} {
		cluster := newFakeCluster(t)
		second := cluster.expect(nil, nil, installed, 1)
		second.Version, second.Info.Status = 2, status
		cluster.must(cluster.Releases.Create(second))
		cluster.expect(nil, nil, upgraded, 3)
	}
}
