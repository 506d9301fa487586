package ai

import (
	"errors"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	// roundFuel is what a WASM copy may burn before others get the processor.
	roundFuel = 2_000_000
	// maxTurnsPerCall is for a process.
	maxTurnsPerCall = 256
	// maxTurnBytes is the most that one turn may say.
	maxTurnBytes = 1 << 20
)

// A shard is one copy and the NPCs in it. One goroutine drains it at a time.
type shard struct {
	w      *Worker
	number int

	// These are under the worker's lock, though the draining goroutine may read copy without it.
	copy  plugins.Copy
	npcs  int
	queue []byte
	busy  bool
	// takes counts the times that queue was taken for the copy.
	takes uint64
	// withdrawn holds the runs whose records are to leave queue, within Think.
	withdrawn map[runID]bool

	taken []byte
	// owed holds the records whose turns are not complete. inTurn says that the first one's has begun.
	owed      []byte
	inTurn    bool
	turnBytes int
	out       abi.Writer
}

type runID struct {
	npc uint64
	run uint32
}

func (s *shard) dropWithdrawn() {
	if len(s.withdrawn) == 0 {
		return
	}
	kept := s.queue[:0]
	for record, rest := cut(s.queue); record != nil; record, rest = cut(rest) {
		if _, npc, run := head(record); !s.withdrawn[runID{npc, run}] {
			kept = append(kept, record...)
		}
	}
	s.queue = kept
	clear(s.withdrawn)
}

func (s *shard) take() { s.taken, s.queue, s.takes = s.queue, s.taken[:0], s.takes+1 }

func (s *shard) drain() {
	w := s.w
	for {
		w.mu.Lock()
		s.take()
		careful := w.careful
		if len(s.taken) == 0 || w.closed {
			spare := s.copy
			if s.busy = false; s.npcs > 0 || s.number == 0 {
				spare = nil
			} else {
				s.copy = nil
			}
			if w.mu.Unlock(); spare != nil {
				spare.Close()
			}
			return
		}
		w.mu.Unlock()
		for s.owed = s.taken; len(s.owed) > 0; {
			if err := s.round(careful); err != nil {
				s.fail(err, careful)
			}
			if s.out.Len() > 0 {
				w.Intend(s.out.Done())
				s.out.Reset()
			}
		}
	}
}

// round takes turns until all are done or its fuel is spent.
func (s *shard) round(careful bool) error {
	if s.copy == nil {
		if err := s.start(); err != nil {
			return err
		}
	}
	turns, now := maxTurnsPerCall, time.Now()
	if careful {
		turns = 1
	}
	if s.w.pool.stepped {
		now = time.Unix(0, 0)
	}
	// A process has the system's scheduler, and may be stopped in a debugger.
	if s.w.Module.Runtime != plugins.WASM {
		return s.call(now, turns)
	}
	s.w.pool.slots <- struct{}{}
	defer func() { <-s.w.pool.slots }()
	for limit := s.copy.Usage().Fuel + roundFuel; len(s.owed) > 0 && s.copy.Usage().Fuel < limit; {
		if err := s.call(now, turns); err != nil {
			return err
		}
	}
	return nil
}

var errClosed = errors.New("the worker has closed")

func (s *shard) start() error {
	w, settings := s.w, s.w.pool.settings
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return errClosed
	}
	w.Module.Retain()
	w.mu.Unlock()
	defer w.Module.Release()
	c, err := w.Module.Start(w.pool.ctx, plugins.StartOptions{
		Role: abi.RoleBehaviour, Scene: w.Scene, Seed: w.pool.nextSeed(),
		Limits: &plugins.Limits{MemoryMiB: settings.MemoryMiB, CallTimeoutMS: settings.CallTimeoutMS},
	})
	if err != nil {
		return err
	}
	w.mu.Lock()
	closed := w.closed
	s.copy = c
	if w.mu.Unlock(); closed {
		c.Close()
	}
	return nil
}

func (s *shard) call(now time.Time, turns int) error {
	owed, rest := len(s.owed), s.owed
	for ; turns > 0 && len(rest) > 0; turns-- {
		_, rest = cut(rest)
	}
	if err := s.copy.Call(now, s.owed[:owed-len(rest)], s); err != nil {
		return err
	}
	if s.inTurn || len(s.owed) == owed {
		return &plugins.Fault{Kind: "trap", Message: "it did not finish a turn with OpAwait or OpEnded"}
	}
	plugins.Tidy(s.copy)
	return nil
}

// Exchange takes a copy's turns, and lets each speak only for the NPC that was woken.
func (s *shard) Exchange(records []byte) ([]byte, error) {
	r := abi.Records(records)
	for r.Next() {
		op, fields := r.Op(), r.Rest()
		first, rest := cut(s.owed)
		if first == nil || s.inTurn == (op == abi.OpTurn) {
			return nil, &plugins.Fault{Kind: "trap", Message: fmt.Sprintf("it sent record %d out of turn", op)}
		}
		asked, npc, run := head(first)
		switch op {
		case abi.OpTurn:
			if s.inTurn, s.turnBytes = true, 0; r.U64() != npc || r.U32() != run {
				return nil, &plugins.Fault{Kind: "trap", Message: "it answered for another NPC than it was asked about"}
			}
		case abi.OpAwait:
			s.inTurn, s.owed = false, rest
		case abi.OpEnded:
			s.inTurn, s.owed, fields = false, rest, fields[:min(len(fields), 1)]
			if abi.Ending(r.U8()) == abi.Crashed {
				s.w.report(&plugins.Fault{Kind: "panic", Message: fmt.Sprintf("NPC %d: %s", npc, r.Bytes()), Stack: r.Text()}, false)
			}
		}
		if s.turnBytes += recordHeader + len(fields); s.turnBytes > maxTurnBytes {
			return nil, &plugins.Fault{Kind: "flood", Message: "it asked for more than 1 MiB without waiting; look for a loop without end"}
		}
		if asked != abi.OpForget {
			s.out.Begin(op).Raw(fields)
		}
	}
	return nil, r.Err()
}

// fail drops a copy that has faulted or did not start.
func (s *shard) fail(err error, careful bool) {
	w, c := s.w, s.copy
	fault := plugins.Fault{Kind: "exit", Message: err.Error()}
	if f, ok := errors.AsType[*plugins.Fault](err); ok {
		fault = *f
	}
	var suspect uint64
	if first, _ := cut(s.owed); c != nil && careful && first != nil {
		_, suspect, _ = head(first)
		fault.Message = fmt.Sprintf("NPC %d: %s", suspect, fault.Message)
	}
	s.owed, s.inTurn = nil, false
	strike := w.lose(s, &s.out, func(npc uint64) bool { return c == nil || npc == suspect })
	if c != nil {
		c.Close()
	}
	w.mu.Lock()
	closed := w.closed
	if w.mu.Unlock(); closed {
		s.out.Reset()
	} else {
		w.report(&fault, strike)
	}
}
