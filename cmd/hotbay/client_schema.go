package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/internal/schema"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

const (
	schemaTimeout  = 5 * time.Second
	maxSchemaBytes = 16 << 20
)

// A playSchema is what the server has published of its game's schema. It is empty until that is known.
type playSchema struct {
	server client.Options
	set    atomic.Pointer[schema.Set]
}

func (s *playSchema) current() schema.Set {
	if set := s.set.Load(); set != nil {
		return *set
	}
	return nil
}

// fetch keeps what it had if it fails, since IDs and raw payloads work without a schema.
func (s *playSchema) fetch(ctx context.Context) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(s.server.URL, "/")+schema.Path, nil)
	if err != nil {
		return
	}
	transport := &http.Transport{TLSClientConfig: s.server.TLS.Clone(), Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	response, err := (&http.Client{Transport: transport, Timeout: schemaTimeout}).Do(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	var published schema.Published
	if response.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(response.Body, maxSchemaBytes)).Decode(&published) != nil {
		return
	}
	if set, err := published.Set(); err == nil {
		s.set.Store(&set)
	}
}

// payload asks the server again before it gives up, since a swap may have brought the name or the field.
func (s *playSchema) payload(ctx context.Context, nameOrID, text string) (uint16, []byte, error) {
	if id, payload, err := s.current().Payload(nameOrID, []byte(text)); err == nil {
		return id, payload, nil
	}
	s.fetch(ctx)
	return s.current().Payload(nameOrID, []byte(text))
}
