package main

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"

	"capo-boot/embedded/host/manager"
)

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// promptQueue is the stock queue with shorter polls. Waits after an error stay as they are.
type promptQueue struct {
	queue
	polls manager.Polls
}

func newPromptQueue(name string, backOff workqueue.TypedRateLimiter[ctrl.Request]) queue {
	config := workqueue.TypedRateLimitingQueueConfig[ctrl.Request]{Name: name}
	return &promptQueue{queue: workqueue.NewTypedRateLimitingQueueWithConfig(backOff, config)}
}

func (q *promptQueue) AddAfter(request ctrl.Request, delay time.Duration) {
	q.queue.AddAfter(request, q.polls.Shorten(delay, time.Now()))
}
