// Package console holds the operator's page. The page itself is public and holds no
// data: all that it shows comes from the admin API, with the token that it is given.
package console

import (
	"embed"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/bundle"
)

//go:embed page
var source embed.FS

// AddRoutes serves the console at the root of the admin address.
func AddRoutes(s *admin.Server, log *slog.Logger) {
	files, _ := fs.Sub(source, "page") // the path is a valid one
	page := bundle.New(bundle.Options{Name: "the console", Files: files, Logger: log})
	for _, r := range []admin.Route{
		{Path: "/{$}", Summary: "The console", Produces: "text/html"},
		{Path: "/main.js", Summary: "The console's script", Produces: "text/javascript"},
		{Path: "/main.css", Summary: "The console's styles", Produces: "text/css"},
	} {
		r.Method, r.Role = http.MethodGet, admin.Public
		s.Mount(r, page)
	}
}
