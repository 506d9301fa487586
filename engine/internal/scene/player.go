package scene

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// ErrLeft reports a player who has left the server.
var ErrLeft = errors.New("the player has left")

// A Player is one login's stay in the realm, through which any goroutine may give them orders. It implements seat.Player.
type Player struct {
	seat.Identity
	// Match is the scene that has borrowed them, or empty. The realm sets it before it admits them.
	Match string
	seat  *seat.Seat
	// Stay tells this login from all others of the realm.
	Stay uint64
	// gone is set before their OnDisconnect runs, which is a while before their last save ends the stay.
	gone atomic.Bool
}

// A Character is all of a player but their seat, as a plain value. It belongs to
// the scene that has the player, or else to whoever is taking them to one.
type Character struct {
	// Shares names the attributes that their groups share.
	Shares     []string `cbor:",omitempty"`
	Attributes []attr.Entry
	Place      saved.Place
	Strikes    Strikes
	Status     abi.Status
	// Arrived is set once a scene has taken the player in, and First if this is their first login ever.
	Arrived, First bool
	// Paused is set during an outage of their session.
	Paused bool
	// Speed counts if a module has given them their OwnSpeed.
	Speed    float64
	OwnSpeed bool
	Mode     uint8
	// Committed is how far the scene that they come from had committed, and Generation that of its modules.
	Committed, Generation uint64
	// LeftMS is when they left it.
	LeftMS int64
}

// NewPlayer makes a player who can queue input while their character loads.
func NewPlayer(who seat.Identity, link seat.Link) *Player {
	return &Player{Identity: who, seat: seat.New(link), Stay: rand.Uint64()}
}

// Online reports whether the player has yet to disconnect. It is false for nil.
func (p *Player) Online() bool { return p != nil && !p.gone.Load() }

// LoadCharacter makes a character of saved rows. A borrowed player's is never saved again.
func LoadCharacter(who seat.Identity, rows []saved.Row) Character {
	place, placed := saved.PlaceAmong(rows)
	atHome := who.Realm == ""
	return Character{Attributes: attr.FromRows(rows, atHome), Place: place, First: atHome && !placed}
}

// Link is the player's session.
func (p *Player) Link() seat.Link { return p.seat.Link() }

// Scene is where the player is, or nil while they load or travel.
func (p *Player) Scene() *Scene {
	if host, attached := p.seat.Host(); attached {
		return host.(*resident).scene
	}
	return nil
}

// SetLease sets the time after which a borrowed player is frozen and sent home.
func (p *Player) SetLease(until time.Time) { p.seat.SetLease(until) }

// Receive implements seat.Player.
func (p *Player) Receive(in seat.Input) bool { return p.seat.Receive(in) }

// Leaving implements seat.Player.
func (p *Player) Leaving() bool { return p.seat.Leaving() }

// Notify queues a message for the player's client, or for the modules where they are.
func (p *Player) Notify(n *request.Notice) bool {
	if n.Asker.Number != 0 && n.Asker.Stay != p.Stay {
		return false // it answers an earlier login
	}
	return p.seat.PutNotice(n, n.Weight(), playerBacklog+maxOutgoing)
}

// Backlogged reports that so many notices wait for the player that their senders should be refused.
func (p *Player) Backlogged() bool { return p.seat.Notices() >= playerBacklog }

// Pass queues a notice, or an order that waits for no outcome and may have come from another node.
func (p *Player) Pass(o any) {
	if n, isNotice := o.(*request.Notice); isNotice {
		p.Notify(n)
	} else {
		p.seat.PutOrder(o)
	}
}

// order queues an order for the player's scene, after all that the player has queued.
func (p *Player) order(o order) {
	if !p.seat.PutOrder(o) {
		miss(o)
	}
}

// miss tells whoever waits for an order's outcome that its player has left first.
func miss(o any) {
	if awaited, ok := o.(interface{ missed() }); ok {
		awaited.missed()
	}
}

// shut takes no more input, and returns the frames that never had their turn. j may be nil.
func (p *Player) shut(j Journal) (frames []seat.Input) {
	pending, queued := p.seat.Close()
	if j != nil {
		queued = j.Queue(p.Player, true, queued)
	}
	for _, in := range slices.Concat(pending, queued) {
		if in.Number != 0 {
			frames = append(frames, in)
		}
		miss(in.Order)
	}
	return frames
}

// Abandon ends the stay of a player who is in no scene.
func (p *Player) Abandon(code protocol.CloseCode, reason string) {
	var refusals []byte
	for _, in := range p.shut(nil) {
		refusals = protocol.AppendRefused(refusals, in.Number, in.MessageID(), leaving.Code, leaving.Reason)
	}
	if len(refusals) > 0 {
		p.Link().Send(seat.Output{Frames: refusals})
	}
	p.Link().Close(code, reason)
}
