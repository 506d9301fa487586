package enginetest

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Player is a client that the test drives.
type Player struct {
	ID      uint64
	Name    string
	Account uint64

	g      *Game
	seat   seat.Player
	link   *link
	number uint64
	lag    time.Duration
}

// Join logs a player in and steps until they are in a scene. A name is the same player each time.
// It fails the test if the service "login" refuses them.
func (g *Game) Join(name string) *Player {
	g.t.Helper()
	p, err := g.TryJoin(name)
	if err != nil {
		g.t.Fatalf("%s cannot log in: %v", name, err)
	}
	return p
}

// JoinAlt is Join for a new player of this one's account. The name stays with that account.
func (p *Player) JoinAlt(name string) *Player {
	p.g.t.Helper()
	if _, known := p.g.ids.Load(name); known {
		p.g.t.Fatalf("%s has an account already; use Join, or another name", name)
	}
	p.g.accounts.Store(name, p.Account)
	return p.g.Join(name)
}

// TryJoin is Join for a login that may be refused.
func (g *Game) TryJoin(name string) (*Player, error) {
	g.t.Helper()
	p, err := g.logIn(name)
	if err != nil {
		return nil, err
	}
	g.awaitJoined(p)
	return p, nil
}

// JoinAll is Join for a crowd, whose players all log in at once.
func (g *Game) JoinAll(names ...string) []*Player {
	g.t.Helper()
	players := make([]*Player, len(names))
	for i, name := range names {
		var err error
		if players[i], err = g.logIn(name); err != nil {
			g.t.Fatalf("%s cannot log in: %v", name, err)
		}
	}
	g.awaitJoined(players...)
	return players
}

func (g *Game) logIn(name string) (*Player, error) {
	id, known := g.ids.Load(name)
	if !known {
		id, _ = g.store.NextID()
		g.ids.Store(name, id)
		g.store.Enter(id.(uint64), name)
	}
	p := &Player{ID: id.(uint64), Name: name, g: g, link: &link{t: g.t}}
	p.Account = p.ID
	if account, shared := g.accounts.Load(name); shared {
		p.Account = account.(uint64)
	}
	who := seat.Identity{Player: p.ID, Account: p.Account, Name: name}
	if err := g.realm.CheckLogin(g.t.Context(), who, p.link.Address()); err != nil {
		return nil, err
	}
	p.seat = g.realm.Join(who, p.link)
	return p, nil
}

func (g *Game) awaitJoined(players ...*Player) {
	g.t.Helper()
	for _, p := range players {
		g.Until(p.Name+" has joined", func() bool { return p.link.joined() || p.Closed() != "" })
	}
	g.Step(settleTicks)
}

// settleTicks is enough for a message to be saved, to reach another scene, and for that one's answer to be saved and come back.
const settleTicks = 6

// Leave logs the player out and steps until that is done.
func (p *Player) Leave() {
	p.g.t.Helper()
	p.seat.Leave()
	p.g.Until(p.Name+" has left", func() bool { return p.Closed() != "" })
	p.g.Step(1)
}

// Closed is the code and the reason that the player's session ended with, or "".
func (p *Player) Closed() string {
	p.link.mu.Lock()
	defer p.link.mu.Unlock()
	return p.link.closed
}

func (p *Player) frame(t protocol.FrameType, body []byte) {
	p.g.t.Helper()
	in := seat.Input{Frame: t, Payload: body, Trip: p.lag}
	if t != protocol.FrameLatest {
		p.number++
		in.Number, in.Moment = p.number, p.moment()
	}
	if !p.seat.Receive(in) {
		p.g.t.Fatalf("%s cannot send: the session has ended, or too much waits for the next step", p.Name)
	}
}

// SetLag has the player's screen trail the scene by so long, which is what Tx.Seen then looks back to.
func (p *Player) SetLag(lag time.Duration) { p.lag = lag }

func (p *Player) moment() protocol.Moment {
	if p.lag == 0 {
		return protocol.Moment{}
	}
	e := p.Entity()
	s := p.g.scene(e.Scene)
	var stats inspect.Stats
	var err error
	p.g.realm.Scheduler.Ask(s, func() { stats, err = s.Stats(p.g.t.Context()) })
	p.g.must(err)
	return protocol.Moment{Seen: float64(stats.Tick) - float64(p.lag)/float64(s.Period()), At: protocol.Point{X: e.X, Y: e.Y}}
}

// Send queues a message for the next step. The payload is nil, a []byte, a string, or anything else as JSON.
func (p *Player) Send(id uint16, payload any) {
	p.g.t.Helper()
	p.frame(protocol.FrameMessage, p.body(id, payload))
}

// SendLatest is Send for a latest-wins message.
func (p *Player) SendLatest(id uint16, payload any) {
	p.g.t.Helper()
	p.frame(protocol.FrameLatest, p.body(id, payload))
}

// Request sends a request, steps until its answer or its refusal has come, and returns that.
// The answer's ID is 0 if no handler has replied. What else has come is left for Take.
func (p *Player) Request(id uint16, payload any) (answer Message) {
	p.g.t.Helper()
	p.frame(protocol.FrameRequest, p.body(id, payload))
	p.g.Until(p.Name+"'s request is answered", func() (answered bool) {
		answer, answered = p.link.takeAnswer(p.number)
		return answered
	})
	return answer
}

func (p *Player) body(id uint16, payload any) []byte {
	p.g.t.Helper()
	return append(binary.LittleEndian.AppendUint16(nil, id), p.g.encode(payload)...)
}

func (g *Game) encode(payload any) (body []byte) {
	g.t.Helper()
	switch v := payload.(type) {
	case nil:
	case []byte:
		body = append(body, v...)
	case string:
		body = append(body, v...)
	default:
		encoded, err := json.Marshal(v)
		g.must(err)
		body = append(body, encoded...)
	}
	return body
}

// Ask forgets what the player has received, sends a message, steps until its consequences have settled, and returns what came.
func (p *Player) Ask(id uint16, payload any) Received {
	p.g.t.Helper()
	p.Take()
	p.Send(id, payload)
	p.g.Step(settleTicks)
	return p.Take()
}

// Do is Ask for a message that must not be refused.
func (p *Player) Do(id uint16, payload any) Received {
	p.g.t.Helper()
	got := p.Ask(id, payload)
	if reason := got.Refused(); reason != "" {
		p.g.t.Fatalf("%s's message %d was refused: %s", p.Name, id, reason)
	}
	return got
}

// Take returns what the player has received since the last Take or Ask.
func (p *Player) Take() Received {
	p.link.mu.Lock()
	defer p.link.mu.Unlock()
	got := p.link.received
	p.link.received = nil
	return got
}

// Move queues a request to go to a point.
func (p *Player) Move(x, y float64) {
	p.g.t.Helper()
	p.link.mu.Lock()
	onMesh := p.link.place.Mesh
	p.link.mu.Unlock()
	if onMesh {
		p.MoveTo(x, y, p.Entity().Height)
	} else {
		p.frame(protocol.FrameMove, protocol.AppendPosition(nil, x, y))
	}
}

// MoveTo is Move for the floor of a mesh that is nearest to a height.
func (p *Player) MoveTo(x, y, height float64) {
	p.g.t.Helper()
	p.frame(protocol.FrameMoveTo, protocol.AppendPlace(nil, protocol.Place{Point: protocol.Point{X: x, Y: y}, Height: height}))
}

// Steer queues a request to go in a direction, in radians.
func (p *Player) Steer(angle float64) {
	p.g.t.Helper()
	p.frame(protocol.FrameSteer, []byte{byte(protocol.HeadingOf(angle))})
}

// Stop queues a request to stand still.
func (p *Player) Stop() {
	p.g.t.Helper()
	p.frame(protocol.FrameStop, nil)
}

// Walk is Move, and steps until the player stands: there, or wherever a warp or a refusal has left them.
func (p *Player) Walk(x, y float64) {
	p.g.t.Helper()
	p.Move(x, y)
	p.arrive()
}

// WalkTo is Walk for the floor of a mesh that is nearest to a height.
func (p *Player) WalkTo(x, y, height float64) {
	p.g.t.Helper()
	p.MoveTo(x, y, height)
	p.arrive()
}

func (p *Player) arrive() {
	p.g.t.Helper()
	p.g.Step(1)
	p.g.Until(p.Name+" stands", func() bool { return !p.Entity().Moving })
	p.g.Step(2)
}

// Entity is the player as the server has them, with attributes of every audience. It steps if they are between two scenes.
func (p *Player) Entity() (e Entity) {
	p.g.t.Helper()
	p.g.Until(p.Name+" is in a scene", func() (found bool) {
		if closed := p.Closed(); closed != "" {
			p.g.t.Fatalf("%s is not online: %s", p.Name, closed)
		}
		if s := p.seat.(*scene.Player).Scene(); s != nil {
			e, found = p.g.inspect(s, p.ID, 0)
		}
		return found
	})
	return e
}

// Int is one of the player's integer attributes on the server; "name/key" for a key of a map.
func (p *Player) Int(name string) int64 { p.g.t.Helper(); return p.Entity().Attributes.Int(name) }

// Set writes one of the player's attributes, as an operator would. The value is an int, an int64, a float64, a string, a []byte,
// a generated message, or nil to delete.
func (p *Player) Set(name string, value any) {
	p.g.t.Helper()
	var v abi.Value
	switch value := value.(type) {
	case nil:
	case int:
		v = abi.IntValue(int64(value))
	case int64:
		v = abi.IntValue(value)
	case float64:
		v = abi.FloatValue(value)
	case string:
		v = abi.StringValue(value)
	case []byte:
		v = abi.BytesValue(value)
	case interface{ Marshal() ([]byte, error) }:
		encoded, err := value.Marshal()
		p.g.must(err)
		v = abi.BytesValue(encoded)
	default:
		p.g.t.Fatalf("an attribute cannot be a %T", value)
	}
	name, key, _ := strings.Cut(name, "/")
	var done atomic.Pointer[error]
	p.Entity()
	p.g.must(attr.Check(name, key, v))
	change := amend.Amendment{Reason: "set", Set: []saved.Row{saved.AttributeRow("", name, key, v)}}
	p.seat.(*scene.Player).Amend(change, func(_ []amend.Change, err error) { done.Store(&err) })
	p.g.Until("the attribute is saved", func() bool { return done.Load() != nil })
	p.g.must(*done.Load())
}

// Sees lists the entities in the player's view, themself too, with the attributes that their client has been told.
// X and Y are where each one's latest motion began.
func (p *Player) Sees() (list []Entity) {
	p.link.mu.Lock()
	defer p.link.mu.Unlock()
	for _, e := range p.link.view {
		seen := *e
		seen.Attributes = maps.Clone(e.Attributes)
		list = append(list, seen)
	}
	slices.SortFunc(list, func(a, b Entity) int { return cmp.Compare(a.ID, b.ID) })
	return list
}

// ViewBytes is the size of all the views that the player has been sent.
func (p *Player) ViewBytes() int {
	p.link.mu.Lock()
	defer p.link.mu.Unlock()
	return p.link.viewBytes
}

// Seen finds an entity in the player's view by its name.
func (p *Player) Seen(name string) (Entity, bool) {
	list := p.Sees()
	if i := slices.IndexFunc(list, func(e Entity) bool { return e.Name == name }); i >= 0 {
		return list[i], true
	}
	return Entity{}, false
}

// Groups lists the player's groups, as their client has been told them.
func (p *Player) Groups() []client.Group {
	self, _ := p.Seen(p.Name)
	told := map[string]map[string]abi.Value{}
	for path := range self.Attributes {
		// A group's name may hold a slash too, but not one of these after it.
		for _, kind := range []string{protocol.GroupValueKey, protocol.GroupOnlineKey} {
			if name, _, found := strings.Cut(path, "/"+kind); found && told[name] == nil {
				told[name] = self.AttributeMap(name)
			}
		}
	}
	return client.ReadGroups(told)
}
