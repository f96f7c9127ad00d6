package helm

import (
	"bytes"
	"fmt"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// applyCRDs applies a chart's crds/, which Helm would never upgrade. A definition that somebody
// else has changed stays theirs, and the API server refuses one that drops a stored version.
func applyCRDs(cluster *action.Configuration, chart *chartv2.Chart, request request) error {
	files, err := enabledCRDs(chart, request.Values)
	if err != nil {
		return err
	}
	var applied kube.ResourceList
	for _, file := range files {
		crds, err := cluster.KubeClient.Build(bytes.NewReader(file.File.Data), false)
		if err != nil {
			return fmt.Errorf("%s: %w", file.Filename, err)
		}
		for _, crd := range crds {
			const serverSide, force = true, false
			option := kube.ClientCreateOptionServerSideApply(serverSide, force)
			if _, err := cluster.KubeClient.Create(kube.ResourceList{crd}, option); apierrors.IsConflict(err) {
				cluster.Logger().Warn("leaving a CRD to whoever changed it", "crd", crd.Name)
			} else if err != nil {
				return fmt.Errorf("%s: %w", file.Filename, err)
			}
		}
		applied = append(applied, crds...)
	}
	if len(applied) == 0 {
		return nil
	}
	waiter, err := cluster.KubeClient.GetWaiter(kube.HookOnlyStrategy)
	if err != nil {
		return err
	}
	if err := waiter.Wait(applied, request.hookTimeout()); err != nil {
		return err
	}
	if clients, ok := cluster.RESTClientGetter.(*clients); ok {
		clients.mapper.Reset()
	}
	return nil
}

// enabledCRDs leaves out those of the subcharts that the values turn off.
func enabledCRDs(chart *chartv2.Chart, values map[string]any) ([]chartv2.CRD, error) {
	// A copy, because finding them changes the chart.
	var files []*archive.BufferedFile
	for _, file := range chart.Raw {
		files = append(files, &archive.BufferedFile{Name: file.Name, Data: file.Data})
	}
	copied, err := loader.LoadFiles(files)
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(copied, values); err != nil {
		return nil, err
	}
	return copied.CRDObjects(), nil
}
