package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

const (
	maxMapBytes = 256 << 20
	mapWait     = time.Minute
	// mapRetry is the pause after a map has failed to come.
	mapRetry = 2 * time.Second
)

// A ground is the walls of a map as its file has them.
type ground struct {
	Width, Height int
	Blocked       []byte
	// Mesh is given in place of the others, and mesh is made of it.
	Mesh *motion.MeshData
	mesh *motion.Mesh
}

func (g *ground) blocks(x, y int) bool {
	i := y*g.Width + x
	return x < 0 || y < 0 || x >= g.Width || y >= g.Height || g.Blocked[i/8]&(1<<(i%8)) != 0
}

// A mapID names one version of a map.
type mapID struct{ name, version string }

func mapOf(place protocol.Reset) mapID { return mapID{place.Map, place.MapVersion} }

// followMap fetches the map that the player is on, unless it has come or is on its way. The caller holds c.mu.
func (c *Client) followMap(s *session) {
	wanted := mapOf(c.world.Place())
	if c.options.NoPrediction || wanted == s.followed {
		return
	}
	s.followed = wanted
	c.dropMap()
	if wanted.name == "" {
		return
	}
	ctx, cancel := context.WithCancel(c.life)
	c.dropMap = cancel
	go func() {
		for ctx.Err() == nil {
			if g, err := c.fetchMap(ctx, s.base, wanted); err == nil {
				c.world.setGround(wanted, g)
				return
			}
			select {
			case <-ctx.Done():
			case <-time.After(mapRetry):
			}
		}
	}()
}

func (c *Client) fetchMap(ctx context.Context, base *url.URL, id mapID) (*ground, error) {
	ctx, cancel := context.WithTimeout(ctx, mapWait)
	defer cancel()
	address := base.JoinPath("maps", url.PathEscape(id.name))
	address.RawQuery = "v=" + url.QueryEscape(id.version)
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	res, err := c.httpClient().Do(get)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	var g ground
	if err := json.NewDecoder(io.LimitReader(res.Body, maxMapBytes)).Decode(&g); err != nil {
		return nil, err
	}
	if g.Mesh != nil {
		prepared, err := motion.NewMesh(*g.Mesh)
		return &ground{mesh: prepared}, err
	}
	if g.Width <= 0 || g.Height <= 0 || g.Height > 8*len(g.Blocked)/g.Width {
		return nil, fmt.Errorf("map %s lacks some of its cells", id.name)
	}
	return &g, nil
}
