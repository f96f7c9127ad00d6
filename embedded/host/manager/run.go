// Package manager runs providers' controller managers as a child of capo-boot.
package manager

import (
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"capo-boot/embedded/host/parent"
)

const (
	// SyncPeriod is how often every object is reconciled regardless, as in a release.
	SyncPeriod = 10 * time.Minute
	// LongestBackOff replaces upstream's 1,000 s, because somebody is waiting for this cluster.
	LongestBackOff = 10 * time.Second
	// Workers is how many objects of one kind are reconciled at once.
	Workers = 10

	// logLevel is that of a release. Higher levels log the bodies of requests.
	logLevel = 2
	// unlimitedQPS turns client-side throttling off: the API server is ours alone.
	unlimitedQPS = -1
)

// Provider describes one manager.
type Provider struct {
	// Name is the provider's name in clusterctl's inventory.
	Name string
	// Options holds the scheme and the cache, client and queue settings of upstream's manager.
	Options ctrl.Options
	// Setup registers the reconcilers and webhooks.
	Setup func(context.Context, ctrl.Manager) error
}

type request struct {
	Kubeconfig   string `json:"kubeconfig"`
	Certificates []struct {
		Certificate string `json:"certificate"`
		Key         string `json:"key"`
	} `json:"certificates"`
}

// connection is what all managers of a process share.
type connection struct {
	config       *rest.Config
	mapper       meta.RESTMapper
	certificates []tls.Certificate
}

// Run serves the providers until stdin closes or one of them fails. It stops nothing gracefully:
// the caller exits, and the controllers resume from stored state as after any crash.
func Run(providers func() ([]Provider, error)) error {
	// User agents, and so field managers, derive from the program's name. They outlive the
	// pivot, and Cluster API looks for the name that its released images use.
	os.Args[0] = "manager"
	useParentsNameServer()

	logger := textlogger.NewLogger(textlogger.NewConfig(
		textlogger.Verbosity(logLevel),
		textlogger.Output(withoutBlobs{os.Stderr}),
	))
	klog.SetLogger(logger)
	ctrl.SetLogger(logger)

	// Done first, because the parent is still starting the API server.
	prepared, err := providers()
	if err != nil {
		return err
	}
	var request request
	closed, err := parent.Receive(&request)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	go func() {
		if err := start(ctx, request, prepared, fail); err != nil {
			fail(err)
		}
	}()
	select {
	case <-closed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func start(ctx context.Context, request request, providers []Provider, fail func(error)) error {
	connection, err := connect(request)
	if err != nil {
		return err
	}
	var managers []*localManager
	addresses := map[string]string{}
	for _, provider := range providers {
		manager, err := newLocalManager(ctx, connection, provider)
		if err != nil {
			return fmt.Errorf("setting up %s: %w", provider.Name, err)
		}
		managers = append(managers, manager)
		addresses[provider.Name] = manager.webhookAddress
		go func() {
			if err := manager.Start(ctx); err != nil {
				fail(fmt.Errorf("running %s: %w", provider.Name, err))
			}
		}()
	}
	if err := parent.Send(map[string]any{"webhooks": addresses}); err != nil {
		return err
	}
	for _, manager := range managers {
		if err := manager.waitUntilSynced(ctx); err != nil {
			return err
		}
	}
	if err := parent.Send(map[string]any{"ready": true}); err != nil {
		return err
	}
	debug.FreeOSMemory()
	return nil
}

func connect(request request) (*connection, error) {
	var certificates []tls.Certificate
	for _, pair := range request.Certificates {
		certificate, err := tls.X509KeyPair([]byte(pair.Certificate), []byte(pair.Key))
		if err != nil {
			return nil, fmt.Errorf("reading a webhook certificate: %w", err)
		}
		certificates = append(certificates, certificate)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(request.Kubeconfig))
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = unlimitedQPS
	config.UserAgent = rest.DefaultKubernetesUserAgent()
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	mapper, err := apiutil.NewDynamicRESTMapper(config, httpClient)
	if err != nil {
		return nil, err
	}
	return &connection{config: config, mapper: mapper, certificates: certificates}, nil
}
