package managers

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/setup"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"

	"capo-boot/embedded/host/manager"
)

const bootstrapName = "cluster-api-kubeadm-bootstrap-manager"

func bootstrap(scheme *runtime.Scheme) manager.Provider {
	return manager.Provider{
		Name: "bootstrap-kubeadm",
		Options: ctrl.Options{
			Scheme: scheme,
			Cache:  setup.ManagerCacheOptions(scheme, bootstrapName, "", manager.SyncPeriod),
			Client: setup.ManagerClientOptions(),
		},
		Setup: setUpBootstrap,
	}
}

func setUpBootstrap(ctx context.Context, mgr ctrl.Manager) error {
	secrets, err := setup.CreateSecretCachingClient(mgr)
	if err != nil {
		return err
	}
	clusters, err := setUpClusterCache(ctx, mgr, clustercache.Options{
		SecretClient: secrets,
		Cache:        setup.ClusterCacheCacheOptions(),
		Client:       setup.ClusterCacheClientOptions(bootstrapName, workloadQPS, workloadBurst),
	})
	if err != nil {
		return err
	}
	configs := &kubeadmconfig.Reconciler{
		Client:              mgr.GetClient(),
		APIReader:           mgr.GetAPIReader(),
		SecretCachingClient: secrets,
		ClusterCache:        clusters,
		TokenTTL:            kubeadmconfig.DefaultTokenTTL,
	}
	if err := configs.SetupWithManager(ctx, mgr, controllerOptions()); err != nil {
		return err
	}
	return setUpWebhooks(mgr, &admission.KubeadmConfig{}, &admission.KubeadmConfigTemplate{})
}
