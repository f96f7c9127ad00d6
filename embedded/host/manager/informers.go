package manager

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

const (
	stockSyncPoll = 100 * time.Millisecond
	syncPoll      = 2 * time.Millisecond
)

type newInformer = func(cache.ListerWatcher, runtime.Object, time.Duration, cache.Indexers) cache.SharedIndexInformer

// PromptInformers makes informers that take a moment to answer whether they have synced.
// client-go asks at once and then only every 100 ms, and a start has several such waits in a row.
func PromptInformers(create newInformer) newInformer {
	if create == nil {
		create = cache.NewSharedIndexInformer
	}
	return func(source cache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
		return promptInformer{create(source, kind, resync, indexers)}
	}
}

type promptInformer struct {
	cache.SharedIndexInformer
}

func (i promptInformer) HasSynced() bool {
	return becomesTrue(i.SharedIndexInformer.HasSynced)
}

func (i promptInformer) AddEventHandlerWithOptions(handler cache.ResourceEventHandler, options cache.HandlerOptions) (cache.ResourceEventHandlerRegistration, error) {
	registration, err := i.SharedIndexInformer.AddEventHandlerWithOptions(handler, options)
	if err != nil {
		return nil, err
	}
	return promptRegistration{registration}, nil
}

func (i promptInformer) RemoveEventHandler(registration cache.ResourceEventHandlerRegistration) error {
	if prompt, ok := registration.(promptRegistration); ok {
		registration = prompt.ResourceEventHandlerRegistration
	}
	return i.SharedIndexInformer.RemoveEventHandler(registration)
}

type promptRegistration struct {
	cache.ResourceEventHandlerRegistration
}

func (r promptRegistration) HasSynced() bool {
	return becomesTrue(r.ResourceEventHandlerRegistration.HasSynced)
}

func becomesTrue(condition func() bool) bool {
	// Every read of a cache comes through here, so the usual case sets no timer.
	if condition() {
		return true
	}
	check := func(context.Context) (bool, error) { return condition(), nil }
	return wait.PollUntilContextTimeout(context.Background(), syncPoll, stockSyncPoll, false, check) == nil
}
