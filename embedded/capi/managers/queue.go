package managers

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"capo-boot/embedded/host/manager"
)

const (
	// upstreamPodPoll is how often the control plane's controller looks at pods that are starting.
	upstreamPodPoll = 20 * time.Second
	podPoll         = 2 * time.Second
)

type (
	queue   = workqueue.TypedRateLimitingInterface[ctrl.Request]
	limiter = workqueue.TypedRateLimiter[ctrl.Request]
)

func controllerOptions() controller.Options {
	newQueue := func(name string, backOff limiter) queue { return cappedQueue(name, backOff) }
	return controller.Options{MaxConcurrentReconciles: manager.Workers, NewQueue: newQueue}
}

// cappedQueue caps the wait after an error in the queue, because Cluster API replaces any rate
// limiter that it is given. The gate that turns this off also guards against stale caches.
func cappedQueue(name string, backOff limiter) priorityqueue.PriorityQueue[ctrl.Request] {
	return priorityqueue.New(name, func(options *priorityqueue.Opts[ctrl.Request]) {
		options.RateLimiter = workqueue.NewTypedWithMaxWaitRateLimiter(backOff, manager.LongestBackOff)
	})
}

// controlPlaneQueue shortens the poll of the pods, which nothing watches. Once the last machine
// has joined, no other event brings the controller back.
type controlPlaneQueue struct {
	priorityqueue.PriorityQueue[ctrl.Request]
}

func newControlPlaneQueue(name string, backOff limiter) queue {
	return controlPlaneQueue{cappedQueue(name, backOff)}
}

func (q controlPlaneQueue) AddWithOpts(options priorityqueue.AddOpts, requests ...ctrl.Request) {
	if options.After == upstreamPodPoll {
		options.After = podPoll
	}
	q.PriorityQueue.AddWithOpts(options, requests...)
}
