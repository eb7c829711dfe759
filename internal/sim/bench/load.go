package main

import (
	"bufio"
	"bytes"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"onekit/internal/sim/shopsim"
)

// wire renders a webhook ahead of time, so that the load takes little of the two cores.
func wire(webhook shopsim.Webhook) []byte {
	request := must(http.NewRequest(http.MethodPost, "http://localhost"+webhook.Path, bytes.NewReader(webhook.Body)))
	request.Header = webhook.Header
	var text bytes.Buffer
	check(request.Write(&text))
	return slices.Clone(text.Bytes())
}

// turn is the result of some load.
type turn struct {
	acks int
	rate float64
	p99  time.Duration
}

// load posts each request once, over so many connections, until they or the time run out. Every answer must be 200.
func load(address string, requests [][]byte, connections int, limit time.Duration) turn {
	var next atomic.Int64
	var senders sync.WaitGroup
	waits := make([][]time.Duration, connections)
	began := time.Now()
	for c := range connections {
		senders.Go(func() {
			conn := must(net.Dial("tcp", address))
			defer conn.Close()
			replies := bufio.NewReader(conn)
			for sent := time.Now(); sent.Sub(began) < limit; sent = time.Now() {
				i := int(next.Add(1)) - 1
				if i >= len(requests) {
					return
				}
				must(conn.Write(requests[i]))
				response, err := http.ReadResponse(replies, nil)
				check(err)
				expect(response.StatusCode == http.StatusOK, "a webhook was answered %s", response.Status)
				check(response.Body.Close())
				waits[c] = append(waits[c], time.Since(sent))
			}
		})
	}
	senders.Wait()
	elapsed, all := time.Since(began), slices.Concat(waits...)
	return turn{len(all), float64(len(all)) / elapsed.Seconds(), quantile(all, .99)}
}

// turns gathers one contender's results.
type turns struct {
	rates []float64
	p99s  []time.Duration
}

func (t *turns) add(result turn) {
	t.rates, t.p99s = append(t.rates, result.rate), append(t.p99s, result.p99)
}
