// Rules holds two match rules for two teams, which never split a party. "fcfs" is first
// come, first served. "pvp" gives the longest waiter the players nearest in power, within a
// tolerance that widens as they wait, and then evens the teams out.
package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

type settings struct {
	// Activities gives each activity's rule.
	Activities map[string]string `json:"activities"`
	// TolerancePercent is by how much of the greater two powers may differ at first. At 100 anyone will do.
	TolerancePercent      float64 `json:"tolerance_percent"`
	WidenPercentPerSecond float64 `json:"widen_percent_per_second"`
	// WindowMS is how long tickets gather before a round. More of them make closer matches.
	WindowMS uint32 `json:"window_ms"`
}

func init() {
	sdk.Register("rules", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{TolerancePercent: 5, WidenPercentPerSecond: 10})
		if s.TolerancePercent < 0 || s.WidenPercentPerSecond < 0 {
			m.Refuse(errors.New("tolerance_percent and widen_percent_per_second in hotbay.toml cannot be negative"))
		}
		if s.Activities == nil {
			s.Activities = map[string]string{game.Battleground: "pvp"}
		}
		for _, activity := range slices.Sorted(maps.Keys(s.Activities)) {
			name := s.Activities[activity]
			if name != "pvp" && name != "fcfs" {
				m.Refuse(fmt.Errorf(`activities in hotbay.toml gives %q the rule %q; use "pvp" or "fcfs"`, activity, name))
			}
			m.Rule(activity, sdk.Rule{
				Window: time.Duration(s.WindowMS) * time.Millisecond,
				Play:   func(r *sdk.Round) error { s.play(r, name == "pvp"); return nil },
			})
		}
	})
}

// An entry is a ticket as the rules weigh it.
type entry struct {
	*sdk.Ticket
	rank, size int     // rank 0 has waited longest
	power      float64 // the members' mean
	taken      bool
}

func (e *entry) total() float64 { return e.power * float64(e.size) }

// play is both rules: where nobody has any power, the nearest are simply those who came first.
func (s settings) play(r *sdk.Round, weigh bool) {
	entries, byFormat := make([]entry, len(r.Tickets)), map[string]*pool{}
	var pools []*pool
	for i := range r.Tickets {
		t := &r.Tickets[i]
		p := byFormat[string(t.Data)]
		if p == nil {
			p = newPool(t.Data)
			byFormat[string(t.Data)], pools = p, append(pools, p)
		}
		if len(t.Members) > p.teamSize {
			r.Reject(t)
			continue
		}
		e := &entries[i]
		*e = entry{Ticket: t, rank: i, size: len(t.Members)}
		for _, member := range t.Members {
			if weigh && member.Power > 0 {
				e.power += float64(member.Power)
			}
		}
		e.power = float64(float32(e.power / float64(e.size))) // as exact as byPower is
		p.entries = append(p.entries, e)
	}
	for _, p := range pools {
		p.index()
		for _, e := range p.entries {
			if !e.taken {
				s.serve(r, p, e)
			}
		}
	}
}

// newPool gives teams of nobody for data that is no Format, so that such tickets are rejected.
func newPool(data []byte) *pool {
	if len(data) == 0 {
		return &pool{teamSize: 1}
	}
	if f, err := sdk.Unmarshal[messages.Format](data); err == nil && f.TeamSize <= game.MaxTeamSize {
		return &pool{teamSize: int(f.TeamSize), smallerAfterMS: f.SmallerAfterMs}
	}
	return &pool{}
}

// serve builds a match around one ticket, if it can.
func (s settings) serve(r *sdk.Round, p *pool, first *entry) {
	tolerance := (s.TolerancePercent + s.WidenPercentPerSecond*first.Waited.Seconds()) / 100
	smallest := p.teamSize
	if p.smallerAfterMS > 0 && first.Waited.Milliseconds() >= p.smallerAfterMS {
		smallest = first.size
	}
	p.gather(first, tolerance)
	for size := p.teamSize; size >= smallest; size-- {
		if !p.seat(first, size) {
			continue
		}
		if ours, theirs := p.balance(); !within(tolerance, ours, theirs) {
			continue
		}
		for side, team := range p.teams {
			p.tickets[side] = p.tickets[side][:0]
			for _, e := range team {
				e.taken, p.tickets[side] = true, append(p.tickets[side], e.Ticket)
			}
		}
		r.Match(nil, p.tickets[:]...)
		return
	}
}

func main() { sdk.Main() }
