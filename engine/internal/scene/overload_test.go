package scene

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// jammed is a realm in which every receiver has a backlog.
type jammed struct{ *stage }

func (jammed) Backlogged(request.Send) bool { return true }

func TestASendToAReceiverWithABacklogIsRefused(t *testing.T) {
	st := newStage(t, world.DefaultSettings(), terrain(t, "a", 8, open))
	c := st.join()
	st.cfg.Realm = jammed{st}
	c.command(new(abi.Writer).Begin(abi.OpSend).U8(uint8(abi.NotifyPlayer)).U64(9).Text("").U16(300).Bytes(nil))
	st.step()
	if c.refusals != 1 {
		t.Errorf("it was refused %d times", c.refusals)
	}
}

func TestNoticesPastAllRoomAreCountedAndLogged(t *testing.T) {
	st := newStage(t, world.DefaultSettings(), terrain(t, "a", 8, open))
	var log strings.Builder
	st.log = slog.New(slog.NewTextHandler(&log, nil))
	c, notice := st.join(), &request.Notice{ID: 301}
	for range playerBacklog + maxOutgoing + 3 {
		c.Notify(notice)
	}
	for range sceneBacklog + maxOutgoing + 2 {
		st.Notify(notice)
	}
	backlogged := c.Backlogged() && st.Scene.Backlogged()
	st.step()
	if !backlogged || st.stats.Dropped != 5 || !strings.Contains(log.String(), "were dropped") {
		t.Errorf("%d were counted, and the log has %q", st.stats.Dropped, &log)
	}
}

func TestEveryPlayerGetsATurnInATickThatIsLateAlready(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStage(t, world.DefaultSettings(), terrain(t, "a", 8, open))
		for range 20 {
			st.join().send(protocol.FrameSteer, []byte{0})
		}
		st.deadline = time.Now().Add(-time.Second)
		st.step()
		if left := len(st.residents.stalled); left > 0 {
			t.Errorf("%d players had no turn", left)
		}
	})
}

func TestAHandlerThatHoldsUpAStepShowsInTheTickTimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStage(t, world.DefaultSettings(), terrain(t, "a", 8, open))
		c := st.join()
		st.step()
		before := st.stats.Ticks.Count
		for _, slow := range []time.Duration{30 * time.Millisecond, time.Millisecond} {
			st.trace = func(inspect.Trace) { time.Sleep(slow) }
			c.send(protocol.FrameMessage, []byte{300 & 0xff, 300 >> 8})
			st.Step(st.clock)
		}
		st.step()
		st.step()
		if got := st.stats.Ticks.Since(before); !slices.Equal(got, []time.Duration{30 * time.Millisecond, 0}) {
			t.Errorf("the ticks took %v", got)
		}
	})
}

func TestSendsToTheViewOfACrowdAreStoppedAsAFlood(t *testing.T) {
	st := newStage(t, world.DefaultSettings(), terrain(t, "a", 8, open))
	for id := range uint64(1000) {
		st.Admit(NewPlayer(seat.Identity{Player: 100 + id}, Nowhere{}), Character{})
	}
	c := st.join()
	var w abi.Writer
	for range 2000 {
		w.Begin(abi.OpSend).U8(uint8(abi.ToView)).U64(1).Text("").U16(301).Bytes(nil)
	}
	c.command(&w)
	st.step()
	if st.stats.Faults != 1 {
		t.Errorf("two million deliveries made %d faults", st.stats.Faults)
	}
}

// listener is a module that notes the origin of what it is called with.
type listener struct {
	puppet
	origins []abi.Origin
}

func (l *listener) Call(_ time.Time, input []byte, _ plugins.Exchanger) error {
	r := abi.Records(input)
	r.Next()
	_, _, _ = r.U16(), r.U64(), r.Bytes()
	l.origins = append(l.origins, abi.Origin(r.U8()))
	return nil
}

func TestListenTakesAnNPCsMessageAndNoClients(t *testing.T) {
	st := newStage(t, world.DefaultSettings(), terrain(t, "a", 8, open))
	c, l := st.join(), &listener{}
	c.command(new(abi.Writer).Begin(abi.OpSpawn).U8(uint8(abi.NPC)))
	st.step()
	manifest := &abi.Manifest{Name: "boss", Subscriptions: []abi.Subscription{{ID: 300, Senders: abi.FromModules}}}
	st.Switch(Switch{Lineup: module.Lineup{Generation: 2, Modules: []module.Version{{Manifest: manifest, Hash: "2", Copy: &module.Copy{Copy: l}}}}, Done: func(Switched) {}})
	c.command(new(abi.Writer))
	st.step()
	if refused := st.act(st.entities.Find(2), 300, nil); refused != nil || c.refusals != 1 || !slices.Equal(l.origins, []abi.Origin{abi.OriginCall}) {
		t.Errorf("the NPC got %v and the client %d refusals, and the module %v", refused, c.refusals, l.origins)
	}
}

// echoing is a realm that has each notice's handler send another.
type echoing struct {
	*stage
	command []byte
	sent    int
}

func (e *echoing) Carry(r Request) {
	n := *r.(request.Send).Notice
	n.Payload = e.command
	if e.sent++; e.sent < 1000 {
		e.Notify(&n)
	}
}

func TestAnEndlessChainOfNoticesRunsOnceATick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := newStage(t, world.DefaultSettings(), terrain(t, "a", 8, open))
		command := new(abi.Writer).Begin(abi.OpSend).U8(uint8(abi.NotifyScene)).U64(0).Text("").U16(300).Bytes(nil).Done()
		realm := &echoing{stage: st, command: command}
		st.cfg.Realm = realm
		st.Notify(&request.Notice{ID: 300, Payload: command})
		ctx, cancel := context.WithTimeout(t.Context(), 20*st.Period()+time.Millisecond)
		defer cancel()
		st.Run(ctx)
		if want := 1 + maxPromptHops + 20; realm.sent != want {
			t.Errorf("its handler ran %d times in 20 ticks, want %d", realm.sent, want)
		}
	})
}
