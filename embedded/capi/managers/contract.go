package managers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/cluster-api/util/contract"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// contractLabels name the contracts that Cluster API accepts, newest first. On a CRD, each lists
// the versions that fulfil the contract, joined by underscores.
var contractLabels = []string{"cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1"}

// contractAPIVersion finds the apiVersion that a reference needs when it is converted to v1beta1.
// Upstream's lookup is in an internal package.
func contractAPIVersion(reader client.Reader) func(context.Context, schema.GroupKind) (string, error) {
	return func(ctx context.Context, kind schema.GroupKind) (string, error) {
		name := contract.CalculateCRDName(kind.Group, kind.Kind)
		crd := &metav1.PartialObjectMetadata{}
		crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
		if err := reader.Get(ctx, client.ObjectKey{Name: name}, crd); err != nil {
			return "", fmt.Errorf("finding the apiVersion of %s: %w", kind, err)
		}
		for _, label := range contractLabels {
			if versions := crd.Labels[label]; versions != "" {
				newest := slices.MaxFunc(strings.Split(versions, "_"), version.CompareKubeAwareVersionStrings)
				return kind.WithVersion(newest).GroupVersion().String(), nil
			}
		}
		return "", fmt.Errorf("the CRD %s has none of the labels %v", name, contractLabels)
	}
}
