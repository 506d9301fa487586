package enginetest

import (
	"slices"
	"strings"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Matchmaker is the real match service on the game's clock, with the loaded modules' rules.
// It takes the tickets that modules file, and plays a round only when told to.
type Matchmaker struct {
	g       *Game
	service *match.Service

	mu      sync.Mutex
	tickets map[uint64]uint64 // by player
	ended   map[uint64]match.Code
	made    []Match
}

// A Match is what a rule has made.
type Match struct {
	// Teams holds the IDs of each team's tickets.
	Teams [][]uint64
	Data  []byte

	result match.Result
}

// Matchmaker starts a match service for the game. Call it once, and again after a Restart or a Crash.
func (g *Game) Matchmaker() *Matchmaker {
	g.t.Helper()
	m := &Matchmaker{g: g, tickets: map[uint64]uint64{}, ended: map[uint64]match.Code{}}
	settings := match.DefaultSettings()
	settings.RuleTimeoutMS = 60_000 // a busy machine may hold a process up
	m.service = match.New(match.Options{Settings: settings, Catalog: g.catalog, Logger: g.log, Now: g.Now, Place: m.place, End: m.end})
	detach, err := g.catalog.Attach(g.t.Context(), m.service)
	g.must(err)
	g.t.Cleanup(func() { detach(); m.service.Close() })
	g.realm.Observe(realm.Observer{FileTicket: m.file, CancelTicket: m.cancel})
	return m
}

func (m *Matchmaker) newID() uint64 { id, _ := m.g.store.NextID(); return id }

// File queues a ticket of made-up players of level 1, one for each power, and returns its ID. Its template is the activity.
func (m *Matchmaker) File(activity string, data []byte, powers ...int64) uint64 {
	t := match.Ticket{ID: m.newID(), Realm: m.g.plan.Realm.Name, Activity: activity, Template: activity, Data: data}
	for _, power := range powers {
		id := m.newID()
		t.Members = append(t.Members, match.Member{Player: id, Account: id, Realm: t.Realm, Level: 1, Power: power, Sequence: 1})
	}
	m.service.File([]match.Ticket{t})
	return t.ID
}

func (m *Matchmaker) cancel(c request.CancelTicket) {
	m.mu.Lock()
	id := m.tickets[c.Player]
	m.mu.Unlock()
	m.service.Cancel(id)
}

func (m *Matchmaker) file(filed request.FileTicket) {
	m.mu.Lock()
	t := match.Ticket{ID: m.newID(), Realm: m.g.plan.Realm.Name, Activity: filed.Activity, Template: filed.Template, Data: filed.Data}
	for _, member := range filed.Members {
		id := member.Player
		known, _ := m.g.ids.Load(id)
		name, _ := known.(string)
		t.Members = append(t.Members, match.Member{Player: id, Account: id, Name: name, Realm: t.Realm, Level: int(member.Level), Power: member.Power, Sequence: t.ID})
		m.tickets[id] = t.ID
	}
	m.mu.Unlock()
	m.tell(t, abi.Matching, "")
	m.service.File([]match.Ticket{t})
}

func (m *Matchmaker) tell(t match.Ticket, status abi.Status, code match.Code) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, member := range t.Members {
		if p := m.g.realm.Player(member.Player); p != nil && m.tickets[member.Player] == t.ID {
			p.SetStatus(status, t.Activity, string(code))
		}
	}
}

func (m *Matchmaker) end(t match.Ticket, code match.Code) {
	m.tell(t, abi.Idle, code)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ended[t.ID] = code
}

func (m *Matchmaker) place(r match.Result) {
	made := Match{Teams: make([][]uint64, len(r.Teams)), Data: r.Data, result: r}
	for i, team := range r.Teams {
		for _, t := range team {
			made.Teams[i] = append(made.Teams[i], t.ID)
			m.tell(t, abi.Matched, "")
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.made = append(m.made, made)
}

// Round plays the rounds that are due, and returns their matches. Game.Skip ages the tickets.
func (m *Matchmaker) Round() []Match {
	m.service.Round(m.g.t.Context())
	m.mu.Lock()
	defer m.mu.Unlock()
	made := m.made
	m.made = nil
	slices.SortStableFunc(made, func(a, b Match) int { return strings.Compare(a.result.Activity, b.result.Activity) })
	return made
}

// Ticket is the ID of the last ticket that a module filed for a player, or 0.
func (m *Matchmaker) Ticket(p *Player) uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tickets[p.ID]
}

// Ended is the code that a ticket ended with, or "" if it waits or has been matched.
func (m *Matchmaker) Ended(ticket uint64) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return string(m.ended[ticket])
}

// Open opens a match's scene as a mirror would, and moves these players into it, each with
// copies of the named attributes ("bag/potion" for one key). From then on each Player is that
// player's session on the mirror. Join brings them home again, where their posts wait.
// Unlike a real loan, this runs no OnLend and debits nothing.
func (m *Matchmaker) Open(made Match, attributes []string, players ...*Player) {
	g, r := m.g, made.result
	g.t.Helper()
	r.Number = m.newID()
	copies := make([][]saved.Row, len(players))
	for i, p := range players {
		p.Leave()
		for _, row := range g.store.Rows(saved.PlayerOwner(p.ID)) {
			if name, key, _ := row.Attribute(); slices.Contains(attributes, name) || slices.Contains(attributes, name+"/"+key) {
				copies[i] = append(copies[i], row)
			}
		}
	}
	mirror, err := g.realm.OpenMatch(g.t.Context(), r.Template, r.Params(), g.store)
	g.must(err)
	for i, p := range players {
		p.link, p.number = &link{t: g.t}, 0
		borrowed := scene.NewPlayer(seat.Identity{Player: p.ID, Account: p.ID, Name: p.Name, Realm: g.plan.Realm.Name}, p.link)
		p.seat = borrowed
		g.realm.Borrow(borrowed, copies[i], saved.Spot{Scene: mirror.Name()})
	}
	g.Step(settleTicks)
}
