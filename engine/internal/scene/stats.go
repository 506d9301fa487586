package scene

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// measure follows a tick that has sent so many views.
func (s *Scene) measure(took time.Duration, views int) {
	s.stats.Ticks.Add(max(took, s.longestStep))
	share := int32(min(1000*(took+s.inSteps)/s.Period(), 3000))
	s.strain.Store((s.strain.Load()*19 + share) / 20)
	s.population.Store(int32(len(s.entities.Players())))
	s.inSteps, s.longestStep = 0, 0
	// Gathering input lowers the strain, so it ends well below where it begins.
	const busyAbove, idleBelow, busyViews = 0.3, 0.15, 256
	s.busy = views > busyViews || s.Strain() > busyAbove || s.busy && s.Strain() > idleBelow
	if !s.deadline.IsZero() {
		s.thinUnderStrain()
	}
}

// drop counts what has met a full queue, and logs the count now and then.
func (s *Scene) drop(n int, what string) {
	s.stats.Dropped += uint64(n)
	if n > 0 && s.tick >= s.logLimit.nextDrop {
		s.logLimit.nextDrop = s.tick + s.ticks(dropLogEvery)
		s.log.Warn(what+" have met a full queue, and were dropped", "dropped_so_far", s.stats.Dropped)
	}
}

// Strain is the share of its time that the scene has lately spent in ticks and steps. Any goroutine may ask.
func (s *Scene) Strain() float64 { return float64(s.strain.Load()) / 1000 }

// Population is how many players the scene had at its last tick. Any goroutine may ask.
func (s *Scene) Population() int { return int(s.population.Load()) }

func (s *Scene) thinUnderStrain() {
	// Thinning lowers the strain, so it ends well below where it begins.
	const thinAbove, thinBelow = 0.5, 0.2
	switch strain, thin := s.Strain(), s.views.Thin(); {
	case !thin && strain > thinAbove:
		s.views.SetThin(true)
		s.log.Warn("the scene is strained, so far entities update less often", "players", len(s.entities.Players()), "entities", s.entities.Len())
	case thin && strain < thinBelow:
		s.views.SetThin(false)
		s.log.Info("the scene is no longer strained")
	}
}

// SetTrace has f called, on the scene's goroutine, after every transaction, call and message to a client. nil ends that.
func (s *Scene) SetTrace(f func(inspect.Trace)) { s.order(&SetTrace{f}) }

// SetTrace is the order of Scene.SetTrace.
type SetTrace struct{ trace func(inspect.Trace) }

func (o *SetTrace) obey(s *Scene, _ *resident) { s.trace = o.trace }

// count records a message that has been handled. r is nil if nobody has ever subscribed to it.
func (s *Scene) count(r *module.Route, m *txn.Message, took time.Duration, refused *txn.Refusal) {
	if refused == txn.TryLater {
		return
	}
	if r != nil {
		r.Add(len(m.Payload), took, refused != nil)
	}
	if s.trace != nil {
		s.traceHandled(m, took, refused)
	}
}

func (s *Scene) traceHandled(m *txn.Message, took time.Duration, refused *txn.Refusal) {
	trace := inspect.Trace{Kind: "module", Scene: s.cfg.Name, Tick: s.tick, ID: m.ID, Player: s.residents.playerID(m.Subject), Payload: m.Payload, Time: took}
	switch {
	case m.ID < abi.FirstMessage:
		trace.Kind = "event"
	case m.Origin == abi.OriginClient || m.Origin == abi.OriginLatest:
		trace.Kind = "client"
	case m.Origin == abi.OriginCall:
		trace.Kind = "call"
	}
	if refused != nil {
		trace.Refusal = refused.Reason
	}
	s.trace(trace)
}

// Stats waits for the next tick and returns the scene's counters.
func (s *Scene) Stats(ctx context.Context) (inspect.Stats, error) { return ask(ctx, s, s.LastStats) }

// LastStats is Stats for the scene's goroutine, or for any once the scene has been retired.
func (s *Scene) LastStats() inspect.Stats {
	st := s.stats
	st.Name, st.Tick, st.Players, st.Entities = s.cfg.Name, s.tick, len(s.entities.Players()), s.entities.Len()
	st.Strain, st.Thinned, st.Searches = s.Strain(), s.views.Thin(), s.space.Searches()
	st.Waiting = len(s.events.waiting) + s.timers.Parked()
	st.Ticks, st.Pauses = st.Ticks.Clone(), st.Pauses.Clone()
	if s.cfg.Instance != nil {
		st.Template = s.cfg.Instance.Template
	}
	for _, m := range s.space.Maps() {
		st.Maps = append(st.Maps, m.Name)
	}
	for _, b := range s.modules.Bound {
		st.Modules = append(st.Modules, b.Stats())
	}
	st.Measures = maps.Clone(st.Measures)
	st.Messages = map[uint16]module.MessageStats{}
	for id, r := range s.modules.Routes {
		st.Messages[id] = r.MessageStats
	}
	return st
}

// maxMeasures bounds the counters and gauges of all modules in a scene.
const maxMeasures = 256

// Measure implements host.Scene.
func (h *hosted) Measure(m inspect.Measure, value float64) {
	st := &h.stats
	if _, known := st.Measures[m]; !known && len(st.Measures) >= maxMeasures {
		h.tx.Fail("the scene has %d counters and gauges; give them fixed names", maxMeasures)
		return
	}
	put(&st.Measures, m, st.Measures[m])
	h.tx.After = append(h.tx.After, func() {
		if !m.Gauge {
			value += st.Measures[m]
		}
		st.Measures[m] = value
	})
}

// logLimit counts the lines of its modules that a scene has printed in a second.
type logLimit struct {
	second  uint64
	printed int
	// nextDrop is the first tick that may log what was dropped.
	nextDrop uint64
}

func (s *Scene) moduleLog(module string, level slog.Level, line string, attrs ...any) {
	l := &s.logLimit
	if second := s.tick / s.ticks(time.Second); l.second != second {
		l.second, l.printed = second, 0
	}
	l.printed++
	switch {
	case l.printed <= logsPerSecond:
		line, attrs = strings.Clone(txn.Clip(line, maxLogBytes)), append([]any{"module", module}, attrs...)
		s.log.Log(context.Background(), min(level, slog.LevelError), line, attrs...)
	case l.printed == logsPerSecond+1:
		s.log.Warn(fmt.Sprintf("modules log more than %d lines a second; the rest of this second's are dropped", logsPerSecond), "module", module)
	}
}
