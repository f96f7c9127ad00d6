package manager

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// localManager is a manager whose only listener is the webhooks', on loopback.
type localManager struct {
	ctrl.Manager
	webhookAddress string
	controllers    []warmable
}

// warmable is a controller. Warmup returns once all that it watches has been listed.
type warmable interface {
	Warmup(context.Context) error
}

func newLocalManager(ctx context.Context, connection *connection, provider Provider) (*localManager, error) {
	webhooks, err := listenForWebhooks(connection.certificates)
	if err != nil {
		return nil, err
	}
	options := provider.Options
	options.Logger = ctrl.Log.WithName(provider.Name)
	options.WebhookServer = webhooks
	options.Metrics.BindAddress = "0"
	options.Cache.NewInformer = PromptInformers(options.Cache.NewInformer)
	options.Controller.EnableWarmup = new(true)
	// Each of Cluster API's managers has a controller named clustercache.
	options.Controller.SkipNameValidation = new(true)
	options.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) {
		return connection.mapper, nil
	}
	inner, err := ctrl.NewManager(connection.config, options)
	if err != nil {
		return nil, err
	}
	local := &localManager{Manager: inner, webhookAddress: webhooks.listener.Addr().String()}
	return local, provider.Setup(ctx, local)
}

// Add notes the controllers as they are registered, since a manager cannot list them.
func (m *localManager) Add(runnable manager.Runnable) error {
	if controller, ok := runnable.(warmable); ok {
		m.controllers = append(m.controllers, controller)
	}
	return m.Manager.Add(runnable)
}

func (m *localManager) waitUntilSynced(ctx context.Context) error {
	select {
	case <-m.Elected():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for _, controller := range m.controllers {
		if err := controller.Warmup(ctx); err != nil {
			return err
		}
	}
	return nil
}
