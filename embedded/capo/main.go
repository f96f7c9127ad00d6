// Command capo runs the controllers of Cluster API's OpenStack provider for capo-boot.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	orcv1alpha1 "github.com/k-orc/openstack-resource-controller/v2/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/workqueue"
	infrav1alpha1 "sigs.k8s.io/cluster-api-provider-openstack/api/v1alpha1"
	infrav1 "sigs.k8s.io/cluster-api-provider-openstack/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-openstack/controllers"
	"sigs.k8s.io/cluster-api-provider-openstack/pkg/record"
	"sigs.k8s.io/cluster-api-provider-openstack/pkg/scope"
	"sigs.k8s.io/cluster-api-provider-openstack/pkg/webhooks"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"capo-boot/embedded/host/manager"
)

// cachedLogins is how many sets of credentials keep their token, as in a release.
const cachedLogins = 10

func main() {
	if len(os.Args) != 2 || os.Args[1] != "run" {
		fmt.Fprintln(os.Stderr, "usage: capo run")
		os.Exit(2)
	}
	if err := manager.Run(providers); err != nil {
		fmt.Fprintln(os.Stderr, "capo:", err)
		os.Exit(1)
	}
}

func providers() ([]manager.Provider, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme,
		apiextensionsv1.AddToScheme,
		clusterv1.AddToScheme,
		ipamv1.AddToScheme,
		infrav1.AddToScheme,
		infrav1alpha1.AddToScheme,
		orcv1alpha1.AddToScheme,
	)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	uncached := []client.Object{&corev1.ConfigMap{}, &corev1.Secret{}}
	return []manager.Provider{{
		Name: "infrastructure-openstack",
		Options: ctrl.Options{
			Scheme: scheme,
			Cache:  cache.Options{SyncPeriod: new(manager.SyncPeriod)},
			Client: client.Options{Cache: &client.CacheOptions{DisableFor: uncached}},
		},
		Setup: setUp,
	}}, nil
}

func setUp(ctx context.Context, mgr ctrl.Manager) error {
	record.InitFromRecorder(mgr.GetEventRecorderFor("openstack-controller"))
	scopes := scope.NewFactory(cachedLogins)

	clusters := &controllers.OpenStackClusterReconciler{
		Client:       mgr.GetClient(),
		Recorder:     mgr.GetEventRecorderFor("openstackcluster-controller"),
		ScopeFactory: scopes,
	}
	machines := &controllers.OpenStackMachineReconciler{
		Client:       mgr.GetClient(),
		Recorder:     mgr.GetEventRecorderFor("openstackmachine-controller"),
		ScopeFactory: scopes,
	}
	servers := &controllers.OpenStackServerReconciler{
		Client:       mgr.GetClient(),
		Recorder:     mgr.GetEventRecorderFor("openstackserver-controller"),
		ScopeFactory: scopes,
		Scheme:       mgr.GetScheme(),
	}
	floatingIPPools := &controllers.OpenStackFloatingIPPoolReconciler{
		Client:       mgr.GetClient(),
		Recorder:     mgr.GetEventRecorderFor("floatingippool-controller"),
		ScopeFactory: scopes,
		Scheme:       mgr.GetScheme(),
	}
	return errors.Join(
		clusters.SetupWithManager(ctx, mgr, controllerOptions()),
		machines.SetupWithManager(ctx, mgr, controllerOptions()),
		servers.SetupWithManager(ctx, mgr, controllerOptions()),
		floatingIPPools.SetupWithManager(ctx, mgr),
		errors.Join(webhooks.RegisterAllWithManager(mgr)...),
	)
}

// controllerOptions gives each controller its own limiter, which counts failures by object name.
func controllerOptions() controller.Options {
	backOff := workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]()
	return controller.Options{
		MaxConcurrentReconciles: manager.Workers,
		RateLimiter:             workqueue.NewTypedWithMaxWaitRateLimiter(backOff, manager.LongestBackOff),
	}
}
