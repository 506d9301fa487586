package sdk

import (
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Rule decides who plays with whom. It runs on the match service, off any tick.
type Rule struct {
	// Play is given the waiting tickets, and makes matches of some. The others wait
	// on. An error undoes the round.
	Play func(r *Round) error
	// Window is how long tickets gather before each round, at most an hour. With none, there is a round every 200 ms.
	Window time.Duration
	// Fresh starts a new copy of the module for each round. Otherwise each region keeps
	// one, whose memory lasts until a swap or a fault.
	Fresh bool
}

// A Round is one region's tickets for one activity and template. All of it is valid until Play returns.
type Round struct {
	Activity, Region, Template string
	Now                        time.Time
	// Tickets come oldest first. The rule may reorder and copy them.
	Tickets []Ticket

	m *Module
}

// A Ticket is a SignUp that waits for a match.
type Ticket struct {
	ID      uint64
	Realm   string
	Waited  time.Duration
	Members []TicketMember
	Data    []byte

	place uint32
}

// A TicketMember is one player of a Ticket.
type TicketMember struct {
	Player  PlayerID
	Account uint64
	// Sequence rises with each of the player's tickets.
	Sequence uint64
	Level    int
	Power    int64
}

// Match makes a match. data, at most 16 KiB, reaches the mirror's modules as Match.Data. It is a
// fault to use a ticket twice, to leave a team empty or to match more than 256 players.
func (r *Round) Match(data []byte, teams ...[]*Ticket) {
	w := r.begins(abi.OpMatch).Bytes(data).U32(uint32(len(teams)))
	for _, team := range teams {
		w.U32(uint32(len(team)))
		for _, t := range team {
			w.U32(t.place)
		}
	}
}

// Reject ends a ticket that can never be matched, such as a party that no team holds. Its code is "rejected".
func (r *Round) Reject(t *Ticket) { r.begins(abi.OpReject).U32(t.place) }

func (r *Round) begins(op abi.Op) *abi.Writer {
	if r.m.out.Len() > flushBytes {
		r.m.exchange()
	}
	return r.m.out.Begin(op)
}

// Rule offers the rule for an activity. The load is refused if another module offers one too.
func (m *Module) Rule(activity string, rule Rule) {
	if rule.Play == nil || rule.Window < 0 || rule.Window > time.Hour {
		m.Refuse(fmt.Errorf("the rule for %q needs a Play function, and a Window from 0 to an hour", activity))
		return
	}
	m.provide(abi.Provision{Role: abi.RoleRule, Name: activity, WindowMS: uint32(rule.Window.Milliseconds()), Fresh: rule.Fresh})
	rules, _ := m.parts[abi.OpRound].(map[string]Rule)
	if rules == nil {
		rules = map[string]Rule{}
		m.parts[abi.OpRound] = rules
		m.calls[abi.OpRound] = func(r *abi.Reader) { m.play(rules, r) }
	}
	rules[activity] = rule
}

func (m *Module) play(rules map[string]Rule, r *abi.Reader) {
	round := Round{Activity: r.Text(), Region: r.Text(), Template: r.Text(), Now: time.UnixMilli(r.I64()).UTC(), m: m}
	rule, ok := rules[round.Activity]
	if !ok {
		m.fail(fmt.Errorf("module %s has no rule for %q", m.manifest.Name, round.Activity))
		return
	}
	round.Tickets = readTickets(r, int(r.U32()))
	if err := rule.Play(&round); err != nil {
		m.fail(err)
	}
}

// readTickets allocates by the block and by the realm, since a round may have 100,000 tickets.
func readTickets(r *abi.Reader, count int) []Ticket {
	const memberBytes, membersPerBlock, mostAtOnce = 36, 1024, 1 << 17
	tickets, realms := make([]Ticket, 0, min(count, mostAtOnce)), map[string]string{}
	var block []TicketMember
	for r.Next() {
		if r.Op() != abi.OpTicket {
			continue
		}
		t := Ticket{ID: r.U64(), place: uint32(len(tickets) + 1)}
		realm := r.Bytes()
		if t.Realm = realms[string(realm)]; t.Realm == "" {
			t.Realm = string(realm)
			realms[t.Realm] = t.Realm
		}
		t.Waited, t.Data = time.Duration(r.I64())*time.Millisecond, r.Bytes()
		n := r.Count(memberBytes)
		if len(block) < n {
			block = make([]TicketMember, max(n, min(count, membersPerBlock)))
		}
		t.Members, block = block[:n:n], block[n:]
		for i := range t.Members {
			t.Members[i] = TicketMember{PlayerID(r.U64()), r.U64(), r.U64(), int(r.I32()), r.I64()}
		}
		tickets = append(tickets, t)
	}
	return tickets
}
