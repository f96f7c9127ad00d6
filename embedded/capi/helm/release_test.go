package helm

import (
	"errors"
	"io"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/kube/fake"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/cli-runtime/pkg/resource"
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

// notingClient notes the manifests that it is given. Each that names a CRD holds one object.
type notingClient struct {
	kube.Interface
	seen                    strings.Builder
	created                 int
	buildError, createError error
}

func (c fakeCluster) noting() *notingClient {
	client := &notingClient{Interface: c.KubeClient}
	c.KubeClient = client
	return client
}

func (c *notingClient) Build(manifest io.Reader, _ bool) (kube.ResourceList, error) {
	text := string(must(io.ReadAll(manifest)))
	c.seen.WriteString(text)
	if strings.HasPrefix(text, "crd:") {
		return kube.ResourceList{&resource.Info{Name: text}}, nil
	}
	return nil, c.buildError
}

func (c *notingClient) Create(objects kube.ResourceList, _ ...kube.ClientCreateOption) (*kube.Result, error) {
	c.created += len(objects)
	return &kube.Result{}, c.createError
}

func TestAnUpgradeAppliesTheCRDsThatAreEnabled(t *testing.T) {
	cluster := newFakeCluster(t)
	client := cluster.noting()
	cluster.expect(nil, nil, installed, 1)
	chart := files{
		"Chart.yaml": `{apiVersion: v2, name: greeter, version: 1.2.4,
dependencies: [{name: inner, version: 1.0.0, condition: inner.enabled}]}`,
		"crds/outer.yaml":              "crd: outer",
		"charts/inner/Chart.yaml":      "{apiVersion: v2, name: inner, version: 1.0.0}",
		"charts/inner/crds/inner.yaml": "crd: inner",
	}
	values := map[string]any{"inner": map[string]any{"enabled": false}}
	cluster.expect(chart, values, upgraded, 2)
	cluster.expect(chart, values, unchanged, 2)
	if seen := client.seen.String(); client.created != 1 || !strings.Contains(seen, "crd: outer") {
		t.Errorf("applied %d of %s", client.created, seen)
	}

	client.createError = errors.Join(apierrors.NewConflict(schema.GroupResource{}, "theirs", io.EOF))
	cluster.expect(chart, nil, upgraded, 3)
	if client.created != 3 {
		t.Errorf("tried %d", client.created)
	}
}

func TestAnUninstallEndsFromAnyState(t *testing.T) {
	hook := files{"templates/hook.yaml": `{apiVersion: v1, kind: ConfigMap,
metadata: {name: farewell, annotations: {helm.sh/hook: pre-delete}}}`}
	request := request{Release: "demo", Namespace: "space"}
	for status, runsHook := range map[releasecommon.Status]bool{
		releasecommon.StatusDeployed:       true,
		releasecommon.StatusPendingInstall: true,
		releasecommon.StatusUninstalling:   false,
		releasecommon.StatusUninstalled:    false,
	} {
		cluster := newFakeCluster(t)
		first := cluster.expect(hook, nil, installed, 1)
		first.Info.Status = status
		cluster.must(cluster.Releases.Update(first))
		client := cluster.noting()
		client.buildError = utilerrors.NewAggregate([]error{&meta.NoKindMatchError{}})

		for _, want := range []outcome{removed, absent} {
			if got, err := remove(cluster.Configuration, request); err != nil || got != want {
				t.Errorf("%s: got %q and %v, want %q", status, got, err, want)
			}
		}
		if strings.Contains(client.seen.String(), "farewell") != runsHook {
			t.Errorf("%s: saw %s", status, client.seen.String())
		}
	}
}

func TestAnUninstallLeavesWhatHoldsData(t *testing.T) {
	cluster := newFakeCluster(t)
	claim := files{"templates/claim.yaml": "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}"}
	cluster.expect(claim, nil, installed, 1)
	client := cluster.noting()
	must(remove(cluster.Configuration, request{Release: "demo", Namespace: "space"}))
	if seen := client.seen.String(); strings.Contains(seen, "Claim") || !strings.Contains(seen, "ConfigMap") {
		t.Errorf("deleted %s", seen)
	}
}
