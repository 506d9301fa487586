package engine

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/ailink"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

// aiTables are the tables of hotbay.toml for NPC behaviours.
type aiTables struct {
	AI ai.Settings `toml:"ai"`
}

type aiPart struct {
	director *ai.Director
	hub      *ailink.Hub // nil on a server that is no realm
}

func (t aiTables) aiPatience() time.Duration { return time.Duration(t.AI.SilenceMS) * time.Millisecond }

// openAI runs after openCluster and before the realm starts.
func (s *Server) openAI(ctx context.Context) (err error) {
	if s.ai.director, err = ai.Direct(ctx, s.catalog, s.settings.AI, false); err != nil {
		return err
	}
	s.onStop(s.ai.director.Close)
	s.realm.Observe(realm.Observer{Opening: s.ai.director.Opening})
	if !s.hasRole("realm") {
		return nil
	}
	s.ai.hub, err = ailink.Listen(ailink.HubOptions{
		Bus: s.cluster.bus, Realm: s.settings.Realm.Name, Maps: slices.Sorted(maps.Keys(s.settings.plan.Terrains)),
		Patience: s.settings.aiPatience(), Director: s.ai.director, Report: s.catalog.Report, Log: s.log,
	})
	if err == nil {
		s.onStop(s.ai.hub.Close)
	}
	return err
}

type aiQuery struct {
	Delays bool `query:"delays" doc:"also count the turns by the milliseconds from event to intent"`
}

type aiStatus struct {
	Servers []ailink.ServerInfo `json:"servers"`
	Scenes  []scene.MindStats   `json:"scenes"`
}

type mindQuery struct {
	Scene  string `query:"scene"`
	Entity uint64 `query:"entity"`
}

func (s *Server) aiRoutes() {
	admin.Handle(s.admin, admin.Route{Method: "GET", Path: "/api/ai", Summary: "List the AI servers, and each scene's NPCs and workers", Role: admin.Viewer}, s.aiStatus)
	admin.Handle(s.admin, admin.Route{Method: "GET", Path: "/api/ai/npc", Summary: "Describe an NPC's behaviour and its state", Role: admin.Viewer},
		func(r *http.Request, q mindQuery) (*scene.MindInfo, error) {
			sc := s.realm.Scene(q.Scene)
			if sc == nil {
				return nil, admin.Errorf(http.StatusNotFound, "no scene %q is open", q.Scene)
			}
			info, err := sc.InspectMind(r.Context(), q.Entity)
			if info == nil && err == nil {
				err = admin.Errorf(http.StatusNotFound, "scene %s has no NPC %d with a behaviour", q.Scene, q.Entity)
			}
			return info, err
		})
}

// aiStatus leaves out a scene that closes or does not answer.
func (s *Server) aiStatus(r *http.Request, q aiQuery) (aiStatus, error) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	scenes := s.realm.Scenes()
	st := aiStatus{Servers: []ailink.ServerInfo{}, Scenes: make([]scene.MindStats, len(scenes))}
	if s.ai.hub != nil {
		st.Servers = s.ai.hub.Servers()
	}
	var asking sync.WaitGroup
	for i, sc := range scenes {
		asking.Go(func() {
			if st.Scenes[i], _ = sc.MindStats(ctx); !q.Delays {
				st.Scenes[i].DelaysMS = nil
			}
		})
	}
	asking.Wait()
	st.Scenes = slices.DeleteFunc(st.Scenes, func(m scene.MindStats) bool { return m.Scene == "" })
	return st, nil
}
