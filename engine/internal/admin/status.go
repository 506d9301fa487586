package admin

import (
	"fmt"
	"net/http"
	"time"
)

type status struct {
	Ready    bool     `json:"ready" doc:"whether the server takes players"`
	Role     string   `json:"role" doc:"that of the token used"`
	UptimeS  int64    `json:"uptime_s"`
	Modules  int      `json:"modules" doc:"how many are running"`
	Problems []string `json:"problems" doc:"modules that are not running, and files that were refused"`
	Realm    any      `json:"realm,omitempty"`
}

func (s *Server) realm() (any, bool) {
	if s.opts.Status == nil {
		return nil, true
	}
	return s.opts.Status()
}

func (s *Server) addStatusRoutes() {
	Handle(s, Route{Method: "GET", Path: "/healthz", Role: Public, Summary: "Succeeds while the process is alive"},
		func(*http.Request, None) (None, error) { return None{}, nil })
	Handle(s, Route{Method: "GET", Path: "/readyz", Role: Public, Summary: "Succeeds while the server takes players"},
		func(*http.Request, None) (None, error) {
			if _, ready := s.realm(); !ready {
				return None{}, Errorf(http.StatusServiceUnavailable, "the server is not taking players")
			}
			return None{}, nil
		})
	Handle(s, Route{Method: "GET", Path: "/openapi.json", Role: Viewer, Summary: "This description"}, s.openAPI)
	Handle(s, Route{Method: "GET", Path: "/api/status", Role: Viewer, Summary: "The state of the server"}, s.status)
	if s.opts.Metrics != nil {
		s.Mount(Route{Method: "GET", Path: "/metrics", Role: Viewer, Summary: "Prometheus metrics", Produces: "text/plain"}, s.opts.Metrics)
	}
}

func (s *Server) status(r *http.Request, _ None) (status, error) {
	out := status{Role: s.roleOf(r).String(), UptimeS: int64(time.Since(s.started).Seconds()), Problems: []string{}}
	out.Realm, out.Ready = s.realm()
	if s.opts.Catalog == nil {
		return out, nil
	}
	for _, m := range s.opts.Catalog.List() {
		switch m.State {
		case "running":
			out.Modules++
		case "failed":
			out.Problems = append(out.Problems, m.Problem)
		default:
			out.Problems = append(out.Problems, fmt.Sprintf("module %s is %s", m.Name, m.State))
		}
	}
	for _, f := range s.opts.Catalog.Refused() {
		out.Problems = append(out.Problems, f.File+": "+f.Reason)
	}
	return out, nil
}
