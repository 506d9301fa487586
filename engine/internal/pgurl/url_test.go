package pgurl

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestURLsAreReadAsPsqlReadsThem(t *testing.T) {
	t.Setenv("PGSSLMODE", "disable")
	t.Setenv("PGOPTIONS", "")
	for url, want := range map[string]string{
		"postgres://h1:5433,h2/db":                                      "h1:5433 h2:5432 []",
		"postgres://[::1]:5433,[::2]/db":                                "::1:5433 ::2:5432 []",
		"postgresql://%2Frun%2Fpostgresql/db":                           "/run/postgresql:5432 []",
		"postgresql:///db?host=/run/postgresql&user=me@example.com":     "/run/postgresql:5432 []",
		"postgres://u:p#s?s%40^@h/db":                                   "h:5432 []",
		"postgresql:///db?hostaddr=192.0.2.1":                           "192.0.2.1:5432 []",
		"postgres://h/db?keepalives_idle=30&gssencmode=disable":         "h:5432 []",
		"postgres://h/db?client_encoding=auto&sslcompression=0":         "h:5432 []",
		"postgres://h/db?search_path=a":                                 "h:5432 [{search_path a}]",
		"postgres://h/db?options=-csearch_path%3Da,%5C%20b%20--x-y%3D1": "h:5432 [{search_path a, b} {x_y 1}]",
		"postgres://h/db?options=-c%20search_path%3Da&search_path=b":    "h:5432 [{search_path a} {search_path b}]",
		"postgres://h/db?options=-e":                                    "-c NAME=VALUE",
		"postgres://h/db?sslcrl=revoked.pem":                            "cannot honour this sslcrl",
		"postgres://h/db?gssencmode=require":                            "cannot honour this gssencmode",
	} {
		config, settings, err := Parse(url)
		got := fmt.Sprint(err)
		if err == nil {
			got = ""
			for _, host := range hostsOf(config) {
				got += fmt.Sprint(host.Host, ":", host.Port, " ")
			}
			got += fmt.Sprint(settings)
		}
		if !strings.HasSuffix(got, want) && (err == nil || !strings.Contains(got, want)) {
			t.Errorf("%s gave %s, want %s", url, got, want)
		}
	}

	config, _, err := Parse("postgres://db.example/db?hostaddr=192.0.2.1&sslmode=verify-full&ssl_min_protocol_version=TLSv1.3")
	if err != nil {
		t.Fatal(err)
	}
	addresses, _ := config.LookupFunc(t.Context(), config.Host)
	if c := config.TLSConfig; !slices.Equal(addresses, []string{"192.0.2.1"}) || c.ServerName != "db.example" || c.MinVersion != tls.VersionTLS13 {
		t.Errorf("%q as %s, from TLS %x", addresses, c.ServerName, c.MinVersion)
	}
}
