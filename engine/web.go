package engine

import (
	"context"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/hotbay-engine/hotbay/engine/internal/bundle"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/viewer"
	"github.com/hotbay-engine/hotbay/sdk/ts"
)

// openWeb adds the playable page and the maps to the HTTP address. The page is
// the game's web folder whenever that has an index.html, and else a plain one.
func (s *Server) openWeb(context.Context) error {
	s.pages.Handle("GET /maps/{name}", viewer.Maps(func() map[string]*space.Terrain { return s.realm.Plan().Terrains }, s.mapInUse))

	o := bundle.Options{
		Name: "the plain page", Files: viewer.Page(), Libraries: map[string]fs.FS{"@hotbay/client": ts.Source()}, Logger: s.log,
		// Mirrors join a cluster at any time, so a page that is already open cannot have a list of them.
		ConnectAnywhere: s.settings.NATS.URL != "" || s.settings.NATS.Listen != "",
	}
	plain := bundle.New(o)
	o.Name, o.Files, o.Live = "web", os.DirFS(filepath.Join(s.dir, "web")), true
	game := bundle.New(o)
	s.pages.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if _, err := fs.Stat(o.Files, "index.html"); err == nil {
			game.ServeHTTP(w, r)
		} else {
			plain.ServeHTTP(w, r)
		}
	})
	return nil
}

func (s *Server) mapInUse(name, version string) *space.Terrain {
	for _, scene := range s.realm.Scenes() {
		if t := scene.Terrain(name); t != nil && t.ShortVersion() == version {
			return t
		}
	}
	return nil
}
