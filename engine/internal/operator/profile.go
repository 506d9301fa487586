package operator

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"runtime/pprof"
	"runtime/trace"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/plugins"
)

const maxProfileSeconds = 300

type profileRequest struct {
	Name    string `path:"name"`
	Seconds uint   `query:"seconds"`
	Debug   int    `query:"debug"`
}

// profile does without net/http/pprof, whose import would also publish
// the profiles, with no token, on the default mux of a program that embeds the engine.
func profile(w http.ResponseWriter, r *http.Request, p profileRequest) error {
	start, stop := pprof.StartCPUProfile, pprof.StopCPUProfile
	switch named := pprof.Lookup(p.Name); {
	case named != nil:
		return named.WriteTo(w, p.Debug)
	case p.Name == "trace":
		start, stop = trace.Start, trace.Stop
	case p.Name != "profile":
		return admin.Errorf(http.StatusNotFound, "there is no profile called %q; see /openapi.json", p.Name)
	}
	if p.Seconds > maxProfileSeconds {
		return admin.Errorf(http.StatusBadRequest, "seconds: at most %d", maxProfileSeconds)
	}
	if err := start(w); err != nil {
		return admin.Errorf(http.StatusConflict, "%v; wait for the other to end", err)
	}
	defer stop()
	select {
	case <-time.After(time.Duration(cmp.Or(p.Seconds, 30)) * time.Second):
	case <-r.Context().Done():
	}
	return nil
}

type moduleProfileRequest struct {
	Name string `path:"name"`
	For  string `query:"for"`
}

func (api *API) profileModule(w http.ResponseWriter, r *http.Request, p moduleProfileRequest) error {
	lasts, err := time.ParseDuration(cmp.Or(p.For, "10s"))
	if err != nil || lasts <= 0 || lasts > maxProfileSeconds*time.Second {
		return badRequest("for: %.64q is not a time such as 10s, of at most %d seconds", p.For, maxProfileSeconds)
	}
	entry, loaded := api.Catalog.Current().Find(p.Name)
	if !loaded {
		return admin.Errorf(http.StatusNotFound, "module %.64q is not loaded; see `hotbay module list`", p.Name)
	}
	ctx, cancel := context.WithTimeout(r.Context(), lasts)
	defer cancel()
	switch err := entry.Module.Profile(ctx, w); {
	case errors.Is(err, plugins.ErrProfiling):
		return admin.Errorf(http.StatusConflict, "module %s: %v", p.Name, err)
	case errors.Is(err, plugins.ErrNotProfiled):
		return unprocessable("module %s: %v", p.Name, err)
	}
	return nil // any other error is of a client that has left
}
