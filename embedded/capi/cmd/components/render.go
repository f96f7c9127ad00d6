package main

import (
	"errors"
	"fmt"

	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// variables override the defaults that the components state. The OpenStack provider's own
// ClusterClass and Flatcar templates need these gates.
var variables = map[string]string{
	"CLUSTER_TOPOLOGY":                      "true",
	"EXP_KUBEADM_BOOTSTRAP_FORMAT_IGNITION": "true",
}

type release struct {
	crds       []*yaml.RNode
	components []*yaml.RNode
}

// render does to a kustomization what upstream's release and then clusterctl would.
func render(directory, image string) (release, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy
	built, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), directory)
	if err != nil {
		return release{}, err
	}
	var result release
	for _, source := range built.Resources() {
		object, err := resolveVariables(source)
		if err == nil && source.GetKind() == "Deployment" {
			err = useImage(object, image)
		}
		if err != nil {
			return release{}, fmt.Errorf("%s %s: %w", source.GetKind(), source.GetName(), err)
		}
		if source.GetKind() == "CustomResourceDefinition" {
			result.crds = append(result.crds, object)
		} else {
			result.components = append(result.components, object)
		}
	}
	return result, nil
}

// resolveVariables fails on a variable that has neither a value nor a default.
func resolveVariables(source *resource.Resource) (*yaml.RNode, error) {
	text, err := source.AsYAML()
	if err != nil {
		return nil, err
	}
	resolved, err := yamlprocessor.NewSimpleProcessor().Process(text, func(name string) (string, error) {
		if value, ok := variables[name]; ok {
			return value, nil
		}
		return "", errors.New("not set")
	})
	if err != nil {
		return nil, err
	}
	return yaml.Parse(string(resolved))
}

// useImage replaces the staging image, which a module's own configuration always pulls.
func useImage(deployment *yaml.RNode, image string) error {
	container, err := deployment.Pipe(yaml.Lookup("spec", "template", "spec", "containers", "[name=manager]"))
	if err != nil {
		return err
	}
	if container == nil {
		return errors.New("no container is named manager")
	}
	return errors.Join(
		container.PipeE(yaml.SetField("image", yaml.NewStringRNode(image))),
		container.PipeE(yaml.SetField("imagePullPolicy", yaml.NewStringRNode("IfNotPresent"))),
	)
}
