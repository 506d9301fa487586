package operator

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
)

// statusPatience is how long the status waits for other nodes. One that hangs must not make this one look hung.
const statusPatience = time.Second

type status struct {
	Ready    bool     `json:"ready" doc:"whether the server takes players"`
	Role     string   `json:"role" doc:"viewer if the token used can only view, and else operator"`
	Operator string   `json:"operator" doc:"whose token it is"`
	Scopes   []string `json:"scopes" doc:"what the token may do"`
	UptimeS  int64    `json:"uptime_s"`
	Modules  int      `json:"modules" doc:"how many are running"`
	Problems []string `json:"problems" doc:"modules that are not running or are faulting, files that were refused, and faults of the store"`
	Node     string   `json:"node,omitempty" doc:"the one that has answered, in a realm of several"`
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
		Node: api.Realm.Node.Name,
	}
	out.Realm, out.Ready = api.realm()
	if stale := api.Realm.Stale(r.Context(), api.Realm.Plan()); len(stale) > 0 {
		out.Problems = append(out.Problems, "these settings change only with a restart: "+strings.Join(stale, ", "))
	}
	_, faults := api.Store.Health()
	out.Problems = append(out.Problems, faults...)
	for _, list := range api.Problems {
		out.Problems = append(out.Problems, list()...)
	}
	if api.AI != nil {
		for _, s := range api.AI.Down() {
			out.Problems = append(out.Problems, "AI server "+s.Name+" is down")
		}
	}
	if plan := api.Maintenance.Plan(); !plan.Starts.IsZero() {
		out.Problems = append(out.Problems, "only staff may play from "+plan.Starts.Format(time.RFC3339)+" until the maintenance is ended")
	}
	out.Problems = append(out.Problems, api.othersProblems(r, out.Problems)...)
	for _, m := range api.Catalog.List() {
		if m.State == "running" {
			out.Modules++
		}
	}
	return out, nil
}

// othersProblems lists the nodes that are down, and what only other nodes know of.
func (api *API) othersProblems(r *http.Request, own []string) (problems []string) {
	for _, lost := range api.Realm.Node.Lost() {
		problems = append(problems, "node "+lost.Name+" is down")
	}
	ctx, cancel := context.WithTimeout(r.Context(), statusPatience)
	defer cancel()
	for _, there := range askOthers[status](api, r.WithContext(ctx)) {
		for _, problem := range there.Problems {
			if !slices.Contains(own, problem) && !slices.Contains(problems, problem) {
				problems = append(problems, "node "+there.Node+": "+problem)
			}
		}
	}
	slices.Sort(problems)
	return problems
}

func (api *API) cluster(r *http.Request, _ admin.None) (cluster.Status, error) {
	return api.Cluster.Status(r.Context()), nil
}
