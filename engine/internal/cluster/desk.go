package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// desk holds a realm's tickets. The match service's queues are a copy of them,
// which the desk keeps up to date and can build again.
type desk struct {
	*Node

	mu       sync.Mutex
	tickets  map[uint64]*ticket
	byPlayer map[uint64]*ticket
	// departing holds the players whose ticket has become a match, until they have left.
	departing map[uint64]*scene.Player
	// service is the instance that has the tickets, and cancelled what it has yet to hear.
	service   string
	cancelled []uint64
}

type ticket struct {
	match.Ticket
	players []*scene.Player
	status  abi.Status

	// due is when to file it next. unheard is since when no service has taken it, and unplaced since when no mirror has.
	due, unheard, unplaced time.Time
	// claim is the match that holds it, until claimEnds. released are the last ones that did.
	claim     string
	claimEnds time.Time
	released  []string
	// withdrawn marks a cancel that came too late, which counts if the match falls through.
	withdrawn bool
}

func newDesk(n *Node) *desk {
	return &desk{Node: n, tickets: map[uint64]*ticket{}, byPlayer: map[uint64]*ticket{}, departing: map[uint64]*scene.Player{}}
}

func (d *desk) start() {
	hear(d.Node, address(d.instance, verbEnded), d.ended)
	answer(d.Node, address(d.instance, verbClaim), d.claim)
	answer(d.Node, address(d.instance, verbConfirm), d.confirm)
	answer(d.Node, address(d.instance, verbLend), d.lend)
	hear(d.Node, address(d.instance, verbRelease), d.release)
	d.every(batchEvery, nil, d.file)
}

func (d *desk) count() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.tickets)
}

// take obeys a module's OpFileTicket or OpCancelTicket.
func (d *desk) take(e scene.Errand) {
	r := abi.Fields(e.Fields)
	d.mu.Lock()
	defer d.mu.Unlock()
	if e.Op == abi.OpFileTicket {
		d.add(&r)
	} else if t := d.byPlayer[r.U64()]; t != nil && t.status == abi.Matched {
		t.withdrawn = true
	} else if t != nil {
		d.end(t, match.Cancelled)
	}
}

func (d *desk) add(r *abi.Reader) {
	now, home := time.Now(), d.Realm.Plan.Realm.Name
	t := &ticket{Ticket: match.Ticket{Realm: home, Activity: r.Text(), Template: r.Text(), Data: r.Bytes(), Since: now}, unheard: now}
	// An ID is above all that the realm ever gave out, so it is each member's sequence number too.
	id, ok := d.Realm.Store.NextID()
	var code match.Code
	for range r.Count(20) {
		player, level, power := r.U64(), r.I32(), r.I64()
		switch p := d.Realm.Player(player); {
		case p == nil || d.departing[player] != nil:
			code = match.Offline
		case !slices.Contains(t.players, p):
			t.players = append(t.players, p)
			t.Members = append(t.Members, match.Member{Player: player, Account: p.Account, Name: p.Name, Realm: home, Level: int(level), Power: power, Sequence: id})
			if d.byPlayer[player] != nil {
				code = match.Busy
			}
		}
	}
	if _, listed := d.terms(t.Activity); !listed {
		code = match.NoActivity
		d.Log.Warn("a sign-up names an activity that hotbay.toml lacks; add an [[activity]] table", "activity", t.Activity)
	} else if !ok {
		code = match.NoService
	}
	if code != "" {
		for _, p := range t.players {
			if other := d.byPlayer[p.Player]; other != nil {
				p.SetStatus(other.status, other.Activity, string(code))
			} else {
				p.SetStatus(abi.Idle, t.Activity, string(code))
			}
		}
		return
	}
	t.ID, d.tickets[id] = id, t
	for _, p := range t.players {
		d.byPlayer[p.Player] = t
	}
	t.show(abi.Requested, "")
}

func (t *ticket) show(status abi.Status, code match.Code) {
	if t.status != status {
		t.status = status
		for _, p := range t.players {
			p.SetStatus(status, t.Activity, string(code))
		}
	}
}

func (d *desk) remove(t *ticket) {
	delete(d.tickets, t.ID)
	for _, p := range t.players {
		delete(d.byPlayer, p.Player)
	}
}

func (d *desk) end(t *ticket, code match.Code) {
	d.remove(t)
	t.show(abi.Idle, code)
	// A ticket that the service never hears the end of fails its first claim.
	if len(d.cancelled) < maxCancels {
		d.cancelled = append(d.cancelled, t.ID)
	}
}

// left ends the ticket of a player who has left the server. The rest of a party that is matched already goes on.
func (d *desk) left(p *scene.Player) {
	if p.Realm != "" {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.departing, p.Player)
	if t := d.byPlayer[p.Player]; t != nil && t.status == abi.Matched {
		t.withdrawn = true
		t.players = slices.DeleteFunc(slices.Clone(t.players), func(q *scene.Player) bool { return q.Player == p.Player })
		delete(d.byPlayer, p.Player)
	} else if t != nil {
		d.end(t, match.Offline)
	}
}

// gone finds a player whose ticket came just after left had heard of them.
func (d *desk) gone(p *scene.Player) bool { return d.Realm.Player(p.Player) != p }

func (d *desk) ended(e ended) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if t := d.tickets[e.Ticket]; t != nil && t.claim == "" && e.From == d.service {
		if e.Code == match.NoRegion {
			d.Log.Warn("the match service gives this realm no region; name it under [match.regions] in that server's settings", "realm", t.Realm)
		}
		d.end(t, e.Code)
	}
}

// file sends the match service what it has yet to hear, and ends what has waited too long.
func (d *desk) file(now time.Time) {
	service := d.directory.service()
	for _, f := range d.gather(now, service) {
		ctx, cancel := context.WithTimeout(d.ctx, d.heartbeat)
		reply, err := askOnce[filed](ctx, d.Node, service, verbFile, f)
		if cancel(); err != nil || !reply.Taken {
			return
		}
		d.filed(f, reply.Code)
	}
}

// maxCancels is how many ended tickets may wait for the match service to hear of them. They fit one filing.
const maxCancels = 16_384

func (d *desk) gather(now time.Time, service string) (filings []filing) {
	d.mu.Lock()
	defer d.mu.Unlock()
	moved := service != d.service
	if d.service = service; moved || service == "" {
		d.cancelled = nil
	}
	due := map[string][]*ticket{}
	for _, t := range d.tickets {
		if moved {
			t.due = now
		}
		switch {
		case t.claim != "" && now.After(t.claimEnds):
			d.putBack(t, now, "")
		case t.claim != "" || now.Before(t.due):
		case slices.ContainsFunc(t.players, d.gone):
			d.end(t, match.Offline)
		case t.unheard.IsZero():
			t.unheard = now
			fallthrough
		case now.Sub(t.unheard) < d.patience:
			due[t.Activity] = append(due[t.Activity], t)
		default:
			d.end(t, match.NoService)
		}
	}
	if service == "" {
		return nil
	}
	if len(d.cancelled) > 0 {
		filings = append(filings, filing{From: d.instance, Cancelled: slices.Clone(d.cancelled)})
	}
	for _, activity := range slices.Sorted(maps.Keys(due)) {
		size := maxFilingBytes
		for _, t := range due[activity] {
			aged := agedTicket{t.Ticket, now.Sub(t.Since).Milliseconds()}
			bytes := len(encode(aged))
			if size += bytes; size > maxFilingBytes {
				filings, size = append(filings, filing{From: d.instance}), bytes
			}
			last := &filings[len(filings)-1]
			last.Tickets = append(last.Tickets, aged)
		}
	}
	return filings
}

func (d *desk) filed(f filing, refusal match.Code) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cancelled = d.cancelled[len(f.Cancelled):]
	if refusal == match.RealmConflict && len(f.Tickets) > 0 {
		d.Log.Error("an older realm of the cluster has this realm's ID or name, so nobody here can be matched; give each realm its own under [realm]")
	}
	for _, sent := range f.Tickets {
		switch t := d.tickets[sent.ID]; {
		case t == nil || t.claim != "":
		case refusal != "":
			d.end(t, refusal)
		default:
			t.unheard = time.Time{}
			t.show(abi.Matching, "")
			// One that was claimed and released meanwhile is due again.
			if !t.due.After(t.Since.Add(millis(sent.AgeMS + 1))) {
				t.due = time.Now().Add(refileBeats * d.heartbeat)
			}
		}
	}
}
