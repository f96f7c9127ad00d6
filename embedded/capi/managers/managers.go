// Package managers wires up Cluster API's three managers with the defaults of a release, and
// with ClusterClass and Ignition on. They stay three because each trims its caches in its own way.
package managers

import (
	"context"
	"errors"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	addonsv1beta1 "sigs.k8s.io/cluster-api/api/addons/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1alpha1 "sigs.k8s.io/cluster-api/api/ipam/v1alpha1"
	ipamv1beta1 "sigs.k8s.io/cluster-api/api/ipam/v1beta1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	runtimev1alpha1 "sigs.k8s.io/cluster-api/api/runtime/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/feature"
	ctrl "sigs.k8s.io/controller-runtime"

	"capo-boot/embedded/host/manager"
)

const (
	// reconnectInterval replaces upstream's 30 s between attempts to reach the new cluster.
	reconnectInterval = time.Second
	workloadQPS       = 100
	workloadBurst     = 200

	// These are the defaults of upstream's flags.
	remoteConnectionGracePeriod = 50 * time.Second
	remoteConditionsGracePeriod = 5 * time.Minute
)

// Providers describes the core, kubeadm bootstrap and kubeadm control plane managers.
func Providers() ([]manager.Provider, error) {
	// cmd/components turns the same gates on for the new cluster.
	gates := map[string]bool{
		string(feature.ClusterTopology):                true,
		string(feature.KubeadmBootstrapFormatIgnition): true,
	}
	if err := feature.MutableGates.SetFromMap(gates); err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme,
		apiextensionsv1.AddToScheme,
		addonsv1beta1.AddToScheme,
		addonsv1.AddToScheme,
		bootstrapv1beta1.AddToScheme,
		bootstrapv1.AddToScheme,
		clusterv1beta1.AddToScheme,
		clusterv1.AddToScheme,
		controlplanev1beta1.AddToScheme,
		controlplanev1.AddToScheme,
		ipamv1alpha1.AddToScheme,
		ipamv1beta1.AddToScheme,
		ipamv1.AddToScheme,
		runtimev1alpha1.AddToScheme,
		runtimev1.AddToScheme,
	)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return []manager.Provider{core(scheme), bootstrap(scheme), controlPlane(scheme)}, nil
}

type webhook interface {
	SetupWebhookWithManager(ctrl.Manager) error
}

func setUpWebhooks(mgr ctrl.Manager, webhooks ...webhook) error {
	for _, webhook := range webhooks {
		if err := webhook.SetupWebhookWithManager(mgr); err != nil {
			return err
		}
	}
	return nil
}

func setUpClusterCache(ctx context.Context, mgr ctrl.Manager, options clustercache.Options) (clustercache.ClusterCache, error) {
	clusters, err := clustercache.SetupWithManager(ctx, mgr, options, controllerOptions())
	if err != nil {
		return nil, err
	}
	tunable, ok := clusters.(interface{ SetConnectionCreationRetryInterval(time.Duration) })
	if !ok {
		return nil, errors.New("the cluster cache has no adjustable retry interval")
	}
	tunable.SetConnectionCreationRetryInterval(reconnectInterval)
	return clusters, nil
}
