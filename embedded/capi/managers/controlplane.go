package managers

import (
	"context"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/logutil"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg/etcd"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/reconcilers/kubeadmcontrolplane"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/setup"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"
	ctrl "sigs.k8s.io/controller-runtime"

	"capo-boot/embedded/host/manager"
)

const (
	controlPlaneName = "cluster-api-kubeadm-control-plane-manager"

	// As in a release. One reconcile may wait for each etcd member in turn.
	etcdDialTimeout              = 10 * time.Second
	controlPlaneReconcileTimeout = 3 * time.Minute
)

func controlPlane(scheme *runtime.Scheme) manager.Provider {
	return manager.Provider{
		Name: "control-plane-kubeadm",
		Options: ctrl.Options{
			Scheme: scheme,
			Cache:  setup.ManagerCacheOptions(scheme, controlPlaneName, "", manager.SyncPeriod),
			Client: setup.ManagerClientOptions(),
		},
		Setup: setUpControlPlane,
	}
}

func setUpControlPlane(ctx context.Context, mgr ctrl.Manager) error {
	secrets, err := setup.CreateSecretCachingClient(mgr)
	if err != nil {
		return err
	}
	clusters, err := setUpClusterCache(ctx, mgr, clustercache.Options{
		SecretClient: secrets,
		Cache:        setup.ClusterCacheCacheOptions(),
		Client:       setup.ClusterCacheClientOptions(controlPlaneName, workloadQPS, workloadBurst),
	})
	if err != nil {
		return err
	}
	etcdLogger, err := logutil.CreateDefaultZapLogger(zapcore.InfoLevel)
	if err != nil {
		return err
	}
	controlPlanes := &kubeadmcontrolplane.Reconciler{
		Client:                      mgr.GetClient(),
		APIReader:                   mgr.GetAPIReader(),
		SecretCachingClient:         secrets,
		ClusterCache:                clusters,
		EtcdDialTimeout:             etcdDialTimeout,
		EtcdCallTimeout:             etcd.DefaultCallTimeout,
		EtcdLogger:                  etcdLogger,
		RemoteConditionsGracePeriod: remoteConditionsGracePeriod,
	}
	options := controllerOptions()
	options.NewQueue = newControlPlaneQueue
	options.ReconciliationTimeout = controlPlaneReconcileTimeout
	if err := controlPlanes.SetupWithManager(ctx, mgr, options); err != nil {
		return err
	}
	conversion.SetAPIVersionGetter(contractAPIVersion(mgr.GetClient()))
	return setUpWebhooks(mgr,
		&admission.KubeadmControlPlane{},
		&admission.KubeadmControlPlaneTemplate{},
		&admission.ScaleValidator{Client: mgr.GetClient()},
	)
}
