package operator

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/plugins"
)

type canary struct {
	Name   string   `json:"name"`
	Scenes []string `json:"scenes" doc:"the scenes, instances and templates that it was given"`
	Share  int      `json:"share" doc:"the percentage of a template's new instances that run it"`
	Old    showing  `json:"old"`
	Canary showing  `json:"canary"`
}

// A showing is how one version has done in all its scenes, since it was loaded or the server started.
type showing struct {
	Version  string  `json:"version"`
	Hash     string  `json:"hash"`
	Copies   int     `json:"copies" doc:"how many scenes run it now"`
	Calls    uint64  `json:"calls"`
	Faults   uint64  `json:"faults"`
	Refusals uint64  `json:"refusals" doc:"the calls in which it has refused or failed a transaction"`
	MeanUS   float64 `json:"mean_us" doc:"the time of a call"`
}

// trial is where an upload asks its canary to run.
func (api *API) trial(scenes string, share uint) catalog.Trial {
	t := catalog.Trial{Share: int(min(cmp.Or(share, 100), 1000))}
	for name := range strings.SplitSeq(scenes, ",") {
		if scenes != "" {
			t.Scenes = append(t.Scenes, strings.TrimSpace(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(api.Realm.Holders())) {
		template, _, isInstance := strings.Cut(name, "#")
		if isInstance && (slices.Contains(t.Scenes, template) || slices.Contains(t.Scenes, name)) {
			t.Open = append(t.Open, name)
		}
	}
	return t
}

func (api *API) canaries(r *http.Request, _ admin.None) ([]canary, error) {
	tried := slices.DeleteFunc(slices.Clone(api.Catalog.Current().Modules), func(e catalog.Entry) bool { return e.Canary == nil })
	var hashes []string
	for _, e := range tried {
		hashes = append(hashes, e.Module.Hash, e.Canary.Module.Hash)
	}
	all, list := api.census(r, hashes...), []canary{}
	for _, e := range tried {
		c := e.Canary
		list = append(list, canary{c.Module.Manifest.Name, c.Scenes, c.Share, all.showingOf(e.Module), all.showingOf(c.Module)})
	}
	return list, nil
}

func (c census) showingOf(m *plugins.Module) showing {
	sum, copies := c.Retired[m.Hash], 0
	for _, sc := range c.Scenes {
		if i := slices.IndexFunc(sc.Modules, func(st module.Stats) bool { return st.Hash == m.Hash }); i >= 0 {
			sum.Add(sc.Modules[i])
			copies++
		}
	}
	meanUS := float64(sum.Time.Nanoseconds()) / 1000 / float64(max(sum.Calls, 1))
	return showing{m.Manifest.Version, m.Hash, copies, sum.Calls, sum.Faults, sum.Refusals, meanUS}
}

type promoteRequest struct {
	Name    string `path:"name"`
	Version string `query:"version" doc:"the label or hash that the canary is expected to have; any other is refused"`
}

func (api *API) promote(r *http.Request, in promoteRequest) (catalog.Change, error) {
	change, err := api.Catalog.Promote(asked(r), in.Name, in.Version)
	return noted(r, change, err)
}
