package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A ticketTable holds a realm's tickets. The match service's queues are a copy of them,
// which the table keeps up to date and can build again.
type ticketTable struct {
	*Node

	mu       sync.Mutex
	tickets  map[uint64]*ticket
	byPlayer map[uint64]*ticket
	// departing holds the players whose ticket has become a match, until they have left or the hand-over's time is up.
	departing map[uint64]time.Time
	// leading is set while this node decides, and the others copy.
	leading bool
	// service is the incarnation that has the tickets, and cancelled what it has yet to hear.
	service   string
	cancelled []uint64
}

type ticket struct {
	match.Ticket
	players []uint64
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

func newTicketTable(n *Node) *ticketTable {
	tt := &ticketTable{Node: n, tickets: map[uint64]*ticket{}, byPlayer: map[uint64]*ticket{}, departing: map[uint64]time.Time{}}
	tt.listen()
	return tt
}

func (tt *ticketTable) start() {
	hear(tt.Node, address(tt.incarnation, verbEnded), tt.ended)
	answer(tt.Node, address(tt.incarnation, verbClaim), tt.claim)
	answer(tt.Node, address(tt.incarnation, verbConfirm), tt.confirm)
	answer(tt.Node, address(tt.incarnation, verbLend), tt.lend)
	hear(tt.Node, address(tt.incarnation, verbRelease), tt.release)
	tt.every(batchEvery, nil, tt.file)
}

func (tt *ticketTable) count() int {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	if !tt.leads() {
		return 0
	}
	return len(tt.tickets)
}

func (tt *ticketTable) cancel(c request.CancelTicket) {
	if !tt.leads() {
		node.Tell(tt.Realm.Node, tt.Realm.Node.Leader(), c)
		return
	}
	tt.mu.Lock()
	defer tt.mu.Unlock()
	if t := tt.byPlayer[c.Player]; t != nil && t.status == abi.Matched {
		t.withdrawn = true
	} else if t != nil {
		tt.end(t, match.Cancelled)
	}
}

func (tt *ticketTable) add(filed request.FileTicket) {
	if !tt.leads() {
		node.Tell(tt.Realm.Node, tt.Realm.Node.Leader(), filed)
		return
	}
	tt.mu.Lock()
	defer tt.mu.Unlock()
	now, home := time.Now(), tt.Realm.Plan().Realm.Name
	t := &ticket{Ticket: match.Ticket{Realm: home, Activity: filed.Activity, Template: filed.Template, Data: filed.Data, Since: now}, unheard: now}
	// An ID is above all that the realm ever gave out, so it is each member's sequence number too.
	id, ok := tt.Realm.Store.NextID()
	var code match.Code
	for _, member := range filed.Members {
		player, level, power := member.Player, member.Level, member.Power
		switch p, online := tt.Realm.Find(player); {
		case !online || now.Before(tt.departing[player]):
			code = match.Offline
		case !slices.Contains(t.players, player):
			t.players = append(t.players, player)
			t.Members = append(t.Members, match.Member{Player: player, Account: p.Account, Name: p.Name, Realm: home, Level: int(level), Power: power, Sequence: id})
			if tt.byPlayer[player] != nil {
				code = match.Busy
			}
		}
	}
	if _, listed := tt.terms(t.Activity); !listed {
		code = match.NoActivity
		tt.Log.Warn("a sign-up names an activity that hotbay.toml lacks; add an [[activity]] table", "activity", t.Activity)
	} else if !ok {
		code = match.NoService
	}
	if code != "" {
		for _, player := range t.players {
			if other := tt.byPlayer[player]; other != nil {
				tt.setStatus(other.status, other.Activity, code, player)
			} else {
				tt.setStatus(abi.Idle, t.Activity, code, player)
			}
		}
		return
	}
	t.ID = id
	tt.list(t)
	node.TellAll(tt.Realm.Node, ticketsKept{[]match.Ticket{t.Ticket}})
	tt.show(t, abi.Requested, "")
}

func (tt *ticketTable) show(t *ticket, status abi.Status, code match.Code) {
	if t.status != status || status == abi.Idle {
		t.status = status
		tt.setStatus(status, t.Activity, code, t.players...)
	}
}

func (tt *ticketTable) list(t *ticket) {
	tt.tickets[t.ID], t.players = t, nil
	for _, m := range t.Members {
		tt.byPlayer[m.Player], t.players = t, append(t.players, m.Player)
	}
}

func (tt *ticketTable) unlist(t *ticket) {
	delete(tt.tickets, t.ID)
	for _, player := range t.players {
		if tt.byPlayer[player] == t {
			delete(tt.byPlayer, player)
		}
	}
}

func (tt *ticketTable) remove(t *ticket) {
	tt.unlist(t)
	node.TellAll(tt.Realm.Node, ticketGone{t.ID})
}

func (tt *ticketTable) end(t *ticket, code match.Code) {
	tt.remove(t)
	tt.show(t, abi.Idle, code)
	// A ticket that the service never hears the end of fails its first claim.
	if len(tt.cancelled) < maxCancels {
		tt.cancelled = append(tt.cancelled, t.ID)
	}
}

// left ends the ticket of a player who has gone offline. The rest of a party that is matched already goes on.
func (tt *ticketTable) left(player uint64) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	delete(tt.departing, player)
	t := tt.byPlayer[player]
	if t == nil || !tt.leads() {
		return
	}
	t.players = slices.DeleteFunc(slices.Clone(t.players), func(other uint64) bool { return other == player })
	delete(tt.byPlayer, player)
	if t.status == abi.Matched {
		t.withdrawn = true
	} else {
		tt.end(t, match.Offline)
	}
}

// gone finds a player whose ticket came just after left had heard of them.
func (tt *ticketTable) gone(player uint64) bool {
	_, online := tt.Realm.Find(player)
	return !online
}

func (tt *ticketTable) ended(e ended) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	if t := tt.tickets[e.Ticket]; t != nil && t.claim == "" && e.From == tt.service {
		if e.Code == match.NoRegion {
			tt.Log.Warn("the match service gives this realm no region; name it under [match.regions] in that server's settings", "realm", t.Realm)
		}
		tt.end(t, e.Code)
	}
}

// file sends the match service what it has yet to hear, and ends what has waited too long.
func (tt *ticketTable) file(now time.Time) {
	service := tt.directory.service()
	for _, f := range tt.gather(now, service) {
		ctx, cancel := context.WithTimeout(tt.ctx, tt.heartbeat)
		reply, err := askOnce[filed](ctx, tt.Node, service, verbFile, f)
		if cancel(); err != nil || !reply.Taken {
			return
		}
		tt.filed(f, reply.Code)
	}
}

// maxCancels is how many ended tickets may wait for the match service to hear of them. They fit one filing.
const maxCancels = 16_384

func (tt *ticketTable) gather(now time.Time, service string) (filings []filing) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	maps.DeleteFunc(tt.departing, func(_ uint64, until time.Time) bool { return now.After(until) })
	moved := service != tt.service || !tt.leading
	if tt.leading = tt.leads(); !tt.leading {
		return nil
	}
	if tt.service = service; moved || service == "" {
		tt.cancelled = nil
	}
	due := map[string][]*ticket{}
	for _, t := range tt.tickets {
		if moved {
			t.due = now
		}
		switch {
		case t.claim != "" && now.After(t.claimEnds):
			tt.putBack(t, now, "")
		case t.claim != "" || now.Before(t.due):
		case slices.ContainsFunc(t.players, tt.gone):
			tt.end(t, match.Offline)
		case t.unheard.IsZero():
			t.unheard = now
			fallthrough
		case now.Sub(t.unheard) < tt.patience:
			due[t.Activity] = append(due[t.Activity], t)
		default:
			tt.end(t, match.NoService)
		}
	}
	if service == "" {
		return nil
	}
	if len(tt.cancelled) > 0 {
		filings = append(filings, filing{From: tt.incarnation, Cancelled: slices.Clone(tt.cancelled)})
	}
	for _, activity := range slices.Sorted(maps.Keys(due)) {
		size := maxFilingBytes
		for _, t := range due[activity] {
			aged := agedTicket{t.Ticket, now.Sub(t.Since).Milliseconds()}
			bytes := len(encode(aged))
			if size += bytes; size > maxFilingBytes {
				filings, size = append(filings, filing{From: tt.incarnation}), bytes
			}
			last := &filings[len(filings)-1]
			last.Tickets = append(last.Tickets, aged)
		}
	}
	return filings
}

func (tt *ticketTable) filed(f filing, refusal match.Code) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	tt.cancelled = tt.cancelled[len(f.Cancelled):]
	if refusal == match.RealmConflict && len(f.Tickets) > 0 {
		tt.Log.Error("an older realm of the cluster has this realm's ID or name, so nobody here can be matched; give each realm its own under [realm]")
	}
	for _, sent := range f.Tickets {
		switch t := tt.tickets[sent.ID]; {
		case t == nil || t.claim != "":
		case refusal != "":
			tt.end(t, refusal)
		default:
			t.unheard = time.Time{}
			tt.show(t, abi.Matching, "")
			// One that was claimed and released meanwhile is due again.
			if !t.due.After(t.Since.Add(millis(sent.AgeMS + 1))) {
				t.due = time.Now().Add(refileBeats * tt.heartbeat)
			}
		}
	}
}
