package engine

import (
	"context"
	"io"
	"log/slog"
	"path/filepath"
	"runtime"

	"github.com/hotbay-engine/hotbay"
	"github.com/hotbay-engine/hotbay/engine/internal/journal"
	"github.com/hotbay-engine/hotbay/engine/internal/logs"
)

// thisEngine is what must be the same for a replay to be sure of every result.
const thisEngine = hotbay.Version + " on " + runtime.GOARCH

type (
	// A ReplayModule is a build to try on a journal: a Source, and the Name that errors are to give it.
	ReplayModule = journal.Build
	// A ReplayReport is what a replay has found. Its fields are those of `hotbay replay --json`.
	ReplayReport = journal.Report
)

// ReplayOptions say how to replay a journal.
type ReplayOptions struct {
	// Modules run in place of the recorded ones of their names, or else beside them.
	Modules []ReplayModule
	// Cache is a folder for compiled modules; a temporary one by default.
	Cache string
	// Log takes what the scene and its modules log. It may be nil.
	Log io.Writer
}

// Replay runs a scene's journal again with no network, and checks every tick against its hash. A tick
// that Modules change is part of the report, and no error. After an error, the report covers the ticks before it.
func Replay(ctx context.Context, recorded io.ReadSeeker, o ReplayOptions) (ReplayReport, error) {
	options := journal.Options{Modules: o.Modules, Cache: o.Cache, Engine: thisEngine}
	if o.Log != nil {
		handler := logs.New(o.Log, logs.Options{})
		defer handler.Close()
		options.Log = slog.New(handler)
	}
	return journal.Replay(ctx, recorded, options)
}

func (s *Server) openJournals(context.Context) error {
	s.journals = &journal.Folder{Dir: filepath.Join(s.options.Data, "journals"), Realm: s.realm, Host: s.host, Engine: thisEngine, Log: s.log}
	// This comes before the realm's start, so that a journal also holds its scene's last ticks.
	s.onClose(s.journals.Close)
	return nil
}
