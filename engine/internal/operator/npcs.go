package operator

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/ailink"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
)

type aiQuery struct {
	Delays bool `query:"delays" doc:"also count the turns by the milliseconds from event to intent"`
}

type aiStatus struct {
	Servers []ailink.ServerInfo `json:"servers"`
	Down    []ailink.DownServer `json:"down" doc:"AI servers that have fallen silent in the last hour"`
	Scenes  []mind.Stats        `json:"scenes"`
}

type mindQuery struct {
	Scene  string `query:"scene"`
	Entity uint64 `query:"entity"`
}

func (api *API) npc(r *http.Request, q mindQuery) (*mind.Info, error) {
	sc, err := api.scene(q.Scene)
	if err != nil {
		return nil, err
	}
	info, err := sc.InspectMind(r.Context(), q.Entity)
	if info == nil && err == nil {
		err = admin.Errorf(http.StatusNotFound, "scene %s has no NPC %d with a behaviour", q.Scene, q.Entity)
	}
	return info, err
}

// ai leaves out a scene that closes or does not answer.
func (api *API) ai(r *http.Request, q aiQuery) (aiStatus, error) {
	ctx, cancel := context.WithTimeout(r.Context(), surveyPatience)
	defer cancel()
	scenes := api.Realm.Scenes()
	st := aiStatus{Servers: []ailink.ServerInfo{}, Down: []ailink.DownServer{}, Scenes: make([]mind.Stats, len(scenes))}
	if api.AI != nil {
		st.Servers, st.Down = api.AI.Servers(), api.AI.Down()
	}
	var asking sync.WaitGroup
	for i, sc := range scenes {
		asking.Go(func() {
			st.Scenes[i], _ = sc.MindStats(ctx)
			if !q.Delays {
				st.Scenes[i].DelaysMS = nil
			}
		})
	}
	asking.Wait()
	st.Scenes = slices.DeleteFunc(st.Scenes, func(m mind.Stats) bool { return m.Scene == "" })
	for _, there := range askOthers[aiStatus](api, r) {
		st.Scenes = append(st.Scenes, there.Scenes...)
	}
	return st, nil
}
