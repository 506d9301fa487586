package ai

import (
	"encoding/binary"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// reportsPerSecond is how many of a worker's panics are reported. The scene counts them all.
const reportsPerSecond = 10

// A Worker runs one version of a module for one scene, with its NPCs spread over
// small copies. It starts a copy only when an NPC needs one.
type Worker struct {
	Job
	pool    *Pool
	reports *rate.Limiter

	mu         sync.Mutex
	closed     bool
	shards     []*shard
	placements map[uint64]placement
	// blamed holds the NPCs that have stopped a copy.
	blamed map[uint64]bool
	// careful gives each turn a call of its own, so that a fault has one suspect. A
	// process, whose calls are dear, gets many turns a call until its first fault.
	careful bool
}

// A placement is where an NPC's coroutine is.
type placement struct {
	shard *shard
	run   uint32
	// queuedAt is the shard's count of takes when the run's OpBegin was queued.
	queuedAt uint64
}

// Open makes a worker, which holds the module until it is closed.
func (p *Pool) Open(j Job) *Worker {
	j.Module.Retain()
	return &Worker{
		Job: j, pool: p, reports: rate.NewLimiter(reportsPerSecond, reportsPerSecond),
		placements: map[uint64]placement{}, blamed: map[uint64]bool{}, careful: j.Module.Runtime == plugins.WASM,
	}
}

const recordHeader = 6

// cut splits off the first record, which is nil if there is no whole one that starts with an NPC and a run.
func cut(records []byte) (first, rest []byte) {
	if len(records) < recordHeader {
		return nil, nil
	}
	size := uint64(binary.LittleEndian.Uint32(records))
	if size < 12 || size > uint64(len(records)-recordHeader) {
		return nil, nil
	}
	return records[:recordHeader+size], records[recordHeader+size:]
}

// head reads a record that cut has returned.
func head(record []byte) (op abi.Op, npc uint64, run uint32) {
	le := binary.LittleEndian
	return abi.Op(le.Uint16(record[4:])), le.Uint64(record[recordHeader:]), le.Uint32(record[recordHeader+8:])
}

// Think implements mind.Worker. A run that ends before its copy has heard of it
// leaves nothing queued. So however long a copy is held up, its queue holds at most
// a wake-up and an OpForget for each NPC that it knows, and an OpBegin for each that is placed.
func (w *Worker) Think(batch []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	for record, rest := cut(batch); record != nil; record, rest = cut(rest) {
		op, npc, run := head(record)
		at := w.placements[npc]
		s := at.shard
		switch {
		case op == abi.OpBegin:
			if s == nil {
				s = w.roomyShard()
				s.npcs++
			}
			w.placements[npc] = placement{s, run, s.takes}
		case s == nil:
			continue // its copy has faulted, and the scene is about to hear of it
		case op == abi.OpForget:
			delete(w.placements, npc)
			if s.npcs--; at.queuedAt == s.takes {
				s.withdrawn[runID{npc, at.run}] = true
				continue
			}
		}
		s.queue = append(s.queue, record...)
	}
	for _, s := range w.shards {
		if s.dropWithdrawn(); len(s.queue) > 0 && !s.busy && !w.pool.stepped {
			s.busy = true
			w.pool.running.Go(s.drain)
		}
	}
}

func (w *Worker) roomyShard() *shard {
	for _, s := range w.shards {
		if s.npcs < w.pool.settings.NPCsPerCopy {
			return s
		}
	}
	s := &shard{w: w, number: len(w.shards), withdrawn: map[runID]bool{}}
	w.shards = append(w.shards, s)
	return s
}

// step answers all that a stepped worker has been given, copy by copy.
func (w *Worker) step() {
	w.mu.Lock()
	shards := w.shards
	w.mu.Unlock()
	for _, s := range shards {
		s.drain()
	}
}

// Close stops the copies, and returns before they are freed.
func (w *Worker) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.closed = true
	var copies []plugins.Copy
	for _, s := range w.shards {
		if s.copy != nil {
			copies = append(copies, s.copy)
		}
	}
	w.pool.running.Go(func() {
		for _, c := range copies {
			c.Close()
		}
		w.Module.Release()
	})
}

// lose ends the runs of all of a shard's NPCs after a fault. Those that are guilty
// back off. It reports whether the fault counts against the module: each NPC's
// first does, so that a single bad NPC never takes a module out.
func (w *Worker) lose(s *shard, out *abi.Writer, guilty func(npc uint64) bool) (strike bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	strike = !w.careful
	for _, npc := range slices.Sorted(maps.Keys(w.placements)) {
		if at := w.placements[npc]; at.shard == s {
			how := abi.Lost
			if guilty(npc) {
				how, strike, w.blamed[npc] = abi.Crashed, strike || !w.blamed[npc], true
			}
			out.Begin(abi.OpTurn).U64(npc).U32(at.run).Begin(abi.OpEnded).U8(uint8(how))
			delete(w.placements, npc)
		}
	}
	s.npcs, s.queue, s.copy, w.careful = 0, nil, nil, true
	return strike
}

func (w *Worker) report(f *plugins.Fault, strike bool) {
	if strike || w.reports.Allow() {
		w.Report(catalog.FaultReport{Time: time.Now(), Module: w.Module.Manifest.Name, Hash: w.Module.Hash, Scene: w.Scene, Own: strike, Fault: f})
	}
}
