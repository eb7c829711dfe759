package listen

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// connections makes room for a new client by dropping the one that has been
// silent longest. Refusing the new one would let stalled clients shut senders out.
type connections struct {
	mu       sync.Mutex
	byAge    list.List
	elements map[net.Conn]*list.Element
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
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
		if secure, ok := oldest.(*tls.Conn); ok {
			oldest = secure.NetConn() // closing TLS sends an alert, which could block
		}
		_ = oldest.Close()
	}
}

func (c *connections) forget(element *list.Element) net.Conn {
	conn := c.byAge.Remove(element).(net.Conn)
	delete(c.elements, conn)
	return conn
}
