package server

import (
	"bytes"
	"container/list"
	"log"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// maxConnections bounds the memory that clients can hold on one address.
const maxConnections = 1200

// connections makes room for a new client by dropping the one that has been
// silent longest. Refusing the new one would let stalled clients shut senders out.
type connections struct {
	mu       sync.Mutex
	byAge    list.List
	elements map[net.Conn]*list.Element
}

func newConnections() *connections { return &connections{elements: make(map[net.Conn]*list.Element)} }

func (c *connections) track(conn net.Conn, state http.ConnState) {
	if counter, ok := conn.(interface{ expectHead() }); ok && state == http.StateIdle {
		counter.expectHead()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	element, known := c.elements[conn]
	switch {
	case state == http.StateNew:
		c.elements[conn] = c.byAge.PushBack(conn)
	case !known:
	case state == http.StateClosed || state == http.StateHijacked:
		c.forget(element)
	default:
		c.byAge.MoveToBack(element)
	}
	if c.byAge.Len() > maxConnections {
		oldest := c.forget(c.byAge.Front())
		if counter, ok := oldest.(*secureFieldCounter); ok {
			oldest = counter.secure.NetConn() // a polite close would wait for the client
		}
		_ = oldest.Close()
	}
}

func (c *connections) forget(element *list.Element) net.Conn {
	conn := c.byAge.Remove(element).(net.Conn)
	delete(c.elements, conn)
	return conn
}

// clientErrorLog takes what net/http has to say. Anyone can cause a line by
// failing a handshake, so after the first few only one a minute is kept.
func clientErrorLog(to *slog.Logger) *log.Logger {
	return log.New(rationedLog{to, rate.NewLimiter(rate.Every(time.Minute), 5)}, "", 0)
}

type rationedLog struct {
	log     *slog.Logger
	limiter *rate.Limiter
}

func (r rationedLog) Write(line []byte) (int, error) {
	if bytes.HasPrefix(line, []byte("http: panic")) || r.limiter.Allow() {
		r.log.Warn(string(bytes.TrimSpace(line)))
	}
	return len(line), nil
}
