package keyfile_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/keyfile"
	"github.com/hotbay-engine/hotbay/engine/internal/keyfile/keyfiletest"
)

func TestABadCertificateChangesNothingAndIsNamed(t *testing.T) {
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	write := func(cert, key string) {
		if err := errors.Join(os.WriteFile(certFile, []byte(cert), 0o600), os.WriteFile(keyFile, []byte(key), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	first, firstKey := keyfiletest.Certificate(t, "first", time.Hour)
	next, nextKey := keyfiletest.Certificate(t, "next", time.Hour)
	expired, expiredKey := keyfiletest.Certificate(t, "expired", -time.Hour)
	write(first, firstKey)
	w := keyfile.NewWatcher(slog.New(slog.DiscardHandler))
	cert, err := keyfile.ReadCertificate(w, certFile, keyFile)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(looks int, name, problem string) {
		t.Helper()
		for range looks {
			w.Look()
		}
		got, problems := cert.Get().Leaf.Subject.CommonName, strings.Join(w.Problems(), "\n")
		if got != name || !strings.Contains(problems, problem) || (problem == "") != (problems == "") {
			t.Errorf("%s is in use with %q, want %s with %q", got, problems, name, problem)
		}
	}
	for problem, files := range map[string][2]string{
		"does not match": {next, firstKey},
		fmt.Sprintf("cert.pem:%d: the PEM", 1+strings.Count(next, "\n")): {next + first[:100], nextKey},
		"key.pem:1: the PEM":     {next, nextKey[:50]},
		"are no certificate":     {"", ""},
		"cert.pem is valid only": {expired, expiredKey},
	} {
		write(files[0], files[1])
		expect(2, "first", problem)
	}
	if err := os.Remove(keyFile); err != nil {
		t.Fatal(err)
	}
	expect(2, "first", "key.pem")
	write(first, firstKey)
	expect(2, "first", "")

	// The key follows its certificate a moment later.
	write(next, firstKey)
	expect(1, "first", "")
	write(strings.ReplaceAll(next, "\n", "\r\n"), nextKey)
	expect(2, "next", "")
}
