package helm

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func templateOf(chart source) request {
	return request{
		Action:      "template",
		Release:     "demo",
		Namespace:   "space",
		Chart:       chart,
		Values:      map[string]any{"greeting": "hi"},
		KubeVersion: "v1.33.4",
	}
}

func TestEverySourceGivesTheChartAndLeavesNoFile(t *testing.T) {
	plain := httptest.NewServer(chartServer(t))
	defer plain.Close()
	secure := httptest.NewTLSServer(chartServer(t))
	defer secure.Close()
	plainRegistry := "oci://" + plain.Listener.Addr().String() + "/charts"
	secureRegistry := "oci://" + secure.Listener.Addr().String() + "/charts/"

	for name, chart := range map[string]source{
		"directory":              {Name: chartDirectory(t, nil)},
		"archive":                {Name: chartArchive(t)},
		"repository":             {Repository: plain.URL + "/charts", Name: "greeter", Version: "1.2.3"},
		"repository, private CA": {Repository: secure.URL + "/charts/", Name: "greeter", CAFile: caFile(t, secure)},
		"registry":               {Repository: plainRegistry, Name: "greeter", Version: "1.2.3", PlainHTTP: true},
		"registry, private CA":   {Repository: secureRegistry, Name: "greeter", CAFile: caFile(t, secure)},
	} {
		t.Run(name, func(t *testing.T) {
			watched := t.TempDir()
			for _, name := range []string{"HOME", "TMPDIR", "XDG_CACHE_HOME", "HELM_CACHE_HOME"} {
				t.Setenv(name, watched)
			}
			t.Chdir(watched)

			got := answer(t.Context(), templateOf(chart))
			if got.Manifest == nil || !strings.Contains(*got.Manifest, "text: hi from space on v1.33.4") {
				t.Errorf("got %+v", got)
			}
			if left := must(os.ReadDir(watched)); len(left) > 0 {
				t.Errorf("left %v", left)
			}
		})
	}
}

func TestAFailureNamesItsStageAndCause(t *testing.T) {
	secure := httptest.NewTLSServer(chartServer(t))
	defer secure.Close()
	host := secure.Listener.Addr().String()
	local := func(changes files) source { return source{Name: chartDirectory(t, changes)} }
	const metadata = "apiVersion: v2\nname: greeter\nversion: 1.2.3\n"

	for _, test := range []struct {
		chart source
		stage stage
		cause string
	}{
		{source{Name: t.TempDir() + "/absent"}, stageChart, "absent"},
		{source{Repository: secure.URL + "/charts", Name: "greeter"}, stageChart, "unknown authority"},
		{source{Repository: "oci://" + host + "/charts", Name: "greeter"}, stageChart, "unknown authority"},
		{source{Repository: secure.URL + "/charts", Name: "greeter", Version: "9.9.9", CAFile: caFile(t, secure)}, stageChart, "9.9.9"},
		{source{Repository: "https://user:hunter2@" + host, Name: "greeter"}, stageChart, host},
		{local(files{"Chart.yaml": metadata + "type: library"}), stageChart, "library"},
		{local(files{"Chart.yaml": metadata + "dependencies: [{name: needed}]"}), stageChart, "needed"},
		{local(files{"Chart.yaml": metadata + "kubeVersion: <1.30"}), stageRender, "v1.33.4"},
		{local(files{"templates/bad.yaml": `{{ fail "no luck" }}`}), stageRender, "no luck"},
	} {
		got := answer(t.Context(), templateOf(test.chart))
		if got.Stage != test.stage || !strings.Contains(got.Error, test.cause) || strings.Contains(got.Error, "hunter2") {
			t.Errorf("%+v: got %+v, want stage %s and %q", test.chart, got, test.stage, test.cause)
		}
	}
}

func TestASilentRepositoryIsAbandoned(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	released := make(chan struct{})
	silent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		cancel()
		<-released
		w.WriteHeader(http.StatusNotFound)
	}))
	defer silent.Close()
	defer close(released)

	got := answer(ctx, templateOf(source{Repository: silent.URL, Name: "greeter"}))
	if got.Stage != stageChart || got.Error != context.Canceled.Error() {
		t.Errorf("got %+v", got)
	}
}
