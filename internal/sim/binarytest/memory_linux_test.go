package binarytest

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"onekit/internal/sim/shopsim"
)

// The limits on peak memory, in MiB. docs/limits.md has the measurements behind them.
const (
	usualLimit      = 150
	tinyFieldsLimit = 450
)

var floods = flag.Int("floods", 1, "how many times to repeat each flood")

// wantWithinLimits checks, after a flood, that the peak memory is within its limit
// and that only the signed webhooks were stored or logged.
func (s *service) wantWithinLimits(signed, limit int) {
	s.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	s.must(err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var peak int
	_, err = fmt.Sscan(line, &peak)
	s.must(err)
	if s.t.Logf("peak memory: %d MiB", peak>>10); peak > limit<<10 {
		s.t.Errorf("that is over %d MiB", limit)
	}
	var stored struct{ Deliveries []struct{} }
	s.call(http.MethodGet, "/api/deliveries", "", &stored)
	if lines := strings.Count(s.log.String(), "\n"); len(stored.Deliveries) != signed || lines > 10 {
		s.t.Errorf("%d deliveries were stored, want %d, and %d lines were logged", len(stored.Deliveries), signed, lines)
	}
}

// postSigned posts the nth signed webhook, which is as large as an order.
func (s *service) postSigned(n int) {
	s.t.Helper()
	began := time.Now()
	s.post(s.SignRecharge("", fmt.Appendf(nil, `{"n":"%06000d"}`, n)))
	s.t.Logf("a signed webhook took %s", time.Since(began).Round(time.Millisecond))
}

func TestFiftyLargeUnsignedPostsAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t).serve()
	body := bytes.Repeat([]byte("x"), 9<<20)
	for flood := range *floods {
		var posts sync.WaitGroup
		answered := make(chan struct{}, 50)
		for i := range 50 {
			posts.Go(func() {
				defer func() { answered <- struct{}{} }()
				var reader io.Reader = bytes.NewReader(body)
				if flood%3 == 2 || flood%3 == 0 && i%2 == 0 {
					reader = io.MultiReader(reader) // which hides its length
				}
				// A refusal that comes before the body is sent may look like a broken connection.
				if response, err := http.Post(s.url+shopsim.ShopifyPath, "application/json", reader); err == nil {
					if response.Body.Close(); response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusServiceUnavailable {
						t.Errorf("an unsigned post is answered %d", response.StatusCode)
					}
				}
			})
		}
		<-answered
		s.postSigned(flood)
		posts.Wait()
	}
	s.wantWithinLimits(*floods, usualLimit)
}

// tinyFields returns as many distinct header fields as fit in size bytes, which is the head that takes most memory once parsed.
func tinyFields(size int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~"
	var fields []byte
	for i := 1; len(fields) < size; i++ {
		for n := i; n > 0; n /= len(alphabet) {
			fields = append(fields, alphabet[n%len(alphabet)])
		}
		fields = append(fields, ":\n"...)
	}
	return string(fields)
}

func TestAThousandStalledConnections(t *testing.T) {
	t.Parallel()
	const head = "POST /webhooks/shopify HTTP/1.1\r\nHost: onekit\r\n"
	const midBody = "Content-Length: 30000\r\n\r\n"
	// On a connection's second request, net/http has read 4 KiB before it starts to count.
	const firstRequest = "GET /none HTTP/1.1\r\nHost: onekit\r\n\r\n"
	for name, test := range map[string]struct {
		sends string
		limit int
	}{
		"in headers":                 {head + "X-Long: " + strings.Repeat("x", 8000), usualLimit},
		"mid-body":                   {head + midBody + strings.Repeat("x", 29000), usualLimit},
		"mid-big-body":               {head + "Content-Length: 200000\r\n\r\n" + strings.Repeat("x", 40000), usualLimit},
		"in tiny fields":             {firstRequest + head + tinyFields(12000), tinyFieldsLimit},
		"mid-body after tiny fields": {firstRequest + head + tinyFields(12000) + midBody + strings.Repeat("x", 29000), tinyFieldsLimit},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t).serve()
			for flood := range *floods {
				conns := make([]net.Conn, 1000)
				for i := range conns {
					var err error
					conns[i], err = net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
					s.must(err)
					_, _ = io.WriteString(conns[i], test.sends) // it may have been cut off already
				}
				if test.limit == tinyFieldsLimit {
					// The server is still parsing the last round, so it is past its connection limit and may drop an idle connection.
					http.DefaultClient.CloseIdleConnections()
				}
				s.postSigned(flood)
				for _, conn := range conns {
					s.must(conn.Close())
				}
			}
			s.wantWithinLimits(*floods, test.limit)
		})
	}
}
