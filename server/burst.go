package server

import (
	"context"
	"sync"
	"time"
)

const (
	// A burst is burstLength webhooks or more, each within burstGap of the one before.
	burstLength = 64
	burstGap    = 5 * time.Millisecond
	// burstPause is how long background work stands aside for one.
	burstPause = 100 * time.Millisecond
)

// burst notices when webhooks come so fast that they need the machine. It goes
// by the real clock, since it is about this process's load and not the shop's time.
type burst struct {
	mu     sync.Mutex
	length int
	last   time.Time
}

func (b *burst) count() {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.length, b.last = min(b.lengthAt(now)+1, 64*burstLength), now
}

// lengthAt halves the burst for each gap, and doesn't end it: one slow commit stalls every sender.
func (b *burst) lengthAt(now time.Time) int { return b.length >> max(now.Sub(b.last)/burstGap, 0) }

// giveWay pauses if a burst is on, and reports whether it did.
func (b *burst) giveWay(ctx context.Context) bool {
	b.mu.Lock()
	on := b.lengthAt(time.Now()) >= burstLength
	b.mu.Unlock()
	if on {
		select {
		case <-ctx.Done():
		case <-time.After(burstPause):
		}
	}
	return on
}
