package managers

import (
	"testing"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

type recordingQueue struct {
	priorityqueue.PriorityQueue[ctrl.Request]
	delay time.Duration
}

func (q *recordingQueue) AddWithOpts(options priorityqueue.AddOpts, _ ...ctrl.Request) {
	q.delay = options.After
}

func TestOnlyThePollOfThePodsIsShortened(t *testing.T) {
	for asked, expected := range map[time.Duration]time.Duration{
		0:                0,
		5 * time.Second:  5 * time.Second,
		20 * time.Second: 2 * time.Second,
		30 * time.Second: 30 * time.Second,
	} {
		inner := new(recordingQueue)
		controlPlaneQueue{inner}.AddWithOpts(priorityqueue.AddOpts{After: asked}, ctrl.Request{})
		if inner.delay != expected {
			t.Errorf("%v became %v, and not %v", asked, inner.delay, expected)
		}
	}
}
