package manager

import (
	"sync"
	"time"
)

const (
	// longestPoll tells a wait for the cloud or a node from a periodic look at something settled.
	longestPoll  = 30 * time.Second
	shortestPoll = time.Second
	// pollSpacing bounds the extra load, however many objects are waiting.
	pollSpacing = 500 * time.Millisecond
)

// Polls brings forward a controller's next look at what it cannot watch, such as a server that
// Nova is building. Upstream's 10 to 20 s suit a manager of many clusters, with nobody waiting.
type Polls struct {
	lock     sync.Mutex
	nextFree time.Time
}

// Shorten gives the delay to use, at the time now, in place of the one that a reconciler asked for.
func (p *Polls) Shorten(asked time.Duration, now time.Time) time.Duration {
	p.lock.Lock()
	defer p.lock.Unlock()
	delay := max(shortestPoll, p.nextFree.Sub(now))
	if asked > longestPoll || asked <= delay {
		return asked
	}
	p.nextFree = now.Add(delay + pollSpacing)
	return delay
}
