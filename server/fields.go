package server

import (
	"crypto/tls"
	"errors"
	"log"
	"net"
	"time"
)

// maxFields bounds the lines of a request's head. net/http bounds only their
// bytes, and a head of tiny fields takes twenty times its size once parsed.
const maxFields = 100

var errTooManyFields = errors.New("too many header fields")

// fieldListener makes each of its connections a fieldCounter.
type fieldListener struct {
	net.Listener
	log *log.Logger
}

func (l fieldListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if secure, ok := conn.(*tls.Conn); ok {
		return &secureFieldCounter{fieldCounter{Conn: conn}, secure, l.log}, nil
	}
	return &fieldCounter{Conn: conn}, nil
}

// fieldCounter fails a read that takes a request's head past maxFields.
// net/http never reads a connection and reports it idle at the same time, so it needs no lock.
type fieldCounter struct {
	net.Conn
	lines          int
	inLine, inBody bool
}

// expectHead starts the count for the connection's next request.
func (c *fieldCounter) expectHead() { c.lines, c.inLine, c.inBody = 0, false, false }

func (c *fieldCounter) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	for i := 0; i < n && !c.inBody; i++ {
		switch {
		case p[i] != '\n':
			c.inLine = c.inLine || p[i] != '\r'
		case !c.inLine:
			c.inBody = c.lines > 0
		case c.lines > maxFields: // the first line is no field
			return 0, errTooManyFields
		default:
			c.lines, c.inLine = c.lines+1, false
		}
	}
	return n, err
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *fieldCounter) CloseWrite() error {
	if conn, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return nil
}

// secureFieldCounter does what net/http does only for a bare *tls.Conn: it logs a failed handshake and fills Request.TLS.
type secureFieldCounter struct {
	fieldCounter
	secure *tls.Conn
	log    *log.Logger
}

// ConnectionState is called once, before the first read.
func (c *secureFieldCounter) ConnectionState() tls.ConnectionState {
	_ = c.SetDeadline(time.Now().Add(headerTimeout))
	if err := c.secure.Handshake(); err != nil {
		c.log.Printf("TLS handshake with %s failed: %v", c.RemoteAddr(), err)
	}
	_ = c.SetDeadline(time.Time{})
	return c.secure.ConnectionState()
}
