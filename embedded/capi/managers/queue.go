package managers

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"capo-boot/embedded/host/manager"
)

type (
	queue   = workqueue.TypedRateLimitingInterface[ctrl.Request]
	limiter = workqueue.TypedRateLimiter[ctrl.Request]
)

func controllerOptions() controller.Options {
	newQueue := func(name string, backOff limiter) queue { return cappedQueue(name, backOff) }
	return controller.Options{MaxConcurrentReconciles: manager.Workers, NewQueue: newQueue}
}

// pollingControllerOptions suits a controller that waits for what it cannot watch.
func pollingControllerOptions() controller.Options {
	options := controllerOptions()
	options.NewQueue = func(name string, backOff limiter) queue {
		return &promptQueue{PriorityQueue: cappedQueue(name, backOff)}
	}
	return options
}

// cappedQueue caps the wait after an error in the queue, because Cluster API replaces any rate
// limiter that it is given. The gate that turns this off also guards against stale caches.
func cappedQueue(name string, backOff limiter) priorityqueue.PriorityQueue[ctrl.Request] {
	return priorityqueue.New(name, func(options *priorityqueue.Opts[ctrl.Request]) {
		options.RateLimiter = workqueue.NewTypedWithMaxWaitRateLimiter(backOff, manager.LongestBackOff)
	})
}

type promptQueue struct {
	priorityqueue.PriorityQueue[ctrl.Request]
	polls manager.Polls
}

func (q *promptQueue) AddWithOpts(options priorityqueue.AddOpts, requests ...ctrl.Request) {
	options.After = q.polls.Shorten(options.After, time.Now())
	q.PriorityQueue.AddWithOpts(options, requests...)
}
