package seat

import (
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// session is a link, a host and a store.
type session struct {
	sent  []byte
	wakes int
	done  func()
}

func (s *session) Send(out Output)                   { s.sent = append(s.sent, out.Frames...) }
func (s *session) Close(protocol.CloseCode, string)  {}
func (s *session) Address() string                   { return "" }
func (s *session) Wake()                             { s.wakes++ }
func (s *session) Down() error                       { return nil }
func (s *session) Commit(_ saved.Batch, done func()) { s.done = done }

func TestInputKeepsItsOrderFromHostToHost(t *testing.T) {
	first, second, s := &session{}, &session{}, New(nil)
	s.Attach(first)
	body := []byte{1}
	s.Receive(Input{Frame: protocol.FrameSteer, Number: 1, Payload: body})
	body[0] = 2
	s.Receive(Input{Frame: protocol.FrameSteer, Number: 2, Payload: body})
	s.Refill()
	s.Done()
	s.Detach()
	s.PutOrder("while travelling")
	s.Attach(second)
	pending, queued := s.Close()
	if first.wakes != 1 || len(pending) != 1 || pending[0].Payload[0] != 2 || len(queued) != 1 || s.PutOrder("late") || !s.Leaving() {
		t.Errorf("after %d wakes, %v is pending and %v queued", first.wakes, pending, queued)
	}
}

func TestAFullQueueStillTakesOrders(t *testing.T) {
	s, frames := New(nil), 0
	for s.Receive(Input{Frame: protocol.FrameStop, Number: 1}) {
		frames++
	}
	if frames != maxFrames || s.Leaving() || !s.PutOrder("leave") {
		t.Errorf("it took %d frames", frames)
	}
}

func TestFramesWaitBehindOneThatWaitsForItsCommit(t *testing.T) {
	link := &session{}
	s, g := New(link), saved.NewGate(link, entity.NewTable(), 20)
	g.Begin(1, false)
	s.Push(g, []byte("a"), 0)
	s.Push(g, []byte("b"), g.Barrier())
	s.Push(g, []byte("c"), 0)
	g.Save(nil)
	s.Flush(g, Output{})
	early := string(link.sent)
	link.done()
	g.Follow(g.Confirmed())
	s.Flush(g, Output{})
	if early != "a" || string(link.sent) != "abc" || s.Held() {
		t.Errorf("it sent %q, and then %q", early, link.sent)
	}
	if !s.Push(g, make([]byte, maxOutboxBytes+1), 0) || s.Push(g, []byte("d"), 0) {
		t.Error("an outbox past its limit takes more")
	}
}
