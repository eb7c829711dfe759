package listen

import (
	"crypto/tls"
	"log/slog"
	"os"
	"sync"
)

// Certificate is a TLS key pair that is reloaded when its files change, so that a renewal needs no restart.
type Certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu       sync.Mutex
	versions [2]fileVersion // of the last attempt to load
	pair     *tls.Certificate
}

// fileVersion is zero for a missing file. It has the mode so that correcting a file's permissions counts as a change.
type fileVersion struct {
	modified, size int64
	mode           os.FileMode
}

// LoadCertificate reads a PEM certificate and its key, which may be in one file.
func LoadCertificate(certFile, keyFile string, log *slog.Logger) (*Certificate, error) {
	c := &Certificate{certFile: certFile, keyFile: keyFile, log: log}
	return c, c.reload()
}

// Get is for tls.Config.GetCertificate. While the files are half written or do not match, it returns the last good pair.
func (c *Certificate) Get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.reload(); err != nil {
		c.log.Warn("the TLS certificate's files changed but can't be used, so the last good one stays", "error", err)
	}
	return c.pair, nil
}

func (c *Certificate) reload() error {
	var versions [2]fileVersion
	for i, name := range []string{c.certFile, c.keyFile} {
		if info, err := os.Stat(name); err == nil {
			versions[i] = fileVersion{info.ModTime().UnixNano(), info.Size(), info.Mode()}
		}
	}
	if c.pair != nil && versions == c.versions {
		return nil
	}
	c.versions = versions
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err == nil {
		c.pair = &pair
	}
	return err
}
