package helm

import (
	"io"
	"slices"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
)

// remove uninstalls a release from any state, and waits until its objects are gone.
func remove(cluster *action.Configuration, request request) (outcome, error) {
	// Helm's own IgnoreNotFound would take an API that does not answer for a missing release.
	revisions, err := history(cluster, request.Release)
	if err != nil || len(revisions) == 0 {
		return absent, err
	}
	if last := revisions[len(revisions)-1]; last.Info.Status == releasecommon.StatusUninstalling {
		// These hooks have run, and what they need may be gone since.
		for _, hook := range last.Hooks {
			hook.Events = slices.DeleteFunc(hook.Events, func(event releasev1.HookEvent) bool {
				return event == releasev1.HookPreDelete
			})
		}
		if err := cluster.Releases.Update(last); err != nil {
			return "", err
		}
	}
	cluster.KubeClient = servedKindsClient{cluster.KubeClient}
	uninstall := action.NewUninstall(cluster)
	uninstall.Timeout = request.hookTimeout()
	uninstall.WaitStrategy = kube.HookOnlyStrategy
	uninstall.DeletionPropagation = "background"
	_, err = uninstall.Run(request.Release)
	return removed, err
}

// servedKindsClient skips objects whose CRD is gone, since they went with it.
type servedKindsClient struct {
	kube.Interface
}

func (c servedKindsClient) Build(manifest io.Reader, validate bool) (kube.ResourceList, error) {
	objects, err := c.Interface.Build(manifest, validate)
	return objects, utilerrors.FilterOut(err, meta.IsNoMatchError)
}
