package managers

import (
	"testing"
	"time"

	"capo-boot/embedded/host/manager"
)

func TestOnlyPollsAreShortened(t *testing.T) {
	for asked, expected := range map[time.Duration]time.Duration{
		0:                      0,
		100 * time.Millisecond: 100 * time.Millisecond,
		10 * time.Second:       time.Second,
		5 * time.Minute:        5 * time.Minute,
	} {
		if delay := new(manager.Polls).Shorten(asked, time.Now()); delay != expected {
			t.Errorf("%v became %v, and not %v", asked, delay, expected)
		}
	}
}

func TestManyWaitersGetFewEarlyPollsAndNoneLater(t *testing.T) {
	const asked = 10 * time.Second
	polls, now, early := new(manager.Polls), time.Now(), 0
	for range 100 {
		delay := polls.Shorten(asked, now)
		if delay > asked {
			t.Fatalf("a poll was put off for %v", delay)
		} else if delay < asked {
			early++
		}
	}
	if early != 18 {
		t.Errorf("%d polls were brought forward, and not two for each of nine seconds", early)
	}
}
