package webhook

import (
	"context"
	"sync"
	"time"
)

const (
	// A burst is burstLength webhooks or more, each within burstGap of the one before.
	burstLength = 64
	burstGap    = 5 * time.Millisecond
	// burstPause is how long background work waits during one.
	burstPause = 100 * time.Millisecond
)

// Burst notices when webhooks come so fast that background work should slow down.
type Burst struct {
	Now func() time.Time

	mu     sync.Mutex
	length int
	last   time.Time
}

func (b *Burst) count() {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.Now()
	b.length, b.last = min(b.lengthAt(now)+1, 64*burstLength), now
}

// lengthAt halves the burst for each gap instead of ending it, since one slow commit stalls every sender.
func (b *Burst) lengthAt(now time.Time) int { return b.length >> max(now.Sub(b.last)/burstGap, 0) }

// On reports whether a burst is under way.
func (b *Burst) On() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.lengthAt(b.Now()) >= burstLength
}

// Last returns when a webhook last came.
func (b *Burst) Last() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.last
}

// Yield pauses if a burst is under way.
func (b *Burst) Yield(ctx context.Context) {
	if b.On() {
		select {
		case <-ctx.Done():
		case <-time.After(burstPause):
		}
	}
}
