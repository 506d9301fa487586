package keyfile

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"time"
)

// A Certificate is a chain with its private key.
type Certificate = Key[tls.Certificate]

// ReadCertificate reads two PEM files.
func ReadCertificate(w *Watcher, certFile, keyFile string) (*Certificate, error) {
	return Read(w, func(files [][]byte, inUse *tls.Certificate) (tls.Certificate, error) {
		cert, err := tls.X509KeyPair(files[0], files[1])
		// A chain that is cut still loads, and clients would then refuse it.
		if damage := cmp.Or(CheckPEM(certFile, files[0]), CheckPEM(keyFile, files[1])); damage != nil && (err != nil || inUse != nil) {
			return cert, damage
		}
		switch {
		case err != nil:
			return cert, fmt.Errorf("%s and %s are no certificate with its key: %w", certFile, keyFile, err)
		case inUse != nil && valid(inUse.Leaf) && !valid(cert.Leaf):
			return cert, fmt.Errorf("%s is valid only from %s to %s", certFile, cert.Leaf.NotBefore.Format(time.RFC3339), cert.Leaf.NotAfter.Format(time.RFC3339))
		}
		return cert, nil
	}, certFile, keyFile)
}

func valid(c *x509.Certificate) bool {
	now := time.Now()
	return !now.Before(c.NotBefore) && !now.After(c.NotAfter)
}

// CheckPEM names the line of a file's first block that cannot be read.
func CheckPEM(path string, data []byte) error {
	begin := []byte("-----BEGIN")
	parts := bytes.Split(data, begin)
	line := 1 + bytes.Count(parts[0], []byte("\n"))
	for _, part := range parts[1:] {
		block, _ := pem.Decode(append(bytes.Clone(begin), part...))
		if block == nil {
			return fmt.Errorf("%s:%d: the PEM block that starts here is cut or damaged", path, line)
		}
		if block.Type == "CERTIFICATE" {
			if _, err := x509.ParseCertificate(block.Bytes); err != nil {
				return fmt.Errorf("%s:%d: the certificate that starts here cannot be read: %w", path, line, err)
			}
		}
		line += bytes.Count(part, []byte("\n"))
	}
	return nil
}

// TLS shows the latest certificate in each handshake, at either end of a connection.
func TLS(c *Certificate) *tls.Config {
	return &tls.Config{
		MinVersion:           tls.VersionTLS12,
		GetCertificate:       func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.Get(), nil },
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return c.Get(), nil },
	}
}
