package webhook

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"onekit/internal/inbox"
)

// A body is read before its signature can be checked, so anyone can make us
// hold one. An ordinary body needs only a small buffer and never waits. Larger
// ones share a budget, in two classes, so that the largest can't crowd out the rest.
const (
	ordinaryBody = 32 << 10
	mediumBody   = 256 << 10
	mediumBudget = 16 << 20
	largeBudget  = 2 * inbox.MaxBody
	budgetWait   = 3 * time.Second
	maxWaiting   = 64 // in each class, since each holds what it has read so far
)

var (
	errTooLarge = errors.New("the body is too large")
	errNoRoom   = errors.New("too many large bodies are in flight")
)

type bodyBudget struct {
	buffers sync.Pool
	classes []*bodyClass
}

type bodyClass struct {
	largest int64
	room    *semaphore.Weighted
	waiting atomic.Int32
}

func (c *bodyClass) reserve(ctx context.Context, size int64) bool {
	if c.room.TryAcquire(size) {
		return true
	}
	defer c.waiting.Add(-1)
	return c.waiting.Add(1) <= maxWaiting && c.room.Acquire(ctx, size) == nil
}

func newBodyBudget() *bodyBudget {
	return &bodyBudget{
		buffers: sync.Pool{New: func() any { return new([ordinaryBody]byte) }},
		classes: []*bodyClass{
			{largest: mediumBody, room: semaphore.NewWeighted(mediumBudget)},
			{largest: inbox.MaxBody, room: semaphore.NewWeighted(largeBudget)},
		},
	}
}

// read returns the request's body, which is valid until release is called.
func (b *bodyBudget) read(r *http.Request) (body []byte, release func(), err error) {
	buffer := b.buffers.Get().(*[ordinaryBody]byte)
	release = func() { b.buffers.Put(buffer) }
	if r.ContentLength > inbox.MaxBody {
		return nil, release, errTooLarge
	}
	if body, ended, err := fill(r.Body, buffer[:0]); ended || err != nil {
		return body, release, err
	}

	waiting, cancel := context.WithTimeout(r.Context(), budgetWait)
	defer cancel()
	body = buffer[:]
	// A body of unknown length moves up a class only when it has outgrown the one below.
	for _, class := range b.classes {
		size := r.ContentLength
		if size < 0 {
			size = class.largest
		} else if size > class.largest {
			continue
		}
		if !class.reserve(waiting, size) {
			return nil, release, errNoRoom
		}
		// One byte of room to spare shows whether the body ends in time.
		body = append(make([]byte, 0, size+1), body...)
		release()
		release = func() { class.room.Release(size) }
		var ended bool
		if body, ended, err = fill(r.Body, body); err != nil || ended && int64(len(body)) <= size {
			return body, release, err
		}
	}
	return nil, release, errTooLarge
}

// fill appends to buffer until it is full or the reader has ended. Unlike
// io.ReadFull, it tells a body that ends early from one that was cut off.
func fill(r io.Reader, buffer []byte) (_ []byte, ended bool, _ error) {
	for len(buffer) < cap(buffer) {
		n, err := r.Read(buffer[len(buffer):cap(buffer)])
		if buffer = buffer[:len(buffer)+n]; errors.Is(err, io.EOF) {
			return buffer, true, nil
		} else if err != nil {
			return nil, false, err
		}
	}
	return buffer, false, nil
}
