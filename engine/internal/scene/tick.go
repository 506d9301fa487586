package scene

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// maxLag is how far a scene catches up after a stall. Beyond it, that time is skipped.
const maxLag = 250 * time.Millisecond

// Run ticks and steps on the server's clock until the scene has finished or ctx ends.
func (s *Scene) Run(ctx context.Context) {
	next := time.Now()
	wake := time.NewTimer(0)
	defer wake.Stop()
	for !s.Finished() {
		prompt := s.inbox.prompt
		if s.busy || s.chained {
			prompt = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-prompt:
		case <-wake.C:
		}
		now := time.Now()
		if s.modules.Generation == 0 {
			next = now // it is opening, and takes its first modules at once
		}
		if now.Before(next) {
			s.deadline = next
			s.Step(now)
			continue
		}
		s.deadline = now.Add(s.Period() * 4 / 5)
		s.Tick(now)
		next = next.Add(s.Period())
		if time.Since(next) > maxLag {
			next = time.Now()
		}
		wake.Reset(time.Until(next))
	}
}

// maxPromptHops is how many notices and posts may follow from each other without waiting for a tick.
const maxPromptHops = 8

// follow says that the open transaction takes a notice or a post to which so many others have led.
// A long chain goes on with the next tick, so that a handler which notifies itself cannot keep a core busy.
func (s *Scene) follow(hops int) {
	s.tx.Hops = hops + 1
	s.chained = s.chained || hops >= maxPromptHops
}

// Step takes the input that has come, ahead of the next tick, and sends the replies. It is a part of that tick which
// is done early: the first step moves the world, so that a handler finds the scene just as it would have in the tick.
func (s *Scene) Step(now time.Time) {
	if s.packing.frozen {
		s.pack()
		return
	}
	started := time.Now()
	s.stepping = true
	s.takeInput(now)
	s.consumePosts()
	s.saved(s.gate.SaveEarly(s.writeRows))
	s.sendEarly()
	s.deliver()
	s.endInJournal()
	s.stepping = false
	s.stats.Steps++
	took := time.Since(started)
	s.inSteps += took
	s.longestStep = max(s.longestStep, took)
}

// Tick runs one tick at the given time, or what its steps have left of it.
func (s *Scene) Tick(now time.Time) {
	if s.packing.frozen {
		s.pack()
		return
	}
	started := time.Now()
	s.chained = false
	s.takeInput(now)
	s.migrateSome(migrationWork)
	s.fireTimers()
	s.consumePosts()
	s.raise(Event{ID: abi.EventTick})
	s.settle()
	s.age()
	s.searchPaths()
	s.saveForMove()
	s.saved(s.gate.Save(s.writeRows))
	s.history.Note(s.tick)
	views := s.views.Send(s.tick, s.nowMS, s.format1())
	s.think()
	s.deliver()
	s.endTick()
	s.modules.Tidy()
	s.Answer()
	s.measure(time.Since(started), views)
	s.packing.frozen = s.packing.after != 0
}

func (s *Scene) takeInput(now time.Time) {
	first := !s.underWay
	if first {
		s.tick++
		s.underWay = true
	}
	s.takeConditions(now)
	s.checkLeases(now)
	s.takeInbox()
	s.retry()
	if first {
		s.resume()
		s.space.Advance()
	}
	s.takePlayers()
}

func (s *Scene) takeConditions(now time.Time) {
	_, offset := now.In(s.cfg.World.TimeZone).Zone()
	c := Conditions{UnixNS: now.UnixNano(), UTCOffset: int32(offset), Thin: s.views.Thin()}
	if err := s.cfg.Store.Down(); err != nil {
		c.Down = brief(err)
	}
	if s.journal != nil {
		c = s.journal.Begin(c)
	}
	s.now, s.utcOffset = time.Unix(0, c.UnixNS), c.UTCOffset
	backMS := s.nowMS - s.now.UnixMilli()
	s.nowMS = s.now.UnixMilli()
	s.views.SetThin(c.Thin)
	s.minds.Begin(s.tick, s.nowMS)
	s.gate.Begin(s.tick, c.Down != "")
	switch {
	case c.Down != "" && s.down == nil:
		s.down = &txn.Refusal{Code: protocol.RefusedStore, Reason: "nothing can be saved right now: " + c.Down}
	case c.Down == "" && s.down != nil:
		s.down, s.events.retry = nil, true
	}
	s.followStore()
	if backMS > 0 {
		s.followClock(backMS+s.Period().Milliseconds(), slices.AppendSeq([]entity.Slot{entity.Scene}, s.entities.All())...)
	}
}

// brief is why the store is down, in words that are fit for players: the error itself may name hosts and paths.
func brief(err error) string {
	switch text := strings.ToLower(err.Error()); {
	case strings.Contains(text, "disk is full") || strings.Contains(text, "no space left"):
		return "the server's disk is full"
	case strings.Contains(text, "locked"):
		return "the database is locked"
	}
	return "the database does not answer"
}

// late reports that the tick or step has used its time.
func (s *Scene) late() bool {
	late := !s.deadline.IsZero() && time.Until(s.deadline) < 0
	if s.journal != nil {
		return s.journal.Late(late)
	}
	return late
}

// saved counts the batch that the gate may have sent, and sees how far the store has got.
func (s *Scene) saved(sent bool) {
	if sent {
		s.stats.Batches++
	}
	s.followStore()
}

func (s *Scene) writeRows(slot entity.Slot) {
	s.attrs.Save(slot)
	r := s.residents.at(slot)
	if r.player == nil {
		return
	}
	if !r.gone {
		r.character.Place.At = s.spotOf(slot)
	}
	s.gate.PutPlace(s.attrs.Owner(slot), &r.character.Place)
}

// followStore shows the values that the store has made safe.
func (s *Scene) followStore() {
	confirmed := s.gate.Confirmed()
	if s.journal != nil {
		confirmed = s.journal.Confirmed(confirmed)
	}
	if s.gate.Follow(confirmed) {
		s.attrs.Release()
	}
}

func (s *Scene) endTick() {
	s.forgetAnswered()
	s.migrations.met = nil
	if len(s.residents.stalled) > 0 {
		s.inbox.nudge() // their input may be due in the next tick
	}
	for _, slot := range s.entities.Removed() {
		s.attrs.Free(slot)
		s.residents.put(slot, nil)
	}
	s.entities.Reclaim()
	s.underWay = false
	s.endInJournal()
}

func (s *Scene) endInJournal() {
	if s.journal != nil && !s.journal.End(s.stepping) {
		s.journal = nil
	}
}
