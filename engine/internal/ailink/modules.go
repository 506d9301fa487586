package ailink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	// ownPrefix keeps an own module apart from the realm's of the same bytes, whose settings may differ.
	ownPrefix    = "own:"
	fetchTimeout = 10 * time.Second
	maxPartBytes = 1 << 30
)

// followModules gets the modules that the realm wants, until the session is over.
func (s *session) followModules() {
	detach, err := s.Catalog.Attach(s.ctx, s)
	if err != nil {
		s.fail(err)
		return
	}
	defer detach()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.stale:
			s.syncModules()
		}
	}
}

func (s *session) syncModules() {
	s.state.Lock()
	list, spare := s.wants, maps.Clone(s.fetched)
	s.state.Unlock()
	fetched, refused := map[string]*plugins.Module{}, map[string]string{}
	for _, w := range list.Modules {
		if fetched[w.Hash] != nil {
			continue
		}
		if m := spare[w.Hash]; m != nil {
			fetched[w.Hash] = m
			delete(spare, w.Hash)
		} else if m, err := s.open(w); err == nil {
			fetched[w.Hash] = m
			s.Log.Info("module loaded", "module", w.Name, "version", m.Manifest.Version, "by", "realm")
		} else if s.ctx.Err() == nil {
			refused[w.Name] = err.Error()
			s.Log.Warn("a module of the realm's is not run here", "module", w.Name, "reason", err)
		}
	}
	s.state.Lock()
	s.fetched, s.answered = fetched, offers{Number: list.Number, Refused: refused}
	s.offer()
	s.state.Unlock()
	release(spare)
}

// offer tells the realm what can run here. It needs the lock.
func (s *session) offer() {
	o := s.answered
	for _, modules := range [...]map[string]*plugins.Module{s.fetched, s.own} {
		for _, hash := range slices.Sorted(maps.Keys(modules)) {
			m := modules[hash]
			o.Modules = append(o.Modules, ai.Offer{Module: m.Manifest.Name, Hash: hash, Behaviours: ai.Behaviours(m), Own: strings.HasPrefix(hash, ownPrefix)})
		}
	}
	s.sendJSON(opOffers, o)
}

// open fetches what this server lacks of a module. Native code that it has loaded by itself may run with the realm's data files.
func (s *session) open(w wanted) (_ *plugins.Module, err error) {
	src := plugins.Source{Files: map[string][]byte{}}
	s.state.Lock()
	held := slices.AppendSeq(slices.Collect(maps.Values(s.own)), maps.Values(s.fetched))
	s.state.Unlock()
	for _, m := range held {
		if code := m.Source().Code; len(code) == w.CodeBytes && codeSum(code) == w.CodeSum {
			src.Code = code
		}
	}
	if src.Code == nil {
		if w.Runtime != plugins.WASM && !s.AllowNative {
			return nil, errors.New("it is native code that the AI server lacks; put the same build in its modules folder, or start it with --allow-process-upload")
		}
		if src.Code, err = s.fetch(w.Hash, true, w.CodeBytes); err != nil {
			return nil, err
		}
		if src.Runtime() != w.Runtime {
			return nil, fmt.Errorf("its code is not for the %.20q runtime", w.Runtime)
		}
	}
	files, err := s.fetch(w.Hash, false, w.FilesBytes)
	if err != nil {
		return nil, err
	}
	for r := abi.Records(files); r.Next(); {
		path := r.Text()
		src.Files[path] = r.Bytes()
	}
	if !strings.HasPrefix(w.Hash, src.Hash()) {
		return nil, errors.New("what arrived is not what the realm has loaded")
	}
	return s.Host.Open(s.ctx, src, func(string) []byte { return w.Settings })
}

func (s *session) fetch(hash string, code bool, size int) (part []byte, err error) {
	if size > maxPartBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxPartBytes>>20)
	}
	for len(part) < size {
		var request abi.Writer
		ctx, cancel := context.WithTimeout(s.ctx, fetchTimeout)
		chunk, err := s.Bus.Request(ctx, subject(s.id, "up.fetch"), request.Text(hash).Bool(code).U64(uint64(len(part))).Done())
		if cancel(); err != nil {
			s.fail(fmt.Errorf("fetching a module: %w", err))
			return nil, err
		}
		if len(chunk) == 0 {
			return nil, errors.New("the realm has dropped this version")
		}
		part = append(part, chunk...)
	}
	return part, nil
}

type ownChange struct {
	session *session
	modules map[string]*plugins.Module
}

// Prepare implements catalog.Target, for the AI server's own modules.
func (s *session) Prepare(_ context.Context, next *catalog.Set) (catalog.Pending, error) {
	c := ownChange{s, map[string]*plugins.Module{}}
	for _, e := range next.Modules {
		if !e.Quarantined && len(ai.Behaviours(e.Module)) > 0 {
			e.Module.Retain()
			c.modules[ownPrefix+e.Module.Key] = e.Module
		}
	}
	return c, nil
}

func (c ownChange) Abort() { release(c.modules) }

// Switch also looks at the realm's wants again, since new native code may meet one that was refused.
func (c ownChange) Switch() {
	s := c.session
	s.state.Lock()
	s.own, c.modules = c.modules, s.own
	s.offer()
	s.state.Unlock()
	c.Abort()
	s.askSync()
}

func (s *session) askSync() {
	select {
	case s.stale <- struct{}{}:
	default:
	}
}
