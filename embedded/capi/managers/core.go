package managers

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterresourceset"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterresourcesetbinding"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinepool"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	topologycluster "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	topologymachinedeployment "sigs.k8s.io/cluster-api/core/reconcilers/topology/machinedeployment"
	topologymachineset "sigs.k8s.io/cluster-api/core/reconcilers/topology/machineset"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"capo-boot/embedded/host/manager"
)

const coreName = "cluster-api-controller-manager"

type reconciler interface {
	SetupWithManager(context.Context, ctrl.Manager, controller.Options) error
}

func core(scheme *runtime.Scheme) manager.Provider {
	return manager.Provider{
		Name: "cluster-api",
		Options: ctrl.Options{
			Scheme: scheme,
			Cache:  setup.ManagerCacheOptions(scheme, coreName, "", manager.SyncPeriod),
			Client: setup.ManagerClientOptions(),
		},
		Setup: setUpCore,
	}
}

func setUpCore(ctx context.Context, mgr ctrl.Manager) error {
	if err := index.AddDefaultIndexes(ctx, mgr); err != nil {
		return err
	}
	secrets, err := setup.CreateSecretCachingClient(mgr)
	if err != nil {
		return err
	}
	clusters, err := setUpClusterCache(ctx, mgr, clustercache.Options{
		SecretClient: secrets,
		Cache:        setup.ClusterCacheCacheOptions(),
		Client:       setup.ClusterCacheClientOptions(coreName, workloadQPS, workloadBurst),
	})
	if err != nil {
		return err
	}
	for _, reconciler := range coreReconcilers(mgr, clusters) {
		if err := reconciler.SetupWithManager(ctx, mgr, controllerOptions()); err != nil {
			return err
		}
	}
	return errors.Join(setUpResourceSets(ctx, mgr, clusters), setUpCoreWebhooks(mgr, clusters))
}

func coreReconcilers(mgr ctrl.Manager, clusters clustercache.ClusterCache) []reconciler {
	cached, live := mgr.GetClient(), mgr.GetAPIReader()
	return []reconciler{
		&cluster.Reconciler{
			Client:                      cached,
			APIReader:                   live,
			ClusterCache:                clusters,
			RemoteConnectionGracePeriod: remoteConnectionGracePeriod,
		},
		&machine.Reconciler{
			Client:                      cached,
			APIReader:                   live,
			ClusterCache:                clusters,
			RemoteConditionsGracePeriod: remoteConditionsGracePeriod,
		},
		&machineset.Reconciler{
			Client:          cached,
			APIReader:       live,
			ClusterCache:    clusters,
			PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll),
		},
		&machinedeployment.Reconciler{Client: cached, APIReader: live},
		&machinepool.Reconciler{Client: cached, APIReader: live, ClusterCache: clusters},
		&machinehealthcheck.Reconciler{Client: cached, ClusterCache: clusters},
		&clusterresourcesetbinding.Reconciler{Client: cached},
		&clusterclass.Reconciler{Client: cached},
		&topologycluster.Reconciler{Client: cached, APIReader: live, ClusterCache: clusters},
		&topologymachinedeployment.Reconciler{Client: cached, APIReader: live},
		&topologymachineset.Reconciler{Client: cached, APIReader: live},
	}
}

// setUpResourceSets gives ClusterResourceSets a cache of every Secret's metadata. The manager's
// own holds only the Secrets that are labelled with a cluster.
func setUpResourceSets(ctx context.Context, mgr ctrl.Manager, clusters clustercache.ClusterCache) error {
	allSecrets, err := cache.New(mgr.GetConfig(), cache.Options{
		Scheme:           mgr.GetScheme(),
		Mapper:           mgr.GetRESTMapper(),
		HTTPClient:       mgr.GetHTTPClient(),
		SyncPeriod:       new(manager.SyncPeriod),
		DefaultTransform: cache.TransformStripManagedFields(),
		NewInformer:      manager.PromptInformers(nil),
	})
	if err != nil {
		return err
	}
	if err := mgr.Add(allSecrets); err != nil {
		return err
	}
	resourceSets := &clusterresourceset.Reconciler{Client: mgr.GetClient(), ClusterCache: clusters}
	return resourceSets.SetupWithManager(ctx, mgr, controllerOptions(), allSecrets)
}

func setUpCoreWebhooks(mgr ctrl.Manager, clusters clustercache.ClusterCache) error {
	conversion.SetAPIVersionGetter(contractAPIVersion(mgr.GetClient()))
	return setUpWebhooks(mgr,
		&admission.Cluster{Client: mgr.GetClient(), ClusterCacheReader: clusters},
		&admission.ClusterClass{Client: mgr.GetClient()},
		&admission.ClusterResourceSet{},
		&admission.ClusterResourceSetBinding{},
		&admission.ExtensionConfig{},
		&admission.IPAddress{Client: mgr.GetAPIReader()},
		&admission.IPAddressClaim{},
		&admission.Machine{},
		&admission.MachineDeployment{},
		&admission.MachineDrainRule{},
		&admission.MachineHealthCheck{},
		&admission.MachinePool{},
		&admission.MachineSet{},
	)
}
