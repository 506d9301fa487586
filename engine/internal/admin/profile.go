package admin

import (
	"cmp"
	"io"
	"net/http"
	"runtime/pprof"
	"runtime/trace"
	"time"
)

const maxProfileSeconds = 300

// addProfileRoutes does without net/http/pprof, whose import would also publish
// the profiles, with no token, on the default mux of a program that embeds the engine.
func (s *Server) addProfileRoutes() {
	route := Route{Method: "GET", Path: "/debug/pprof/{name}", Role: Operator, Produces: "application/octet-stream",
		Summary: "A Go profile: profile (CPU) or trace for ?seconds=, or heap, allocs, goroutine, block or mutex"}
	s.Mount(route, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		in, err := bind[profileRequest](route, r)
		if err == nil {
			err = in.write(w, r)
		}
		if err != nil {
			WriteError(w, err)
		}
	}))
}

type profileRequest struct {
	Name    string `path:"name"`
	Seconds uint   `query:"seconds"`
	Debug   int    `query:"debug"`
}

func (p profileRequest) write(w io.Writer, r *http.Request) error {
	start, stop := pprof.StartCPUProfile, pprof.StopCPUProfile
	switch named := pprof.Lookup(p.Name); {
	case named != nil:
		return named.WriteTo(w, p.Debug)
	case p.Name == "trace":
		start, stop = trace.Start, trace.Stop
	case p.Name != "profile":
		return Errorf(http.StatusNotFound, "there is no profile called %q; see /openapi.json", p.Name)
	}
	if p.Seconds > maxProfileSeconds {
		return Errorf(http.StatusBadRequest, "seconds: at most %d", maxProfileSeconds)
	}
	if err := start(w); err != nil {
		return Errorf(http.StatusConflict, "%v; wait for the other to end", err)
	}
	defer stop()
	select {
	case <-time.After(time.Duration(cmp.Or(p.Seconds, 30)) * time.Second):
	case <-r.Context().Done():
	}
	return nil
}
