// Package bundle serves a page that is written in TypeScript and CSS, with no tool but the server itself.
//
// A page is a folder with index.html and main.ts. It is served as:
//
//	/          index.html
//	/main.js   main.ts with all that it imports, as an ES module
//	/main.css  main.css with all that it imports; empty if there is none
//	/NAME.png  pictures, fonts and sounds, as they are
//
// Nothing else in the folder is served, and the page may load nothing from anywhere else.
package bundle

import (
	"io/fs"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"sync"
)

// Options describe a page.
type Options struct {
	// Name is how errors name the page's folder.
	Name  string
	Files fs.FS
	// Libraries are what the page may import by a bare name. Each has an index.ts.
	Libraries map[string]fs.FS
	// Live bundles again whenever a file has changed. If that fails, the last good bundle stays.
	Live bool
	// ConnectAnywhere lets scripts call other servers, as a hand-over to a mirror needs.
	ConnectAnywhere bool
	// Logger takes compile errors. It may be nil.
	Logger *slog.Logger
}

// A Page is an http.Handler. It bundles at the first request, so that starting a server costs nothing.
type Page struct {
	options Options
	policy  string

	mu     sync.Mutex
	inputs stamps // of the latest attempt; nil before the first
	files  map[string]*File
	err    error
}

// New prepares a page, and reads nothing yet.
func New(o Options) *Page {
	connect := "'self'"
	if o.ConnectAnywhere {
		connect += " http: https: ws: wss:"
	}
	return &Page{options: o, policy: "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; " +
		"font-src 'self'; media-src 'self'; connect-src " + connect + "; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'"}
}

var assetTypes = map[string]string{
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp", ".svg": "image/svg+xml",
	".ico": "image/x-icon", ".woff2": "font/woff2", ".ogg": "audio/ogg", ".mp3": "audio/mpeg", ".wav": "audio/wav",
}

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", p.policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		h.Set("Allow", "GET, HEAD")
		http.Error(w, "a page takes only GET and HEAD", http.StatusMethodNotAllowed)
		return
	}
	switch name := strings.TrimPrefix(r.URL.Path, "/"); name {
	case "", script, styles:
		files, err := p.current()
		if files == nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		files[name].ServeHTTP(w, r)
	default:
		p.serveAsset(w, r, name)
	}
}

func (p *Page) serveAsset(w http.ResponseWriter, r *http.Request, name string) {
	kind := assetTypes[strings.ToLower(path.Ext(name))]
	if kind == "" || strings.Contains("/"+name, "/.") {
		http.NotFound(w, r)
		return
	}
	if info, err := fs.Stat(p.options.Files, name); err != nil || !info.Mode().IsRegular() {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Cache-Control", "no-cache")
	http.ServeFileFS(w, r, p.options.Files, name)
}

// current returns the last good bundle, if any, and the latest attempt's error.
func (p *Page) current() (map[string]*File, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.inputs != nil && (!p.options.Live || p.inputs.hold(p.options.Files)) {
		return p.files, p.err
	}
	var files map[string]*File
	if files, p.inputs, p.err = compile(p.options); p.err == nil {
		p.files = files
	} else if p.options.Logger != nil {
		p.options.Logger.Error("the page does not compile; its last good bundle stays until you save again", "error", p.err)
	}
	return p.files, p.err
}
