package helm

import (
	"io"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/api/meta"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
)

// Removing one of these would take the users' data with it.
var holdersOfData = []string{"CustomResourceDefinition", "Namespace", "PersistentVolume", "PersistentVolumeClaim"}

// remove uninstalls a release from any state, but for what holds data.
func remove(cluster *action.Configuration, request request) (outcome, error) {
	// Helm's own IgnoreNotFound would take an API that does not answer for a missing release.
	revisions, err := history(cluster, request.Release)
	if err != nil || len(revisions) == 0 {
		return absent, err
	}
	last := revisions[len(revisions)-1]
	if last.Manifest, err = withoutData(last.Manifest); err != nil {
		return "", err
	}
	if last.Info.Status == releasecommon.StatusUninstalling {
		// These hooks have run, and what they need may be gone since.
		for _, hook := range last.Hooks {
			hook.Events = slices.DeleteFunc(hook.Events, func(event releasev1.HookEvent) bool {
				return event == releasev1.HookPreDelete
			})
		}
	}
	if err := cluster.Releases.Update(last); err != nil {
		return "", err
	}
	cluster.KubeClient = servedKindsClient{cluster.KubeClient}
	uninstall := action.NewUninstall(cluster)
	uninstall.Timeout = request.hookTimeout()
	uninstall.WaitStrategy = kube.HookOnlyStrategy
	uninstall.DeletionPropagation = "background"
	_, err = uninstall.Run(request.Release)
	return removed, err
}

func withoutData(manifest string) (string, error) {
	_, documents, err := releaseutil.SortManifests(releaseutil.SplitManifests(manifest), nil, releaseutil.InstallOrder)
	var rest strings.Builder
	for _, document := range documents {
		if !slices.Contains(holdersOfData, document.Head.Kind) {
			rest.WriteString("---\n" + document.Content + "\n")
		}
	}
	return rest.String(), err
}

// servedKindsClient skips objects whose CRD is gone, since they went with it.
type servedKindsClient struct {
	kube.Interface
}

func (c servedKindsClient) Build(manifest io.Reader, validate bool) (kube.ResourceList, error) {
	objects, err := c.Interface.Build(manifest, validate)
	return objects, utilerrors.FilterOut(err, meta.IsNoMatchError)
}
