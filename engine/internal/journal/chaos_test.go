package journal

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/space/spacetest"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// chaos is all that is around a scene, at random: its modules, store, realm, players, operator and AI worker.
type chaos struct {
	*scene.Scene
	*rand.Rand
	clock    time.Time
	lastID   uint64
	players  []*scene.Player
	unsaved  []func()
	down     error
	later    []func()
	versions [2]int
	swaps    uint64
	drivers  []mind.Driver
	// Once late is set, the tick is late for as long as it is recorded.
	late, lateCalls bool
	tick            uint64
}

const chaosSide = 40

func chaosMaps(t testing.TB) (terrains []*space.Terrain) {
	walls := rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{"a", "b"} {
		grid, _ := maps.NewGrid(chaosSide, chaosSide, func(int, int) bool { return walls.IntN(7) == 0 })
		terrain, err := space.NewTerrain(&maps.Map{Name: name, Grid: grid, CellSize: 1, Zones: []maps.Zone{{Kind: "start", X: 5, Y: 5, Width: 20, Height: 20}, {X: 15, Y: 10, Width: 9, Height: 25}}})
		if err != nil {
			t.Fatal(err)
		}
		terrains = append(terrains, terrain)
	}
	return append(terrains, spacetest.Bridge(t))
}

func newChaos(t testing.TB, seed uint64) *chaos {
	c := &chaos{Rand: rand.New(rand.NewPCG(seed, 0)), clock: time.Unix(1.8e9, 0)}
	zone, _ := time.LoadLocation("Europe/Berlin")
	cfg := scene.Config{
		Name: "test", Settings: world.DefaultSettings(), Maps: chaosMaps(t), Seed: seed, Store: c, Realm: c, Log: slog.New(slog.DiscardHandler),
		World: &world.Info{Realm: "r", TimeZone: zone, Scenes: []world.Listing{{Name: "test"}, {Name: "other"}}, Templates: []string{"t"}},
	}
	cfg.ViewRadius, cfg.MaxInView, cfg.PathBudget = 10, 6, 100
	if seed%4 == 3 {
		cfg.Instance = &world.Instance{Template: "t", Mirror: seed%8 == 3, Params: []byte("p"), Linger: time.Hour, Lifetime: 25 * time.Second}
	}
	c.Scene = scene.New(cfg)
	c.swap()
	c.drive()
	return c
}

func (c *chaos) oneIn(n int) bool { return c.IntN(n) == 0 }

func pick[T any](c *chaos, among ...T) T { return among[c.IntN(len(among))] }

func (c *chaos) swap() {
	c.swaps++
	l := module.Lineup{Generation: c.swaps}
	for i := range c.versions {
		m := module.Version{Manifest: &abi.Manifest{Name: fmt.Sprint("m", i)}}
		if c.swaps == 1 || c.oneIn(2) {
			c.versions[i]++
			m.Copy = &module.Copy{Copy: c}
		}
		version := c.versions[i]
		m.Hash, m.Manifest.Schema = fmt.Sprint(i, "-", version), uint32(version/2)
		m.Manifest.Attributes = []abi.Attribute{{Name: fmt.Sprint("a", i), Audience: abi.Audience(version % 3), Keeping: abi.Keeping(version / 3 % 3)}}
		for id := range uint16(20) {
			m.Manifest.Subscriptions = append(m.Manifest.Subscriptions, abi.Subscription{ID: id, OnMirror: true})
		}
		m.Manifest.Subscriptions = append(m.Manifest.Subscriptions, abi.Subscription{ID: 300, Senders: abi.FromClients | abi.FromModules | abi.FromLatest | abi.Senders(version%2)*abi.FromReturns, OnMirror: true})
		l.Declare(m.Manifest)
		l.Modules = append(l.Modules, m)
	}
	c.Switch(scene.Switch{Lineup: l, Done: func(scene.Switched) {}})
}

func (c *chaos) drive() {
	if c.drivers == nil || c.oneIn(2) {
		c.drivers = append([]mind.Driver{{ID: c.Uint64(), Worker: c, Module: "m0", Behaviours: []string{"b"}, Maps: pick(c, nil, []string{"a"})}}, c.drivers[:min(len(c.drivers), 1)]...)
	}
	c.Drive(c.drivers, time.Second)
}

func (c *chaos) anyone() uint64 {
	entities := c.Parts().Entities
	return entities.ID(pick(c, slices.AppendSeq([]entity.Slot{entity.Scene}, entities.All())...))
}

func (c *chaos) anywhere() float64 { return c.Float64() * chaosSide }

// Call makes chaos a module that no replay can repeat.
func (c *chaos) Call(_ time.Time, _ []byte, x plugins.Exchanger) error {
	if c.lateCalls && c.oneIn(10) {
		c.late = true
	}
	for c.oneIn(2) {
		var w abi.Writer
		c.act(&w)
		if _, err := x.Exchange(w.Done()); err != nil {
			return err
		}
	}
	if c.oneIn(40) {
		c.launch(x)
	}
	if c.oneIn(400) {
		return &plugins.Fault{Kind: "timeout", Message: "by chance"}
	}
	return nil
}

func (c *chaos) launch(x plugins.Exchanger) {
	spawn := new(abi.Writer).Begin(abi.OpSpawn).U8(uint8(abi.Object)).Text("t").Text("").Text("a").F64(c.anywhere()).F64(c.anywhere()).F64(15)
	answer, _ := x.Exchange(spawn.Done())
	if r := abi.Records(answer); r.Next() {
		_, _ = x.Exchange(new(abi.Writer).Begin(abi.OpLaunch).U64(r.U64()).F64(c.anywhere()).F64(20).F64(0.5).U64(c.anyone()).U16(1).Bytes([]byte("d")).Done())
	}
}

func (c *chaos) act(w *abi.Writer) {
	who, where, value := c.anyone(), pick(c, "a", "a", "b", "bridge"), pick(c, abi.IntValue(c.Int64N(9)), abi.StringValue("x"), abi.Value{})
	switch c.IntN(31) {
	case 0, 1:
		if c.Parts().Entities.Len() < 60 {
			w.Begin(abi.OpSpawn).U8(uint8(pick(c, abi.NPC, abi.NPC, abi.Object))).Text("t").Text("n").Text(where).F64(c.anywhere()).F64(c.anywhere()).F64(0).Text("b").Text("g").Bool(c.oneIn(3))
		}
	case 2:
		w.Begin(abi.OpRemove).U64(who)
	case 3:
		w.Begin(abi.OpTeleport).U64(who).Text(pick(c, "", "", "", "other")).Text(pick(c, where, "")).F64(c.anywhere()).F64(c.anywhere())
	case 4, 5:
		w.Begin(abi.OpMoveTo).U64(who).F64(c.anywhere() - 5).F64(c.anywhere() - 10).F64(c.anywhere() / 8)
	case 6:
		w.Begin(abi.OpHide).U64(who).U64(pick(c, 0, c.anyone())).Bool(c.oneIn(2))
	case 7, 8, 9:
		w.Begin(abi.OpSet).U64(who).Text(pick(c, "a0", "a1", "plain")).Text(pick(c, "", "k")).Value(value)
	case 10:
		w.Begin(abi.OpPut).Text(pick(c, "x", "y")).Value(value)
	case 11:
		w.Begin(abi.OpSetTimer).U64(pick(c, 0, who)).Text(pick(c, "t", "u")).I64(c.clock.UnixMilli() + c.Int64N(900)).I64(pick[int64](c, 0, 0, 700)).Bool(c.oneIn(2)).Bytes([]byte("p"))
	case 12:
		w.Begin(pick(c, abi.OpSetSpeed, abi.OpSteer, abi.OpSetFacing, abi.OpPush)).U64(who).F64(c.anywhere()).F64(4).F64(9)
	case 13:
		if where == "bridge" {
			w.Begin(abi.OpBlockZone).Text(where).U32(0).Bool(c.oneIn(2))
			return
		}
		w.Begin(abi.OpBlock).Text(where).I32(int32(c.anywhere())).I32(int32(c.anywhere())).Bool(c.oneIn(2))
	case 14, 15, 16:
		route := pick(c, abi.ToEntity, abi.ToView, abi.ToScenePlayers, abi.Announce, abi.Call, abi.PostScene, abi.NotifyScene, abi.LatestToView, abi.Forward)
		w.Begin(abi.OpSend).U8(uint8(route)).U64(who).Text("test").U16(pick[uint16](c, 300, 300, 301)).Bytes([]byte{byte(c.Uint32())}).Bool(c.oneIn(2))
	case 17:
		w.Begin(abi.OpGet).U64(who).Text("plain").Text("")
	case 18:
		w.Begin(abi.OpPath).Text(where).F64(c.anywhere()).F64(c.anywhere()).F64(c.anywhere()).F64(c.anywhere())
	case 19:
		w.Begin(pick(c, abi.OpNewID, abi.OpOffsets, abi.OpScene))
	case 20:
		if c.oneIn(10) {
			w.Begin(abi.OpKick).U64(who).Text("out")
		}
	case 21:
		w.Begin(abi.OpFail).Text("no").Bool(c.oneIn(2))
	case 22:
		w.Begin(abi.OpRequest).U64(who).Text("service").Bytes(nil).U32(100)
	case 23:
		w.Begin(abi.OpSetRadius).U64(who).F64(3 * c.Float64()).Begin(abi.OpSetTeam).U64(who).U16(uint16(c.IntN(3)))
		w.Begin(abi.OpSetCrowd).U64(c.anyone()).F64(c.Float64()).Bool(c.oneIn(4))
		w.Begin(abi.OpSetWalker).U64(c.anyone()).U8(uint8(c.IntN(3))).U32(1).Text("planks").F64(3)
	case 24:
		w.Begin(abi.OpPush).U64(who).F64(c.anywhere()).F64(4).F64(9).Bool(true)
	case 25:
		w.Begin(abi.OpAsSeen).Begin(abi.OpRay).Text(where).F64(c.anywhere()).F64(c.anywhere()).F64(c.anywhere()).F64(30)
	case 27:
		w.Begin(abi.OpOnline).Text("").Text(pick(c, "g", "g", "g", "h"))
	case 28:
		w.Begin(abi.OpGroupPut).Text("g").Bool(true).U8(uint8(c.IntN(3))).Text(pick(c, "1", "2", "plain")).Value(value)
	case 29:
		w.Begin(abi.OpSetTimer).U64(0).Text("c").I64(0).I64(0).Bool(true).Bytes(nil).U8(0).Text("* * * * *")
	case 26:
		w.Begin(abi.OpAsSeen).Begin(abi.OpInfo).U64(who)
	}
}

func (c *chaos) Usage() plugins.Usage { return plugins.Usage{} }
func (c *chaos) Close()               {}

func (c *chaos) Down() error { return c.down }

func (c *chaos) Commit(b saved.Batch, done func()) {
	posts := b.Posts
	c.unsaved = append(c.unsaved, func() {
		for _, post := range posts {
			c.Deliver(post)
		}
		done()
	})
	c.save(3)
}

// save lets the store get on, which it may do in the middle of a tick.
func (c *chaos) save(odds int) {
	for c.down == nil && len(c.unsaved) > 0 && c.oneIn(odds) {
		c.unsaved[0]()
		c.unsaved = c.unsaved[1:]
	}
}

func (c *chaos) NextID() (uint64, bool) { c.lastID++; return c.lastID, !c.oneIn(20) }

func (c *chaos) Backlogged(request.Send) bool { return c.oneIn(20) }

func (c *chaos) Carry(r scene.Request) {
	if q, ok := r.(request.Serve); ok && c.oneIn(2) {
		reply := &scene.Reply{Key: q.Key, Answer: []byte("answer")}
		c.later = append(c.later, func() { c.Pass(reply); pick(c, c.players...).Pass(reply) })
	}
	if q, ok := r.(request.Question); ok && !c.oneIn(20) {
		answer := pick(c, request.Answer{Players: []request.Profile{{ID: 1, Name: "p"}}}, request.Answer{Failure: "no"})
		c.later = append(c.later, func() { c.Pass(&scene.Answered{Serial: q.Serial, Answer: answer}) })
	}
	if travel, ok := r.(scene.Travel); ok {
		c.later = append(c.later, func() {
			travel.Character.Committed, travel.Character.Generation = pick(c, 0, c.tick), c.swaps+pick[uint64](c, 0, 0, 1)
			c.Admit(travel.Player, travel.Character)
		})
	}
}

func (c *chaos) Fault(f module.Fault) {
	c.later = append(c.later, func() { c.Replace(f.Hash, &module.Copy{Copy: c}, func() {}) })
}

// hurried is a recorder in whose ticks chaos decides when time is up.
type hurried struct {
	scene.Journal
	c *chaos
}

func (h hurried) Late(bool) bool { return h.Journal.Late(h.c.late) }

// Think answers later, and not for everyone.
func (c *chaos) Think(batch []byte) {
	var w abi.Writer
	for r := abi.Records(batch); r.Next(); {
		if r.Op() == abi.OpForget || c.oneIn(50) {
			continue
		}
		w.Begin(abi.OpTurn).U64(r.U64()).U32(r.U32())
		for c.oneIn(2) {
			switch c.IntN(9) {
			case 0:
				w.Begin(abi.OpWalk).F64(c.anywhere()).F64(c.anywhere())
			case 1:
				w.Begin(abi.OpFollow).U64(c.anyone()).F64(1)
			case 2:
				w.Begin(abi.OpAct).U16(300).Bytes(nil).Bool(true)
			case 3:
				w.Begin(abi.OpTell).U64(0).F64(20).U16(1).Text("help")
			case 4:
				w.Begin(abi.OpSense).F64(8).U8(uint8(abi.NPC | abi.Player)).U8(3).U32(1).Text("a0")
			case 5:
				w.Begin(abi.OpTarget).U64(c.anyone()).Begin(abi.OpState).Text(pick(c, "x", "y"))
			case 6:
				w.Begin(abi.OpNote).Text(pick(c, "x", "y")).Value(abi.IntValue(c.Int64N(9)))
			case 7:
				w.Begin(abi.OpEnded).U8(uint8(c.IntN(3)))
			case 8:
				for range 100 {
					w.Begin(abi.OpFace).F64(c.anywhere()).F64(c.anywhere())
				}
			}
		}
		w.Begin(abi.OpAwait).U8(uint8(c.Uint32())).U32(uint32(c.IntN(600)))
	}
	c.later = append(c.later, func() { c.Intend(w.Done()) })
}

func (c *chaos) step() {
	if c.oneIn(100) {
		c.Pack(math.MaxUint64, func() {}) // which is refused
	}
	for c.oneIn(2) || len(c.later) > 6 {
		if len(c.later) > 0 {
			c.later[0]()
			c.later = c.later[1:]
		}
	}
	c.save(1 + c.IntN(2))
	switch c.IntN(120) {
	case 0, 1:
		c.swap()
	case 2:
		c.drive()
	case 3, 4:
		c.down = errors.New("the disk is full, at a path that no journal may hold")
	case 5, 6, 7, 8, 9, 10, 11, 12, 13, 14:
		c.down = nil
	case 15, 16, 17:
		c.Notify(&request.Notice{ID: 300, Cause: c.Uint64N(9)})
		c.Notify(&request.Notice{ID: 300, ForClients: true})
		c.Notify(&request.Notice{ID: 300, Asker: request.Asker{Player: c.Uint64N(9), Number: 7, ID: 300, Awaits: c.oneIn(2)}})
	case 18:
		c.Tell(scene.Message{ID: 300, Done: func([]byte, error) {}})
		c.SetTrace(nil)
	case 19, 20, 21:
		c.Parts().Views.SetThin(!c.Parts().Views.Thin())
	case 23:
		c.clock = c.clock.Add(-2 * time.Second)
	case 22:
		if c.tick > 500 {
			c.Stop()
		}
	}
	if len(c.players) == 0 || len(c.Parts().Entities.Players()) < 12 && c.oneIn(4) {
		c.lastID++
		p := scene.NewPlayer(seat.Identity{Player: c.lastID, Account: c.lastID, Name: "p"}, scene.Nowhere{})
		rows := pick(c, nil, []saved.Row{saved.Post{ID: c.lastID, From: "p:1", Message: pick[uint16](c, 300, 302)}.Row(), {Key: saved.PlaceKey}})
		if c.oneIn(3) {
			p.SetLease(c.clock.Add(3 * time.Second))
		}
		c.Admit(p, scene.LoadCharacter(p.Identity, rows))
		c.players = append(c.players[max(len(c.players)-16, 0):], p)
	}
	for range c.IntN(5) {
		c.play(pick(c, c.players...))
		if c.oneIn(2) {
			c.clock, c.late, c.lateCalls = c.clock.Add(time.Millisecond), false, c.oneIn(9)
			c.Step(c.clock)
			c.save(2)
		}
	}
	c.clock, c.late, c.lateCalls = c.clock.Add(c.Period()+time.Duration(c.IntN(1e6))), false, c.oneIn(3)
	c.tick++
	c.Tick(c.clock)
}

func (c *chaos) play(p *scene.Player) {
	terms := loan.Terms{Activity: "x", Carry: []loan.Selector{"plain[k]"}, Attributes: []loan.Selector{"a0"}}
	switch c.IntN(40) {
	case 0:
		pick(c, p.Leave, p.Strike, p.Pause, p.Refresh, p.Refresh)()
	case 1:
		p.Pass(&scene.Refuse{ID: 300, Reason: "no"})
		p.SetStatus(abi.Matching, "x", "")
	case 2:
		p.Pass(&scene.Summon{Instance: pick(c, "test", "test", "t#1")})
	case 3:
		p.Amend(amend.Amendment{Set: []saved.Row{saved.AttributeRow("", "plain", "k", abi.IntValue(3))}}, nil)
		p.Act(scene.Message{ID: 300, Payload: []byte("x")})
	case 4:
		if p.CanLend(terms, func(map[string]uint32, error) {}); c.oneIn(4) {
			p.Lend(terms, scene.Nowhere{})
		}
	case 5:
		c.lastID++
		p.Deliver(saved.Post{ID: c.lastID, From: pick[saved.OwnerID](c, "", "s:test"), Message: pick[uint16](c, 300, 302)})
	case 6:
		p.Notify(&request.Notice{ID: 300})
		p.Notify(&request.Notice{ID: 300, ForClients: true})
	case 8:
		p.Share(pick(c, nil, []string{"a0", "plain"}))
		p.Show("$group:test:g", pick(c, nil, map[string]abi.Value{"value:x": abi.IntValue(c.Int64N(3))}))
	case 7:
		for range 40 {
			p.Receive(seat.Input{Frame: protocol.FrameMessage, Number: 1, Payload: []byte{300 & 0xff, 300 >> 8}})
		}
	default:
		body := pick(c, []byte{300 & 0xff, 300 >> 8, 1, 2}, protocol.AppendPosition(nil, c.anywhere(), c.anywhere()))
		frame := pick(c, protocol.FrameMessage, protocol.FrameRequest, protocol.FrameLatest, protocol.FrameMove, protocol.FrameSteer, protocol.FrameStop)
		moment := protocol.Moment{Due: pick(c, 0, c.tick+c.Uint64N(6)), Seen: float64(c.tick) - 6*c.Float64(), At: protocol.Point{X: c.anywhere(), Y: c.anywhere()}}
		p.Receive(seat.Input{Frame: frame, Number: c.Uint64N(99), Payload: body, Moment: moment, Trip: time.Duration(c.IntN(2e8))})
	}
}
