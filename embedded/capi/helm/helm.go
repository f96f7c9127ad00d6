// Package helm installs, downloads, renders or uninstalls one chart with Helm's SDK.
package helm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/helmpath"

	"capo-boot/embedded/host/parent"
)

const defaultTimeout = 5 * time.Minute

type request struct {
	Action         string         `json:"action"`
	Kubeconfig     string         `json:"kubeconfig"`
	Release        string         `json:"release"`
	Namespace      string         `json:"namespace"`
	Chart          source         `json:"chart"`
	Values         map[string]any `json:"values"`
	KubeVersion    string         `json:"kubeVersion"`
	TimeoutSeconds uint32         `json:"timeoutSeconds"`
	// Edits is a digest of what the parent changes in the rendered objects, if anything.
	Edits string `json:"edits"`
}

func (r request) timeout() time.Duration {
	if r.TimeoutSeconds == 0 {
		return defaultTimeout
	}
	return time.Duration(r.TimeoutSeconds) * time.Second
}

// hookTimeout ends first, so that Helm can say which hook it was waiting for.
func (r request) hookTimeout() time.Duration {
	return r.timeout() * 3 / 4
}

// stage tells the parent where a failure lies, and so whether another try may help.
type stage string

const (
	stageChart   stage = "chart"
	stageRender  stage = "render"
	stageCluster stage = "cluster"
)

type reply struct {
	Outcome      outcome `json:"outcome,omitempty"`
	ChartVersion string  `json:"chartVersion,omitempty"`
	Manifest     *string `json:"manifest,omitempty"`
	Archive      []byte  `json:"archive,omitempty"`
	Error        string  `json:"error,omitempty"`
	Stage        stage   `json:"stage,omitempty"`
}

func failure(stage stage, err error) reply {
	return reply{Error: err.Error(), Stage: stage}
}

// Run answers the request on stdin.
func Run() error {
	var request request
	closed, err := parent.Receive(&request)
	if err != nil {
		return err
	}
	if !slices.Contains([]string{"install", "pull", "template", "uninstall"}, request.Action) {
		return fmt.Errorf("unknown action %q", request.Action)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	go func() {
		<-closed
		cancel(errors.New("stdin was closed"))
	}()
	reply := answer(ctx, request)
	if err := parent.Send(reply); err != nil {
		return err
	}
	if reply.Error != "" {
		return errors.New(reply.Error)
	}
	return nil
}

func answer(ctx context.Context, request request) reply {
	late := fmt.Errorf("not done after %s", request.timeout())
	ctx, cancel := context.WithTimeoutCause(ctx, request.timeout(), late)
	defer cancel()

	home, err := os.MkdirTemp("", "capo-boot-helm-")
	if err != nil {
		return failure(stageChart, err)
	}
	defer os.RemoveAll(home)
	// Parts of the SDK take their directories from the environment alone.
	for _, name := range []string{helmpath.CacheHomeEnvVar, helmpath.ConfigHomeEnvVar, helmpath.DataHomeEnvVar} {
		if err := os.Setenv(name, home); err != nil {
			return failure(stageChart, err)
		}
	}

	if request.Action == "uninstall" {
		outcome, err := abandonable(ctx, func() (outcome, error) { return uninstall(request) })
		if err != nil {
			return failure(stageCluster, err)
		}
		return reply{Outcome: outcome}
	}
	path, err := abandonable(ctx, request.Chart.fetch)
	if err != nil {
		return failure(stageChart, err)
	}
	if request.Action == "pull" {
		archive, err := os.ReadFile(path)
		if err != nil {
			return failure(stageChart, err)
		}
		return reply{Archive: archive}
	}
	work, blamed := install, stageCluster
	if request.Action == "template" {
		work, blamed = template, stageRender
	}
	result, err := abandonable(ctx, func() (reply, error) { return work(request, path), nil })
	if err != nil {
		return failure(blamed, err)
	}
	return result
}

func template(request request, path string) reply {
	chart, err := load(path)
	if err != nil {
		return failure(stageChart, err)
	}
	capabilities := common.Capabilities{KubeVersion: common.DefaultCapabilities.KubeVersion}
	if request.KubeVersion != "" {
		version, err := common.ParseKubeVersion(request.KubeVersion)
		if err != nil {
			return failure(stageRender, fmt.Errorf("Kubernetes version %q: %w", request.KubeVersion, err))
		}
		capabilities.KubeVersion = *version
	}
	manifest, err := render(request, chart, &capabilities)
	if err != nil {
		return failure(stageRender, err)
	}
	return reply{Manifest: &manifest}
}

func install(request request, path string) reply {
	chart, err := load(path)
	if err != nil {
		return failure(stageChart, err)
	}
	cluster, err := connect(request)
	if err != nil {
		return failure(stageCluster, err)
	}
	outcome, err := converge(cluster, request, chart)
	if err == nil {
		return reply{Outcome: outcome, ChartVersion: chart.Metadata.Version}
	}
	// Helm's errors have no types. If the chart fails without the cluster too, the fault is its own.
	// It is loaded again because Helm changes a chart as it renders.
	if chart, loadErr := load(path); loadErr == nil && cluster.Capabilities != nil {
		if _, renderErr := render(request, chart, cluster.Capabilities); renderErr != nil {
			return failure(stageRender, err)
		}
	}
	return failure(stageCluster, err)
}

func uninstall(request request) (outcome, error) {
	cluster, err := connect(request)
	if err != nil {
		return "", err
	}
	return remove(cluster, request)
}

// abandonable stops waiting for work that cannot be cancelled. The process ends soon afterwards.
func abandonable[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		var nothing T
		return nothing, context.Cause(ctx)
	}
}
