package helm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
)

// keptRevisions is the default of Helm's command line.
const keptRevisions = 10

type outcome string

const (
	installed outcome = "installed"
	upgraded  outcome = "upgraded"
	unchanged outcome = "unchanged"
	removed   outcome = "removed"
	absent    outcome = "absent"
)

// converge brings a release to the chart and values from any state. It waits for hooks, but not
// for pods, which may need another release before they can run.
func converge(cluster *action.Configuration, request request, chart *chartv2.Chart) (outcome, error) {
	description, err := describe(chart, request.Values)
	if err != nil {
		return "", err
	}
	if request.Edits != "" {
		description += " edits:" + request.Edits
	}
	revisions, err := history(cluster, request.Release)
	if err != nil {
		return "", err
	}
	if len(revisions) > 0 {
		last := revisions[len(revisions)-1]
		if isDeployed(last) && last.Info.Description == description {
			return unchanged, nil
		}
		if !isDeployed(last) && last.Info.Status != releasecommon.StatusFailed {
			// Helm refuses to touch a release that a killed run has left half done.
			last.SetStatus(releasecommon.StatusFailed, "Interrupted while "+last.Info.Status.String())
			if err := cluster.Releases.Update(last); err != nil {
				return "", err
			}
		}
	}
	if err := applyCRDs(cluster, chart, request); err != nil {
		return "", err
	}
	if slices.ContainsFunc(revisions, isDeployed) {
		upgrade := action.NewUpgrade(cluster)
		upgrade.Namespace = request.Namespace
		upgrade.Description = description
		upgrade.Timeout = request.hookTimeout()
		upgrade.WaitStrategy = kube.HookOnlyStrategy
		upgrade.ForceConflicts = true
		upgrade.PostRenderer = request.postRenderer()
		upgrade.ResetValues = true
		upgrade.MaxHistory = keptRevisions
		_, err := upgrade.Run(request.Release, chart, request.Values)
		return upgraded, err
	}
	install := newInstall(cluster, request)
	install.Description = description
	install.CreateNamespace = true
	install.ForceConflicts = true
	install.Replace = true
	install.SkipCRDs = true
	cluster.Releases.MaxHistory = keptRevisions
	_, err = install.Run(chart, request.Values)
	return installed, err
}

// render returns the chart's objects, with its CRDs and hooks, and contacts no cluster.
func render(request request, chart *chartv2.Chart, capabilities *common.Capabilities) (string, error) {
	install := newInstall(action.NewConfiguration(), request)
	install.DryRunStrategy = action.DryRunClient
	install.IncludeCRDs = true
	install.KubeVersion = &capabilities.KubeVersion
	install.APIVersions = capabilities.APIVersions
	result, err := install.Run(chart, request.Values)
	if err != nil {
		return "", err
	}
	rendered, err := asV1(result)
	if err != nil {
		return "", err
	}
	var manifest strings.Builder
	manifest.WriteString(rendered.Manifest)
	for _, hook := range rendered.Hooks {
		fmt.Fprintf(&manifest, "---\n# Source: %s\n%s\n", hook.Path, hook.Manifest)
	}
	return manifest.String(), nil
}

func newInstall(cluster *action.Configuration, request request) *action.Install {
	install := action.NewInstall(cluster)
	install.ReleaseName = request.Release
	install.Namespace = request.Namespace
	install.Timeout = request.hookTimeout()
	install.WaitStrategy = kube.HookOnlyStrategy
	install.PostRenderer = request.postRenderer()
	return install
}

// describe identifies a chart's files and the values, for a revision's description. The stored
// chart lacks its subcharts, and a label would be inherited by somebody else's later revision.
func describe(chart *chartv2.Chart, values map[string]any) (string, error) {
	files := map[string][]byte{}
	for _, file := range chart.Raw {
		files[file.Name] = file.Data
	}
	if values == nil {
		values = map[string]any{}
	}
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode([]any{files, values}); err != nil {
		return "", err
	}
	return fmt.Sprintf("capo-boot sha256:%x", digest.Sum(nil)), nil
}

// history lists a release's revisions, oldest first.
func history(cluster *action.Configuration, name string) ([]*releasev1.Release, error) {
	stored, err := cluster.Releases.History(name)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, err
	}
	revisions := make([]*releasev1.Release, len(stored))
	for i, revision := range stored {
		if revisions[i], err = asV1(revision); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(revisions, func(a, b *releasev1.Release) int { return a.Version - b.Version })
	return revisions, nil
}

func asV1(stored release.Releaser) (*releasev1.Release, error) {
	revision, ok := stored.(*releasev1.Release)
	if !ok {
		return nil, fmt.Errorf("unsupported kind of release %T", stored)
	}
	return revision, nil
}

func isDeployed(revision *releasev1.Release) bool {
	return revision.Info.Status == releasecommon.StatusDeployed
}
