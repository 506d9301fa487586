package enginetest

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// link is a player's session: it decodes what the scene sends, as a client would.
type link struct {
	t testing.TB

	mu        sync.Mutex
	received  Received
	place     protocol.Reset
	view      map[uint32]*Entity
	viewBytes int
	closed    string
}

func (l *link) joined() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.view != nil
}

func (l *link) Address() string { return "127.0.0.1" }

func (l *link) Close(code protocol.CloseCode, reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed == "" {
		l.closed = code.String() + ": " + reason
	}
}

func (l *link) Send(out seat.Output) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed != "" {
		return
	}
	if len(out.View) > 0 {
		l.viewBytes += len(out.View)
		l.readView(out.View)
	}
	for rest := slices.Concat(out.Frames, out.Latest); len(rest) > 0; {
		t, body, n, err := protocol.SplitFrame(rest, math.MaxInt32)
		switch rest = rest[n:]; t {
		case protocol.FrameMessage:
			var m Message
			m.ID, m.Payload, err = protocol.ParseMessage(slices.Clone(body))
			l.received = append(l.received, m)
		case protocol.FrameAnswer:
			var m Message
			m.settles, m.ID, m.Payload, err = protocol.ParseAnswer(slices.Clone(body))
			l.received = append(l.received, m)
		case protocol.FrameLatest:
			var m protocol.Latest
			m, err = protocol.ParseLatest(slices.Clone(body))
			l.received = append(l.received, Message{ID: m.ID, Payload: m.Payload, Latest: true})
		case protocol.FrameRefused:
			var r protocol.Refused
			r, err = protocol.ParseRefused(body)
			l.received = append(l.received, Message{ID: r.ID, Refusal: r.Code, Reason: r.Reason, GameCode: r.GameCode, settles: r.Number})
		}
		if err != nil || n == 0 {
			l.t.Errorf("the scene sent a bad frame: %v", err)
			return
		}
	}
}

// takeAnswer removes what has answered or refused a frame from the messages received.
func (l *link) takeAnswer(number uint64) (Message, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.received, func(m Message) bool { return m.settles == number })
	if i < 0 {
		return Message{}, false
	}
	answer := l.received[i]
	l.received = slices.Delete(l.received, i, i+1)
	return answer, true
}

var kindNames = map[abi.EntityKind]string{abi.Player: "player", abi.NPC: "npc", abi.Object: "object"}

func (l *link) readView(body []byte) {
	var v protocol.ViewReader
	for v.Start(body); v.Next(); {
		r := &v.Record
		e := l.view[r.Slot]
		switch {
		case r.Kind == protocol.RecordReset:
			l.place, l.view = r.Reset, map[uint32]*Entity{}
		case r.Kind == protocol.RecordCell || r.Kind == protocol.RecordStep:
		case (e == nil) != (r.Kind == protocol.RecordEnter):
			l.t.Errorf("the scene sent record %d for slot %d out of turn", r.Kind, r.Slot)
		case r.Kind == protocol.RecordEnter:
			l.view[r.Slot] = &Entity{
				ID: r.Enter.Entity, Kind: kindNames[r.Enter.Kind], Name: r.Enter.Name, Type: r.Enter.Type,
				Scene: l.place.Scene, Map: l.place.Map, Attributes: Attributes{},
			}
		case r.Kind == protocol.RecordLeave:
			delete(l.view, r.Slot)
		case r.Kind == protocol.RecordStand || r.Kind == protocol.RecordPath || r.Kind == protocol.RecordSteer:
			e.X, e.Y, e.Height, e.Moving = r.X, r.Y, r.Height, r.Kind != protocol.RecordStand
		case r.Kind == protocol.RecordAttr:
			name := r.Name
			if r.Key != "" {
				name += "/" + r.Key
			}
			if e.Attributes[name] = r.Value.Any(); r.Value.Kind == abi.None {
				delete(e.Attributes, name)
			}
		}
	}
	if v.Err() != nil {
		l.t.Errorf("the scene sent a bad view: %v", v.Err())
	}
}
