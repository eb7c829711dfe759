package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"onekit/internal/inbox"
)

// A body is read before its signature can be checked, so anyone can make us
// hold one. An ordinary body needs only a small buffer and never waits. Larger
// ones share a budget, in two classes, so that the largest can't crowd out the rest.
const (
	ordinaryBody = 16 << 10
	mediumBody   = 1 << 20
	mediumBudget = 16 << 20
	largeBudget  = 21 << 20
	budgetWait   = 3 * time.Second
)

var (
	errTooLarge = errors.New("the body is too large")
	errNoRoom   = errors.New("too many large bodies are in flight")
)

type bodyBudget struct {
	buffers       sync.Pool
	medium, large *semaphore.Weighted
}

func newBodyBudget() *bodyBudget {
	return &bodyBudget{
		buffers: sync.Pool{New: func() any { return new([ordinaryBody]byte) }},
		medium:  semaphore.NewWeighted(mediumBudget),
		large:   semaphore.NewWeighted(largeBudget),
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

	size, budget := r.ContentLength, b.medium
	if size < 0 {
		size = inbox.MaxBody
	}
	if size > mediumBody {
		budget = b.large
	}
	patience, cancel := context.WithTimeout(r.Context(), budgetWait)
	defer cancel()
	if budget.Acquire(patience, size) != nil {
		return nil, release, errNoRoom
	}
	// One byte of room to spare shows whether the body ends in time.
	body, ended, err := fill(r.Body, append(make([]byte, 0, size+1), buffer[:]...))
	if err == nil && (!ended || len(body) > inbox.MaxBody) {
		err = errTooLarge
	}
	return body, func() { b.buffers.Put(buffer); budget.Release(size) }, err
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
