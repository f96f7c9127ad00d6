package helm

import (
	"fmt"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	clusterQPS   = 100
	clusterBurst = 200
)

// connect prepares Helm for the request's cluster, with releases in Secrets as `helm` keeps them.
func connect(request request) (*action.Configuration, error) {
	// With any other name, a later `helm upgrade` would conflict over every field.
	kube.ManagedFieldsManager = "helm"

	clients, err := newClients(request)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	cluster := action.NewConfiguration()
	if err := cluster.Init(clients, request.Namespace, "secret"); err != nil {
		return nil, err
	}
	cluster.KubeClient = crdAwareClient{cluster.KubeClient}
	return cluster, nil
}

// clients keeps the kubeconfig and discovery in memory, where Helm's own would use files.
type clients struct {
	kubeconfig clientcmd.ClientConfig
	config     *rest.Config
	discovery  discovery.CachedDiscoveryInterface
	mapper     meta.ResettableRESTMapper
}

func newClients(request request) (*clients, error) {
	parsed, err := clientcmd.Load([]byte(request.Kubeconfig))
	if err != nil {
		return nil, err
	}
	overrides := &clientcmd.ConfigOverrides{}
	overrides.Context.Namespace = request.Namespace
	kubeconfig := clientcmd.NewDefaultClientConfig(*parsed, overrides)
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.Burst = clusterQPS, clusterBurst
	live, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(live)
	return &clients{kubeconfig, config, cached, restmapper.NewDeferredDiscoveryRESTMapper(cached)}, nil
}

func (c *clients) ToRawKubeConfigLoader() clientcmd.ClientConfig { return c.kubeconfig }

func (c *clients) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(c.config), nil }

func (c *clients) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

func (c *clients) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}

// crdAwareClient waits for CRDs to be served. Told not to wait for pods, Helm waits for those
// neither, and then may not find the kinds that the chart has just defined.
type crdAwareClient struct {
	kube.Interface
}

func (c crdAwareClient) GetWaiter(kube.WaitStrategy) (kube.Waiter, error) {
	waiter, err := c.Interface.GetWaiter(kube.StatusWatcherStrategy)
	return crdWaiter{waiter}, err
}

type crdWaiter struct {
	kube.Waiter
}

func (w crdWaiter) Wait(resources kube.ResourceList, timeout time.Duration) error {
	crds := resources.Filter(func(info *resource.Info) bool {
		return info.Mapping.GroupVersionKind.Kind == "CustomResourceDefinition"
	})
	if len(crds) == 0 {
		return nil
	}
	return w.Waiter.Wait(crds, timeout)
}
