package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"onekit/internal/sim/rigtest"
	"onekit/server"
	"onekit/server/listen"
)

const testDomain = "kits.example.com"

// selfSigned returns a certificate with its key, as PEM, and a client that trusts only it.
func selfSigned(r *rigtest.Rig) ([]byte, *http.Client) {
	r.T.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	r.Must(err)
	template := &x509.Certificate{DNSNames: []string{testDomain}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	r.Must(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	r.Must(err)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(text)
	return text, &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: testDomain}, DisableKeepAlives: true,
	}}
}

func TestHTTPSFromFilesTakesARenewalWithoutARestart(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "both.pem")
	r := rigtest.New(t, func(c *server.Config) { c.TLS = server.TLSConfig{CertFile: file, KeyFile: file} })
	if _, err := r.Server.Listen(); err == nil || !strings.Contains(err.Error(), "ONEKIT_TLS_CERT") {
		t.Fatalf("with no certificate, Listen gives %v", err)
	}
	text, client := selfSigned(r)
	r.Must(os.WriteFile(file, text, 0o600))
	listeners, err := r.Server.Listen()
	r.Must(err)
	r.RunInBackground(t.Context(), listeners)
	url := "https://" + listeners.Public.Addr().String()
	for range 2 {
		if status, err := r.RedactShop().PostWith(t.Context(), client, url); status != http.StatusOK {
			t.Errorf("a webhook is answered %d, %v", status, err)
		}
		text, client = selfSigned(r)
		r.Must(os.WriteFile(file, text, 0o600))
		r.Must(os.Chtimes(file, time.Time{}, time.Now().Add(time.Minute))) // file times are coarser than this test
	}
}

// The console marks its cookie Secure by this.
func TestAHandlerCanTellThatARequestCameOverTLS(t *testing.T) {
	t.Parallel()
	r := rigtest.NewStopped(t)
	text, client := selfSigned(r)
	pair, err := tls.X509KeyPair(text, text)
	r.Must(err)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}})
	r.Must(err)
	go func() {
		_ = listen.Serve(t.Context(), listener, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.TLS == nil || request.TLS.ServerName != testDomain {
				w.WriteHeader(http.StatusUpgradeRequired)
			}
		}), r.Config.Log)
	}()
	if status, err := r.RedactShop().PostWith(t.Context(), client, "https://"+listener.Addr().String()); status != http.StatusOK {
		t.Errorf("the answer is %d, %v", status, err)
	}
}

// The name is refused before autocert would call Let's Encrypt.
func TestFailedHandshakesGetNoCertificateAndDoNotFloodTheLog(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t, func(c *server.Config) { c.TLS.Domain = "other.example.com" })
	listeners, err := r.Server.Listen()
	r.Must(err)
	stop := r.RunInBackground(t.Context(), listeners)
	_, client := selfSigned(r)
	for range 40 {
		if _, err := r.RedactShop().PostWith(t.Context(), client, "https://"+listeners.Public.Addr().String()); err == nil {
			t.Fatal("a name that is not ours was served")
		}
	}
	r.Must(stop())
	if lines := strings.Count(r.Log.String(), "not configured in HostWhitelist"); lines == 0 || lines > 10 {
		t.Errorf("40 failed handshakes made %d lines", lines)
	}
}

func TestThePublicAddressServesNothingOfTheOperators(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t, func(c *server.Config) { c.AdminListen = "localhost:0" })
	listeners, err := r.Server.Listen()
	r.Must(err)
	r.RunInBackground(t.Context(), listeners)
	for _, path := range []string{"/api/problems", "/metrics", "/"} {
		r.URL = "http://" + listeners.Public.Addr().String()
		public, _ := r.Request(http.MethodGet, path, "")
		r.URL = "http://" + listeners.Admin.Addr().String()
		if private, _ := r.Request(http.MethodGet, path, ""); public != http.StatusNotFound || private == http.StatusNotFound {
			t.Errorf("%s is answered %d in public and %d in private", path, public, private)
		}
	}
}
