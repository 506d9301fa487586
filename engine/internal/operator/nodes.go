package operator

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
)

type nodeRow struct {
	Name      string     `json:"name"`
	State     node.State `json:"state" doc:"starting, up, draining, drained or down"`
	Players   int        `json:"players"`
	Scenes    []string   `json:"scenes"`
	URL       string     `json:"url" doc:"where clients reach it"`
	Release   string     `json:"release"`
	Leads     bool       `json:"leads" doc:"whether it is the one that places scenes"`
	Self      bool       `json:"self" doc:"whether it has answered"`
	LastHeard time.Time  `json:"last_heard,omitzero" doc:"of one that is down"`
}

func (api *API) nodes(*http.Request, admin.None) ([]nodeRow, error) {
	n, holders, players := api.Realm.Node, api.Realm.Holders(), map[saved.NodeID]int{}
	for _, w := range api.Realm.Everyone() {
		players[w.Node]++
	}
	var rows []nodeRow
	for _, m := range n.Members() {
		scenes := slices.DeleteFunc(slices.Sorted(maps.Keys(holders)), func(name string) bool { return holders[name] != m.ID })
		row := nodeRow{m.Name, m.State, players[m.ID], listOf(scenes), m.URL, m.Release, m.ID == n.Leader(), m.ID == n.Self(), time.Time{}}
		if !n.Shared() {
			row.Name, _ = os.Hostname() // it may stay empty
			row.State = node.Up
		}
		rows = append(rows, row)
	}
	for _, lost := range n.Lost() {
		i := slices.IndexFunc(rows, func(row nodeRow) bool { return row.Name == lost.Name })
		if i < 0 {
			i, rows = len(rows), append(rows, nodeRow{Name: lost.Name, Scenes: []string{}, URL: lost.URL, Release: lost.Release})
		}
		rows[i].State, rows[i].LastHeard = node.Down, lost.Heard.UTC()
	}
	return rows, nil
}

func (api *API) findNode(name string) (node.Member, error) {
	m, found := api.Realm.Node.Find(name)
	switch {
	case !api.Realm.Node.Shared():
		return m, admin.Errorf(http.StatusConflict, "this realm is one server; docs/nodes.md says how to add nodes")
	case !found && slices.ContainsFunc(api.Realm.Node.Lost(), func(l node.Lost) bool { return l.Name == name }):
		return m, admin.Errorf(http.StatusConflict, "node %s is down, and the others have taken over its scenes", name)
	case !found:
		return m, admin.Errorf(http.StatusNotFound, "there is no node %.80q; see `hotbay node list`", name)
	case m.State == node.Starting:
		return m, admin.Errorf(http.StatusConflict, "node %s is still starting", name)
	}
	return m, nil
}

// drainOrder asks a node to drain, or to take scenes again.
type drainOrder struct{ Undo bool }

func (api *API) obeyDrain(ctx context.Context, o drainOrder) error {
	if o.Undo {
		api.Realm.Undrain()
		return nil
	}
	err := api.Drain(ctx)
	if err != nil {
		api.Realm.Undrain() // or it would stay "draining", with nothing that moves
	}
	return err
}

func (api *API) serveDrain(_ saved.NodeID, o drainOrder, reply func(admin.None, error)) {
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), longPatience)
		defer cancel()
		reply(admin.None{}, api.obeyDrain(ctx, o))
	}()
}

func (api *API) orderDrain(r *http.Request, name string, o drainOrder) (admin.None, error) {
	m, err := api.findNode(name)
	if err != nil {
		return admin.None{}, err
	}
	if m.ID == api.Realm.Node.Self() {
		err = api.obeyDrain(r.Context(), o)
	} else {
		_, err = node.Call[admin.None](r.Context(), api.Realm.Node, m.ID, o)
	}
	if err != nil {
		err = admin.Errorf(http.StatusConflict, "node %s: %v", name, err)
	}
	return admin.None{}, err
}

func (api *API) drain(r *http.Request, in named) (admin.None, error) {
	return api.orderDrain(r, in.Name, drainOrder{})
}

func (api *API) undrain(r *http.Request, in named) (admin.None, error) {
	return api.orderDrain(r, in.Name, drainOrder{Undo: true})
}

type sceneMove struct {
	Name string `path:"name"`
	Node string `json:"node"`
}

func (api *API) moveScene(r *http.Request, in sceneMove) (admin.None, error) {
	m, err := api.findNode(in.Node)
	if err != nil {
		return admin.None{}, err
	}
	admin.Note(r, "to %s", in.Node)
	if _, open := api.Realm.Holders()[in.Name]; !open && !slices.ContainsFunc(api.Realm.Plan().World.Scenes,
		func(l world.Listing) bool { return l.Name == in.Name }) {
		return admin.None{}, admin.Errorf(http.StatusNotFound, "no scene %.80q is open; `hotbay node list` shows those that are", in.Name)
	}
	if plan := api.Realm.Plan(); plan.HasScene(in.Name) {
		if own, _ := api.Realm.Node.Find(plan.Layout(in.Name).Node); own.State == node.Up && own.ID != m.ID {
			return admin.None{}, admin.Errorf(http.StatusConflict,
				"scene %s is pinned to node %s, and would go back there at once; change its `node` in hotbay.toml", in.Name, own.Name)
		}
	}
	moved := make(chan error, 1)
	api.Realm.Move(in.Name, m.ID, func(err error) { moved <- err })
	select {
	case err = <-moved:
	case <-r.Context().Done():
		return admin.None{}, r.Context().Err()
	}
	if err != nil && !errors.Is(err, scene.ErrClosed) {
		err = admin.Errorf(http.StatusConflict, "%v", err)
	}
	return admin.None{}, err
}
