package listen_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"onekit/server/listen"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newPair(name string) (cert, key []byte) {
	private := ed25519.NewKeyFromSeed([]byte(strings.Repeat(name, ed25519.SeedSize)[:ed25519.SeedSize]))
	template := &x509.Certificate{DNSNames: []string{name}}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
}

func TestCertificateReloadsOnChangeAndKeepsTheLastGoodPair(t *testing.T) {
	t.Parallel()
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	modified := time.Now()
	write := func(file string, text []byte) {
		modified = modified.Add(time.Second)
		if err := os.WriteFile(file, text, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(file, modified, modified); err != nil {
			t.Fatal(err)
		}
	}
	oldCert, oldKey := newPair("old")
	newCert, newKey := newPair("new")
	write(certFile, oldCert)
	write(keyFile, oldKey)
	var log strings.Builder
	certificate := must(listen.LoadCertificate(certFile, keyFile, slog.New(slog.NewTextHandler(&log, nil))))
	want := func(when, name string, warnings int) {
		t.Helper()
		first, second := must(certificate.Get(nil)), must(certificate.Get(nil))
		if first != second {
			t.Errorf("%s, unchanged files were loaded again", when)
		}
		if got, logged := first.Leaf.DNSNames[0], strings.Count(log.String(), "\n"); got != name || logged != warnings {
			t.Errorf("%s, it serves %q after %d warnings, want %q after %d", when, got, logged, name, warnings)
		}
	}
	want("at the start", "old", 0)
	write(certFile, newCert[:len(newCert)/2])
	want("with half a certificate", "old", 1)
	write(certFile, newCert)
	want("with the wrong key", "old", 2)
	if err := os.Remove(keyFile); err != nil {
		t.Fatal(err)
	}
	want("with no key", "old", 3)
	write(keyFile, newKey)
	want("once renewed", "new", 3)
}
