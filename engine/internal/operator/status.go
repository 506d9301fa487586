package operator

import (
	"net/http"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
)

type status struct {
	Ready    bool     `json:"ready" doc:"whether the server takes players"`
	Role     string   `json:"role" doc:"viewer if the token used can only view, and else operator"`
	Operator string   `json:"operator" doc:"whose token it is"`
	Scopes   []string `json:"scopes" doc:"what the token may do"`
	UptimeS  int64    `json:"uptime_s"`
	Modules  int      `json:"modules" doc:"how many are running"`
	Problems []string `json:"problems" doc:"modules that are not running or are faulting, files that were refused, and faults of the store"`
	Realm    any      `json:"realm,omitempty"`
}

func (api *API) realm() (status any, ready bool) {
	status, ready = api.Status()
	usable, _ := api.Store.Health()
	return status, ready && usable && api.Catalog.Missing() == nil
}

func healthy(*http.Request, admin.None) (admin.None, error) { return admin.None{}, nil }

func (api *API) ready(*http.Request, admin.None) (admin.None, error) {
	if _, ready := api.realm(); !ready {
		return admin.None{}, admin.Errorf(http.StatusServiceUnavailable, "the server is not taking players")
	}
	return admin.None{}, nil
}

// ServeReady is the same check for a load balancer, which reaches only the players' address.
func (api *API) ServeReady(w http.ResponseWriter, r *http.Request) {
	if _, err := api.ready(r, admin.None{}); err != nil {
		admin.WriteError(w, err)
	}
}

func (api *API) status(r *http.Request, _ admin.None) (status, error) {
	caller := admin.Caller(r)
	out := status{
		Role: caller.Scopes.Role(), Operator: caller.Name, Scopes: caller.Scopes.Names(),
		UptimeS: int64(time.Since(api.started).Seconds()), Problems: api.Catalog.Problems(),
	}
	out.Realm, out.Ready = api.realm()
	if stale := api.Realm.Stale(api.Realm.Plan()); len(stale) > 0 {
		out.Problems = append(out.Problems, "these settings change only with a restart: "+strings.Join(stale, ", "))
	}
	_, faults := api.Store.Health()
	out.Problems = append(out.Problems, faults...)
	for _, list := range api.Problems {
		out.Problems = append(out.Problems, list()...)
	}
	if plan := api.Maintenance.Plan(); !plan.Starts.IsZero() {
		out.Problems = append(out.Problems, "only staff may play from "+plan.Starts.Format(time.RFC3339)+" on, until hotbay maintenance end")
	}
	for _, m := range api.Catalog.List() {
		if m.State == "running" {
			out.Modules++
		}
	}
	return out, nil
}

func (api *API) cluster(r *http.Request, _ admin.None) (cluster.Status, error) {
	return api.Cluster.Status(r.Context()), nil
}
