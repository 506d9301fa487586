package scene

import (
	"log/slog"
	"math"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// puppet is a module whose handler for message 300 hands its payload to the engine as records.
type puppet struct{}

func (puppet) Call(_ time.Time, input []byte, x plugins.Exchanger) error {
	r := abi.Records(input)
	r.Next()
	r.U16()
	r.U64()
	_, err := x.Exchange(r.Bytes())
	return err
}
func (puppet) Usage() plugins.Usage { return plugins.Usage{} }
func (puppet) Close()               {}

// stage is a scene with a puppet, a store that saves at once, and nothing around it.
type stage struct {
	*Scene
	t      testing.TB
	clock  time.Time
	lastID uint64
}

func (*stage) Commit(_ saved.Batch, done func()) { done() }
func (*stage) Down() error                       { return nil }
func (st *stage) NextID() (uint64, bool)         { st.lastID++; return st.lastID, true }
func (*stage) Backlogged(request.Send) bool      { return false }
func (*stage) Carry(Request)                     {}
func (st *stage) Fault(f module.Fault)           { st.Replace(f.Hash, &module.Copy{Copy: puppet{}}, func() {}) }

func terrain(t testing.TB, name string, side int, blocked func(x, y int) bool) *space.Terrain {
	grid, err := maps.NewGrid(side, side, blocked)
	if err != nil {
		t.Fatal(err)
	}
	terrain, err := space.NewTerrain(&maps.Map{Name: name, Grid: grid})
	if err != nil {
		t.Fatal(err)
	}
	return terrain
}

func newStage(t testing.TB, settings world.Settings, terrains ...*space.Terrain) *stage {
	st := &stage{t: t, clock: time.Unix(1e9, 0)}
	st.Scene = New(Config{
		Name: "test", Settings: settings, Maps: terrains, World: &world.Info{TimeZone: time.UTC, Scenes: []world.Listing{{Name: "test"}}},
		Store: st, Realm: st, Log: slog.New(slog.DiscardHandler),
	})
	manifest := &abi.Manifest{Name: "puppet", Subscriptions: []abi.Subscription{{ID: 300, Senders: abi.FromClients | abi.FromModules}}}
	st.Switch(Switch{Lineup: module.Lineup{Generation: 1, Modules: []module.Version{{Manifest: manifest, Hash: "1", Copy: &module.Copy{Copy: puppet{}}}}, Attributes: map[string]abi.Attribute{
		"public": {Audience: abi.Public, Keeping: abi.Unsaved}, "own": {Audience: abi.Owner, Keeping: abi.Unsaved},
	}}, Done: func(Switched) {}})
	st.step()
	return st
}

func (st *stage) step() {
	st.clock = st.clock.Add(st.Period())
	st.Tick(st.clock)
}

func (st *stage) join() *client {
	id, _ := st.NextID()
	c := &client{t: st.t}
	c.Player = NewPlayer(seat.Identity{Player: id, Account: id}, c)
	st.Admit(c.Player, LoadCharacter(c.Identity, nil))
	return c
}

// client mirrors what a player is told, as docs/protocol.md describes it.
type client struct {
	*Player
	t        testing.TB
	number   uint64
	rate     int
	seen     map[uint32]*image
	bytes    int
	refusals int
}

type image struct {
	id      uint64
	tick    uint64
	at      maps.Point
	path    []protocol.Point
	steered bool
	heading protocol.Heading
	speed   float64
	attrs   map[string]int64
}

func (c *client) send(t protocol.FrameType, body []byte) {
	c.number++
	c.Receive(seat.Input{Frame: t, Number: c.number, Payload: body})
}

func (c *client) command(w *abi.Writer) {
	c.send(protocol.FrameMessage, append([]byte{300 & 0xff, 300 >> 8}, w.Done()...))
}

func (c *client) Address() string                  { return "" }
func (c *client) Close(protocol.CloseCode, string) {}

func (c *client) Send(out seat.Output) {
	c.bytes += len(out.View) + len(out.Frames)
	for rest := out.Frames; len(rest) > 0; {
		t, _, n, _ := protocol.SplitFrame(rest, math.MaxInt32)
		if rest = rest[n:]; t == protocol.FrameRefused {
			c.refusals++
		}
	}
	if len(out.View) == 0 {
		return
	}
	var v protocol.ViewReader
	for tick := v.Start(out.View); v.Next(); {
		r := &v.Record
		im := c.seen[r.Slot]
		switch {
		case r.Kind == protocol.RecordReset:
			c.seen, c.rate = map[uint32]*image{}, r.Reset.TickRate
		case r.Kind == protocol.RecordCell || r.Kind == protocol.RecordStep:
		case (im == nil) != (r.Kind == protocol.RecordEnter):
			c.t.Fatalf("record %d for slot %d is out of turn", r.Kind, r.Slot)
		case r.Kind == protocol.RecordEnter:
			c.seen[r.Slot] = &image{id: r.Enter.Entity, attrs: map[string]int64{}}
		case r.Kind == protocol.RecordLeave:
			delete(c.seen, r.Slot)
		case r.Kind == protocol.RecordGait:
			im.speed = r.Speed
		case r.Kind == protocol.RecordAttr:
			if im.attrs[r.Name] = r.Value.Int(); r.Value.Kind == abi.None {
				delete(im.attrs, r.Name)
			}
		case r.Kind == protocol.RecordStand || r.Kind == protocol.RecordPath || r.Kind == protocol.RecordSteer:
			im.tick, im.at, im.steered, im.heading, im.path = tick, maps.Point{X: r.X, Y: r.Y}, r.Kind == protocol.RecordSteer, r.Heading, nil
			if r.Kind == protocol.RecordPath {
				im.path = append(im.path, r.Points...)
			}
		}
	}
	if v.Err() != nil {
		c.t.Fatal(v.Err())
	}
}

func (c *client) position(im *image, tick uint64) maps.Point {
	at, left := im.at, float64(tick-im.tick)*im.speed/float64(c.rate)
	if im.steered {
		sin, cos := math.Sincos(im.heading.Angle())
		return along(at, maps.Point{X: cos, Y: sin}, left)
	}
	for _, p := range im.path {
		d := math.Hypot(p.X-at.X, p.Y-at.Y)
		if d > left {
			return along(at, maps.Point{X: p.X - at.X, Y: p.Y - at.Y}, left/d)
		}
		at, left = maps.Point(p), left-d
	}
	return at
}

func along(p, dir maps.Point, n float64) maps.Point {
	return maps.Point{X: p.X + dir.X*n, Y: p.Y + dir.Y*n}
}
