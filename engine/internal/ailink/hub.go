package ailink

import (
	"context"
	"crypto/sha256"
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
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// maxServers is how many AI servers one realm takes.
const maxServers = 64

// HubOptions are all that a Hub is made from.
type HubOptions struct {
	Bus   *bus.Bus
	Realm string
	// Maps are the names of all the realm's maps.
	Maps []string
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
}

// Listen starts a hub.
func Listen(o HubOptions) (h *Hub, err error) {
	h = &Hub{HubOptions: o, servers: map[string]*remote{}}
	h.stop, err = o.Bus.Subscribe(joinSubject(o.Realm), func(m bus.Message) {
		var refusal []byte
		if err := h.admit(m.Data); err != nil {
			refusal = []byte(err.Error())
		}
		_ = m.Reply(refusal) // without it the session falls silent and ends
	})
	return h, err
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
		if !slices.Contains(h.Maps, name) {
			return fmt.Errorf("the realm has no map %.80q; it has %q", name, h.Maps)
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
	h.servers[hi.Name] = r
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

// A remote is the realm's end of one session.
type remote struct {
	*pipe
	hub   *Hub
	hello hello

	state   sync.Mutex
	offers  offers
	shelf   map[string]parcel // by hash
	asked   uint64
	waiting map[uint64]chan struct{}
	streams map[uint64]*scene.Scene
	opened  uint64
}

// A parcel is a module that the AI server may fetch.
type parcel struct {
	wanted
	code, files []byte
}

func codeSum(code []byte) string { return fmt.Sprintf("%x", sha256.Sum256(code)) }

func pack(m *plugins.Module) parcel {
	var w abi.Writer
	for path, content := range m.Source.Files {
		w.Begin(abi.OpFile).Text(path).Bytes(content)
	}
	code, files := m.Source.Code, w.Done()
	return parcel{wanted{m.Manifest.Name, m.Hash, m.Runtime, codeSum(code), len(code), len(files), m.Settings}, code, files}
}

func (r *remote) Name() string { return r.hello.Name }

func (r *remote) Maps() []string {
	if len(r.hello.Maps) == 0 {
		return nil
	}
	return r.hello.Maps
}

func (r *remote) Offers() []ai.Offer {
	r.state.Lock()
	defer r.state.Unlock()
	return r.offers.Modules
}

func (r *remote) Want(modules []*plugins.Module) <-chan struct{} {
	r.state.Lock()
	defer r.state.Unlock()
	r.asked++
	list, shelf, settled := wants{Number: r.asked}, map[string]parcel{}, make(chan struct{})
	for _, m := range modules {
		// A module under a debugger has no code to send.
		if _, twice := shelf[m.Hash]; twice || len(m.Source.Code) == 0 {
			continue
		}
		p, packed := r.shelf[m.Hash]
		if !packed {
			p = pack(m)
		}
		shelf[m.Hash], list.Modules = p, append(list.Modules, p.wanted)
	}
	r.shelf, r.waiting[r.asked] = shelf, settled
	r.sendJSON(opWant, list)
	return settled
}

func (p *pipe) sendJSON(op abi.Op, v any) {
	text, err := json.Marshal(v)
	if err != nil {
		p.fail(err)
	}
	p.send(op, func(w *abi.Writer) { w.Bytes(text) })
}

func (r *remote) settle(o offers) {
	r.state.Lock()
	defer r.state.Unlock()
	for name, reason := range o.Refused {
		if r.offers.Refused[name] != reason {
			r.hub.Log.Warn("an AI server does not take a module, so the realm runs it", "name", r.Name(), "module", name, "reason", reason)
		}
	}
	r.offers = o
	for number, settled := range r.waiting {
		if number <= o.Number {
			close(settled)
			delete(r.waiting, number)
		}
	}
}

func (r *remote) take(m bus.Message) {
	if m.Subject != subject(r.hello.Session, "up.fetch") {
		r.receive(m.Data, r.obey)
		return
	}
	request := abi.Fields(m.Data)
	r.state.Lock()
	p := r.shelf[request.Text()]
	r.state.Unlock()
	part := p.files
	if request.Bool() {
		part = p.code
	}
	part = part[min(request.U64(), uint64(len(part))):]
	_ = m.Reply(part[:min(len(part), chunkBytes)]) // the AI server gives up by itself
}

func (r *remote) obey(record *abi.Reader) error {
	switch record.Op() {
	case opTurns:
		r.state.Lock()
		s := r.streams[record.U64()]
		r.state.Unlock()
		if s != nil {
			s.Intend(record.Bytes())
		}
	case opOffers:
		var o offers
		if err := json.Unmarshal(record.Bytes(), &o); err != nil {
			return err
		}
		r.settle(o)
		r.hub.Director.Review()
	case opFault:
		var f catalog.FaultReport
		if err := json.Unmarshal(record.Bytes(), &f); err != nil {
			return err
		}
		r.hub.Report(f)
	}
	return nil
}

// A stream is a worker on the AI server, which makes it at its first batch.
type stream struct {
	remote      *remote
	number      uint64
	hash, scene string
}

func (r *remote) Open(hash string, s *scene.Scene) ai.RemoteWorker {
	r.state.Lock()
	defer r.state.Unlock()
	r.opened++
	r.streams[r.opened] = s
	return &stream{r, r.opened, hash, s.Name()}
}

func (s *stream) Think(batch []byte) {
	s.remote.state.Lock()
	defer s.remote.state.Unlock()
	// The scene may not yet have heard that it is closed.
	if s.remote.streams[s.number] != nil {
		s.remote.send(opThink, func(w *abi.Writer) { w.U64(s.number).Text(s.hash).Text(s.scene).Bytes(batch) })
	}
}

func (s *stream) Close() {
	s.remote.state.Lock()
	defer s.remote.state.Unlock()
	delete(s.remote.streams, s.number)
	s.remote.send(opClose, func(w *abi.Writer) { w.U64(s.number) })
}
