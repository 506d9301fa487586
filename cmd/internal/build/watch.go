package build

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/internal/folder"
)

// pollEvery is how often the sources are looked at. Polling sees new folders,
// and works on network and container mounts, where notifications do not.
const pollEvery = 100 * time.Millisecond

// A Watcher notices when a game's source is saved.
type Watcher struct {
	game, seen string
}

// NewWatcher notes the source as it is now. Call it before the first build, so that no save is missed.
func NewWatcher(game string) *Watcher { return &Watcher{game, sourceStamp(game)} }

// Wait returns when the source has changed and come to rest, or with ctx's error.
func (w *Watcher) Wait(ctx context.Context) error {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for last := w.seen; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		now := sourceStamp(w.game)
		if now == last && now != w.seen {
			w.seen = now
			return nil
		}
		last = now
	}
}

// sourceStamp covers the game's Go and .proto files, and every file in a module's folder, since it may be embedded.
// Data files are left to the server.
func sourceStamp(game string) string {
	stamp := sha256.New()
	_ = fs.WalkDir(os.DirFS(game), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil // what cannot be read cannot be built either, and the build says so
		}
		moduleData, _ := path.Match("modules/*/data", strings.ToLower(name))
		moduleData = moduleData || strings.EqualFold(name, "modules/data")
		if e.IsDir() && (folder.IsScratch(e.Name()) || e.Name() == "node_modules" || name == "data" || moduleData) {
			return fs.SkipDir
		}
		inModule := strings.HasPrefix(path.Dir(name), "modules/")
		isCode := path.Ext(name) == ".go" || strings.EqualFold(path.Ext(name), ".proto")
		if e.IsDir() || folder.IsScratch(e.Name()) || strings.HasSuffix(name, "_test.go") ||
			!inModule && !isCode && name != "go.mod" && name != "go.sum" {
			return nil
		}
		fmt.Fprintln(stamp, name, stampOf(path.Join(game, name)))
		return nil
	})
	return string(stamp.Sum(nil))
}
