// Command components writes upstream's YAML, as its releases have it, into a directory as JSON.
// The build script runs it in the capi module and passes each line of its output, NAME=VALUE, on
// to the compiler.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

type module struct {
	Dir     string
	Version string
}

type provider struct {
	name   string
	module module
	// config is the kustomization, within the module.
	config string
	image  string
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: components DIRECTORY")
		os.Exit(2)
	}
	if err := writeAll(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "components:", err)
		os.Exit(1)
	}
}

func writeAll(out string) error {
	capi, capiErr := locate(".", "sigs.k8s.io/cluster-api")
	capo, capoErr := locate("../capo", "sigs.k8s.io/cluster-api-provider-openstack")
	orc, orcErr := locate("../capo", "github.com/k-orc/openstack-resource-controller/v2")
	if err := errors.Join(capiErr, capoErr, orcErr); err != nil {
		return err
	}
	for _, provider := range []provider{
		{"cluster-api", capi, "core/config/default", "cluster-api/cluster-api-controller"},
		{"bootstrap-kubeadm", capi, "bootstrap/kubeadm/config/default", "cluster-api/kubeadm-bootstrap-controller"},
		{"control-plane-kubeadm", capi, "controlplane/kubeadm/config/default", "cluster-api/kubeadm-control-plane-controller"},
		{"infrastructure-openstack", capo, "config/default", "capi-openstack/capi-openstack-controller"},
	} {
		if err := provider.write(out); err != nil {
			return fmt.Errorf("%s: %w", provider.name, err)
		}
	}
	unchanged := func(text []byte) ([]byte, error) { return text, nil }
	return errors.Join(
		orc.copy("config/crd/bases/openstack.k-orc.cloud_images.yaml", yaml.YAMLToJSON, out, "image-crd.json"),
		capi.copy("cmd/clusterctl/config/manifest/clusterctl-api.yaml", yaml.YAMLToJSON, out, "inventory-crd.json"),
		capo.copy("templates/cluster-template.yaml", unchanged, out, "cluster-template.yaml"),
	)
}

// locate finds the version of a module that the go.mod in a directory selects.
func locate(directory, path string) (module, error) {
	command := exec.Command("go", "list", "-C", directory, "-mod=readonly", "-m", "-json", path)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return module{}, fmt.Errorf("locating %s: %w", path, err)
	}
	var found module
	if err := json.Unmarshal(output, &found); err != nil {
		return module{}, err
	}
	if found.Dir == "" {
		return module{}, fmt.Errorf("%s is not downloaded; build the module in %s first", path, directory)
	}
	return found, nil
}

func (m module) copy(source string, convert func([]byte) ([]byte, error), out, name string) error {
	text, err := os.ReadFile(filepath.Join(m.Dir, source))
	if err != nil {
		return err
	}
	converted, err := convert(text)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return os.WriteFile(filepath.Join(out, name), converted, 0o644)
}

func (p provider) write(out string) error {
	image := "registry.k8s.io/" + p.image + ":" + p.module.Version
	release, err := render(filepath.Join(p.module.Dir, p.config), image)
	if err != nil {
		return err
	}
	fmt.Printf("%s_IMAGE=%s\n", strings.ToUpper(strings.ReplaceAll(p.name, "-", "_")), image)
	return errors.Join(
		writeJSON(filepath.Join(out, p.name+"-crds.json"), release.crds),
		writeJSON(filepath.Join(out, p.name+"-components.json"), release.components),
	)
}

func writeJSON(path string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
