// Package console holds the operator's page. The page itself is public and holds no
// data: all that it shows comes from the admin API, with the token that it is given.
package console

import (
	"embed"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/hotbay-engine/hotbay/engine/internal/bundle"
)

//go:embed page
var source embed.FS

// Handler serves the page at /, with /main.js and /main.css.
func Handler(log *slog.Logger) http.Handler {
	files, _ := fs.Sub(source, "page") // the path is a valid one
	return bundle.New(bundle.Options{Name: "the console", Files: files, Logger: log})
}
