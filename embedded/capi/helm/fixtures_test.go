package helm

import (
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"
)

type files = map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFiles(t *testing.T, files files) string {
	directory := t.TempDir()
	for name, text := range files {
		path := filepath.Join(directory, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return directory
}

// chartDirectory writes a chart named greeter, with some files added or replaced.
func chartDirectory(t *testing.T, changes files) string {
	chart := files{
		"Chart.yaml":  "{apiVersion: v2, name: greeter, version: 1.2.3}",
		"values.yaml": "greeting: hello",
		"templates/greeting.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  text: {{ .Values.greeting }} from {{ .Release.Namespace }} on {{ .Capabilities.KubeVersion }}
`,
	}
	maps.Copy(chart, changes)
	return writeFiles(t, chart)
}

func chartArchive(t *testing.T) string {
	return must(chartutil.Save(must(load(chartDirectory(t, nil))), t.TempDir()))
}

// chartServer offers the chart both as a repository and as a registry, each under /charts.
func chartServer(t *testing.T) http.Handler {
	mux := http.NewServeMux()
	serve := func(path, mediaType string, body []byte) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			w.Header().Set("Content-Length", fmt.Sprint(len(body)))
			w.Header().Set("Docker-Content-Digest", digestOf(body))
			_, _ = w.Write(body)
		})
	}
	blob := func(mediaType string, body []byte) map[string]any {
		serve("/v2/charts/greeter/blobs/"+digestOf(body), mediaType, body)
		return map[string]any{"mediaType": mediaType, "digest": digestOf(body), "size": len(body)}
	}
	archive := must(os.ReadFile(chartArchive(t)))
	metadata := `{"apiVersion": "v2", "name": "greeter", "version": "1.2.3", "urls": ["greeter.tgz"]}`

	serve("/charts/index.yaml", "text/yaml", []byte(`{"apiVersion": "v1", "entries": {"greeter": [`+metadata+`]}}`))
	serve("/charts/greeter.tgz", "application/gzip", archive)

	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	manifest := must(json.Marshal(map[string]any{
		"schemaVersion": 2,
		"mediaType":     manifestType,
		"config":        blob(registry.ConfigMediaType, []byte(metadata)),
		"layers":        []any{blob(registry.ChartLayerMediaType, archive)},
	}))
	serve("/v2/charts/greeter/tags/list", "application/json", []byte(`{"tags": ["1.2.3"]}`))
	serve("/v2/charts/greeter/manifests/1.2.3", manifestType, manifest)
	serve("/v2/charts/greeter/manifests/"+digestOf(manifest), manifestType, manifest)
	return mux
}

func digestOf(body []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(body))
}

func caFile(t *testing.T, server *httptest.Server) string {
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return filepath.Join(writeFiles(t, files{"ca.pem": string(certificate)}), "ca.pem")
}
