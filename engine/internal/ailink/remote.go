package ailink

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/bus"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A remote is the realm's end of one session.
type remote struct {
	*pipe
	hub    *Hub
	hello  hello
	joined time.Time

	state   sync.Mutex
	offers  offers
	offered map[string]download // by hash
	asked   uint64
	waiting map[uint64]chan struct{}
	streams map[uint64]*scene.Scene
	opened  uint64
}

// A download is a module that the AI server may fetch.
type download struct {
	wanted
	code, files []byte
}

func codeSum(code []byte) string { return fmt.Sprintf("%x", sha256.Sum256(code)) }

func pack(m *plugins.Module) download {
	var w abi.Writer
	for path, content := range m.Files {
		w.Begin(abi.OpFile).Text(path).Bytes(content)
	}
	code, files := m.Source().Code, w.Done()
	return download{wanted{m.Manifest.Name, m.Key, m.Runtime, codeSum(code), len(code), len(files), m.Settings}, code, files}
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
	list, offered, settled := wants{Number: r.asked}, map[string]download{}, make(chan struct{})
	for _, m := range modules {
		// A module under a debugger has no code to send.
		if _, twice := offered[m.Key]; twice || m.CodeHash == "" {
			continue
		}
		p, packed := r.offered[m.Key]
		if !packed {
			p = pack(m)
		}
		offered[m.Key], list.Modules = p, append(list.Modules, p.wanted)
	}
	r.offered, r.waiting[r.asked] = offered, settled
	r.sendJSON(opWant, list)
	return settled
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
	p := r.offered[request.Text()]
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
