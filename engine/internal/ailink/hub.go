package ailink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/bus"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

const (
	// maxServers is how many AI servers one realm takes, and how many it remembers as down.
	maxServers = 64
	// downFor is how long one is listed as down, unless it is replaced.
	downFor = time.Hour
)

// HubOptions are all that a Hub is made from.
type HubOptions struct {
	Bus   *bus.Bus
	Realm string
	// Node is set in a realm of several, each of which has a hub.
	Node string
	// Maps gives the names of all the realm's maps.
	Maps func() []string
	// Patience is the longest silence that a session outlives.
	Patience time.Duration
	Director *ai.Director
	Report   func(catalog.FaultReport)
	Log      *slog.Logger
}

// A Hub takes AI servers into a realm.
type Hub struct {
	HubOptions
	stop    func()
	running sync.WaitGroup

	mu      sync.Mutex
	servers map[string]*remote
	down    []DownServer // oldest first
}

// Listen starts a hub.
func Listen(o HubOptions) (h *Hub, err error) {
	h = &Hub{HubOptions: o, servers: map[string]*remote{}}
	h.stop, err = o.Bus.Subscribe(joinSubject(o.Realm, o.Node), func(m bus.Message) {
		var refusal []byte
		if err := h.admit(m.Data); err != nil {
			refusal = []byte(err.Error())
		}
		_ = m.Reply(refusal) // without it the session falls silent and ends
	})
	return h, err
}

// Announce tells the AI servers of this node. Call it every AnnounceEvery.
func (h *Hub) Announce() {
	_ = h.Bus.Publish(nodesSubject(h.Realm), []byte(h.Node)) // the next says the same
}

// Close ends every session.
func (h *Hub) Close() {
	h.stop()
	h.mu.Lock()
	for _, r := range h.servers {
		r.fail(errors.New("the realm is stopping"))
	}
	h.mu.Unlock()
	h.running.Wait()
}

var word = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// CheckName says what is wrong with an AI server's name, if anything.
func CheckName(name string) error {
	if !word.MatchString(name) {
		return fmt.Errorf("%.80q is no name for an AI server; use 1 to 64 ASCII letters, digits, - and _", name)
	}
	return nil
}

func (h *Hub) admit(request []byte) error {
	var hi hello
	if json.Unmarshal(request, &hi) != nil || hi.Version != version || !word.MatchString(hi.Session) {
		return fmt.Errorf("the realm speaks version %d of the AI link; run the same release on both", version)
	}
	if err := CheckName(hi.Name); err != nil {
		return err
	}
	for _, name := range hi.Maps {
		if !slices.Contains(h.Maps(), name) {
			return fmt.Errorf("the realm has no map %.80q; it has %q", name, h.Maps())
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.servers[hi.Name] != nil:
		return fmt.Errorf("an AI server named %s is there already; give each its own --name", hi.Name)
	case len(h.servers) == maxServers:
		return fmt.Errorf("the realm has %d AI servers, which is the most", maxServers)
	}
	r := &remote{pipe: newPipe(context.Background(), h.Bus), hub: h, hello: hi, streams: map[uint64]*scene.Scene{}, waiting: map[uint64]chan struct{}{}}
	stop, err := h.Bus.Subscribe(subject(hi.Session, "up.*"), r.take)
	if err != nil {
		r.fail(err)
		return err
	}
	h.servers[hi.Name], r.joined = r, time.Now()
	h.down = slices.DeleteFunc(h.down, r.replaces)
	h.running.Go(func() {
		h.Log.Info("an AI server has joined", "name", hi.Name, "maps", hi.Maps)
		h.Director.Join(r)
		cause := r.pump(subject(hi.Session, "down"), h.Patience)
		stop()
		h.Director.Leave(r)
		r.settle(offers{Number: goodbye})
		h.Log.Warn("an AI server has left; the realm runs its NPCs where it can", "name", hi.Name, "cause", cause)
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.servers, hi.Name)
		if !errors.Is(cause, errGoodbye) {
			h.mourn(DownServer{hi.Name, hi.Maps, time.Now().UTC(), cause.Error()})
		}
	})
	return nil
}

// ServerInfo is an AI server as an operator sees it.
type ServerInfo struct {
	Name string `json:"name"`
	// Maps is empty for all.
	Maps    []string   `json:"maps,omitempty"`
	Modules []ai.Offer `json:"modules"`
	// Refused says why it does not run some of the realm's modules.
	Refused map[string]string `json:"refused,omitempty"`
}

// Servers lists the AI servers by name.
func (h *Hub) Servers() []ServerInfo {
	h.mu.Lock()
	defer h.mu.Unlock()
	list := []ServerInfo{}
	for _, name := range slices.Sorted(maps.Keys(h.servers)) {
		r := h.servers[name]
		r.state.Lock()
		list = append(list, ServerInfo{name, r.hello.Maps, r.offers.Modules, r.offers.Refused})
		r.state.Unlock()
	}
	return list
}

// A DownServer is an AI server whose session has ended without its goodbye.
type DownServer struct {
	Name  string    `json:"name"`
	Maps  []string  `json:"maps,omitempty"`
	Since time.Time `json:"since"`
	Cause string    `json:"cause"`
}

// replaces reports whether an AI server is the next run of one that is down. The default name differs from run to run.
func (r *remote) replaces(s DownServer) bool {
	lastHeard := s.Since.Add(-r.hub.Patience)
	return r.joined.After(lastHeard) && (r.hello.Name == s.Name || slices.Equal(r.hello.Maps, s.Maps))
}

// mourn needs h.mu.
func (h *Hub) mourn(s DownServer) {
	for _, r := range h.servers {
		if r.replaces(s) {
			return
		}
	}
	h.down = append(h.down[max(0, len(h.down)+1-maxServers):], s)
}

// Down lists the AI servers that are down, oldest first.
func (h *Hub) Down() []DownServer {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.down = slices.DeleteFunc(h.down, func(s DownServer) bool { return time.Since(s.Since) > downFor })
	return append([]DownServer{}, h.down...)
}
