package ailink

import (
	"context"
	"encoding/json"
	"log/slog"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/bus"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

var quiet = slog.New(slog.DiscardHandler)

func FuzzNothingFromAnAIServerBreaksTheRealm(f *testing.F) {
	host, err := plugins.NewHost(plugins.HostOptions{})
	if err != nil {
		f.Fatal(err)
	}
	defer host.Close()
	modules, err := catalog.Open(f.Context(), catalog.Options{Host: host, Logger: quiet})
	if err != nil {
		f.Fatal(err)
	}
	defer modules.Close()
	director, err := ai.Direct(f.Context(), modules, ai.DefaultSettings(), true)
	if err != nil {
		f.Fatal(err)
	}
	defer director.Close()

	f.Add(new(abi.Writer).Begin(opOffers).Text(`{"number":1,"modules":[{"module":"a","hash":"b","behaviours":["c"]}],"refused":{"d":"e"}}`).Done())
	f.Add(new(abi.Writer).Begin(opFault).Text(`{"module":"a","fault":{"kind":"panic"}}`).Begin(opTurns).U64(1).Text("turns").Done())
	f.Add(new(abi.Writer).Begin(opFault).Text(`{}`).Done())
	f.Add(new(abi.Writer).Text("hash").Bool(true).U64(2).Done())
	f.Fuzz(func(t *testing.T, data []byte) {
		h := &Hub{HubOptions: HubOptions{Director: director, Report: modules.Report, Log: quiet}}
		r := &remote{pipe: newPipe(context.Background(), nil), hub: h, streams: map[uint64]*scene.Scene{}, waiting: map[uint64]chan struct{}{}}
		h.servers = map[string]*remote{"one": r}
		r.Want(nil)
		r.offered["hash"] = download{code: []byte("code"), files: []byte("files")}
		director.Join(r)
		defer director.Leave(r)
		r.take(bus.Message{Subject: subject("", "up.fetch"), Data: data})
		r.take(bus.Message{Data: numbered(0, data)})
		for number := range r.waiting {
			if number <= r.offers.Number {
				t.Error("a swap still waits for a server that has answered")
			}
		}
		if _, err := json.Marshal(h.Servers()); err != nil {
			t.Error(err)
		}
	})
}

func FuzzAnAIServerHiresNoWorkerForAModuleThatItLacks(f *testing.F) {
	f.Add(new(abi.Writer).Begin(opWant).Text(`{"number":1,"modules":[{"name":"a","hash":"b","runtime":"wasm","code_bytes":-1,"settings":"e30="}]}`).Done())
	f.Add(new(abi.Writer).Begin(opThink).U64(1).Text("b").Text("town").Text("batch").Begin(opClose).U64(1).Done())
	f.Fuzz(func(t *testing.T, records []byte) {
		s := &session{pipe: newPipe(context.Background(), nil), ServeOptions: ServeOptions{Log: quiet}, stale: make(chan struct{}, 1), workers: map[uint64]*ai.Worker{}}
		s.receive(numbered(0, records), s.obey)
		for _, w := range s.wants.Modules {
			if w.CodeBytes > 0 || w.FilesBytes > 0 {
				return // it would ask the realm
			}
		}
		if s.syncModules(); len(s.workers)+len(s.fetched) > 0 || len(s.wants.Modules) > 0 && s.ctx.Err() == nil && len(s.answered.Refused) == 0 {
			t.Errorf("it has %d workers and %d modules, and answers %+v", len(s.workers), len(s.fetched), s.answered)
		}
	})
}
