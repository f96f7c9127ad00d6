package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func renderValue(t *testing.T, value string) (release, error) {
	directory := t.TempDir()
	for name, text := range map[string]string{
		"kustomization.yaml": "resources: [settings.yaml]",
		"settings.yaml":      "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n  key: " + value,
	} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return render(directory, "unused")
}

func TestVariablesTakeOurValueOrTheirDefaultAndNotTheEnvironments(t *testing.T) {
	t.Setenv("OTHER", "environment")
	release, err := renderValue(t, "${CLUSTER_TOPOLOGY:=false},${OTHER:=default}")
	if err != nil {
		t.Fatal(err)
	}
	if got := release.components[0].GetDataMap()["key"]; got != "true,default" {
		t.Errorf("got %q", got)
	}
}

func TestAVariableWithNoDefaultIsAnError(t *testing.T) {
	_, err := renderValue(t, "${UNKNOWN}")
	if err == nil || !strings.Contains(err.Error(), "ConfigMap settings") || !strings.Contains(err.Error(), "UNKNOWN") {
		t.Errorf("got %v", err)
	}
}
