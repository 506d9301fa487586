package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// keptReleases is how many of a ticket's failed matches are known, so that a late claim of one cannot hold it again.
const keptReleases = 8

// current finds the order's tickets, or nil if any is gone, outdated or not this match's to have.
func (tt *ticketTable) current(o order, mayBeFree bool) (tickets []*ticket) {
	for _, wanted := range o.Tickets {
		t := tt.tickets[wanted.ID]
		if t == nil || o.Match == "" || !slices.Equal(t.Members, wanted.Members) {
			return nil
		}
		if free := t.claim == "" && !slices.Contains(t.released, o.Match); t.claim != o.Match && (!free || !mayBeFree) {
			return nil
		}
		tickets = append(tickets, t)
	}
	return tickets
}

// A trial is whether one player could be lent.
type trial struct {
	match   string
	ticket  *ticket
	player  uint64
	schemas map[string]uint32
	err     error
}

// trialsOf has one for each player of the tickets. It needs the table's lock.
func trialsOf(o order, tickets []*ticket) (trials []trial) {
	for _, t := range tickets {
		for _, p := range t.players {
			trials = append(trials, trial{match: o.Match, ticket: t, player: p})
		}
	}
	return trials
}

// try visits each trial's player, and gives the trials back with their outcomes.
func (tt *ticketTable) try(trials []trial, v visit) <-chan trial {
	done := make(chan trial, len(trials))
	for _, tr := range trials {
		v.Player, v.Activity = tr.player, tr.ticket.Activity
		tt.visit(v, func(out visited) {
			tr.schemas, tr.err = out.Schemas, out.err()
			done <- tr
		})
	}
	return done
}

// claim holds tickets for a match, and finds out whether each player can go.
func (tt *ticketTable) claim(o order, reply func(claimed)) {
	tt.mu.Lock()
	tickets := tt.current(o, true)
	for _, t := range tickets {
		if t.claim == "" {
			t.claim, t.claimEnds = o.Match, time.Now().Add(tt.handover+tt.heartbeat)
			tt.show(t, abi.Matching, "")
		}
	}
	trials := trialsOf(o, tickets)
	tt.mu.Unlock()
	if len(trials) == 0 {
		reply(claimed{})
		return
	}
	terms, _ := tt.terms(trials[0].ticket.Activity)
	done := tt.try(trials, visit{Try: true})
	tt.running.Go(func() {
		ctx, cancel := context.WithTimeout(tt.ctx, tt.handover)
		defer cancel()
		c := claimed{Current: true, Needs: needs{Carried: carriedNames(terms)}}
		for range trials {
			select {
			case <-ctx.Done():
				return
			case tr := <-done:
				if c.Needs.add(tr.schemas); tr.err != nil {
					c.Current = false
					tt.unfit(tr)
				}
			}
		}
		reply(c)
	})
}

func carriedNames(terms loan.Terms) (names []string) {
	for _, s := range terms.Carry {
		name, _ := s.Split()
		names = append(names, name)
	}
	return names
}

// unfit ends the ticket of a player who cannot be lent, or rests it while that may pass.
func (tt *ticketTable) unfit(tr trial) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	switch t := tr.ticket; {
	case tt.tickets[t.ID] != t || t.status == abi.Matched:
	case errors.Is(tr.err, scene.ErrNotNow) && t.claim != tr.match: // the answer to a repeated claim
	case errors.Is(tr.err, scene.ErrNotNow):
		now := time.Now()
		tt.putBack(t, now, "")
		t.due = now.Add(refileBeats * tt.heartbeat)
	default:
		tt.end(t, tt.codeOf(tr.player, tr.err))
	}
}

// codeOf is the code for why a player cannot be lent.
func (n *Node) codeOf(player uint64, err error) match.Code {
	switch {
	case errors.Is(err, scene.ErrLeft):
		return match.Offline
	case errors.Is(err, scene.ErrNotNow):
		n.Log.Info("a player's match is interrupted", "player", player, "reason", err)
		return match.Interrupted
	}
	n.Log.Info("a player is kept home", "player", player, "reason", err)
	return match.Vetoed
}

// confirm is the last look at a match's tickets, once its mirror is ready. It waits to hear
// from each client, since one that is cut off would leave the others a player short.
func (tt *ticketTable) confirm(o order, reply func(claimed)) {
	tt.mu.Lock()
	trials := trialsOf(o, tt.current(o, false))
	tt.mu.Unlock()
	if len(trials) == 0 {
		reply(claimed{})
		return
	}
	done := tt.try(trials, visit{Wait: tt.handover / 3})
	tt.running.Go(func() {
		for range trials {
			select {
			case <-tt.ctx.Done():
				return
			case tr := <-done:
				if tr.err != nil {
					tt.unfit(tr)
				}
			}
		}
		reply(claimed{Current: tt.markMatched(o)})
	})
}

// markMatched reports false if one of the match's tickets no longer stands.
func (tt *ticketTable) markMatched(o order) bool {
	tt.mu.Lock()
	tickets := tt.current(o, false)
	for _, t := range tickets {
		t.claimEnds = time.Now().Add(tt.handover + tt.heartbeat)
		tt.show(t, abi.Matched, "")
	}
	tt.mu.Unlock()
	return tickets != nil
}

// lend sends off the players of a confirmed match. It is not current if it comes after the claims have run out.
func (tt *ticketTable) lend(o order, reply func(claimed)) {
	var tickets []*ticket
	late := false
	tt.mu.Lock()
	for _, wanted := range o.Tickets {
		if t := tt.tickets[wanted.ID]; t != nil && t.status == abi.Matched && t.claim == o.Match && incarnationPattern.MatchString(o.Mirror) {
			tickets = append(tickets, t)
			tt.remove(t)
			for _, player := range t.players {
				tt.departing[player] = time.Now().Add(tt.handover)
			}
		} else if t != nil {
			late = true
		}
	}
	tt.mu.Unlock()
	for _, t := range tickets {
		for _, player := range t.players {
			tt.visit(visit{Player: player, Activity: t.Activity, Lend: &o}, func(out visited) {
				if out.NotNow {
					tt.stayed(player, t.Activity, match.Interrupted)
				}
			})
		}
	}
	reply(claimed{Current: !late})
}

// stayed frees a matched player who was not lent after all.
func (tt *ticketTable) stayed(player uint64, activity string, code match.Code) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	delete(tt.departing, player)
	if tt.byPlayer[player] == nil {
		tt.setStatus(abi.Idle, activity, code, player)
	}
}

// release takes back the tickets of a match that has fallen through, even ahead of its claim.
func (tt *ticketTable) release(o order) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	for _, wanted := range o.Tickets {
		if t := tt.tickets[wanted.ID]; t != nil && (t.claim == o.Match || t.claim == "") && !slices.Contains(t.released, o.Match) {
			t.claim = o.Match
			tt.putBack(t, time.Now(), o.Unplaced)
		}
	}
}

// putBack makes a claimed ticket wait again, with its age. unplaced is why no mirror took it, if that was the cause.
func (tt *ticketTable) putBack(t *ticket, now time.Time, unplaced string) {
	t.released = append(t.released[max(len(t.released)-keptReleases+1, 0):], t.claim)
	t.claim, t.due, t.unheard = "", now, time.Time{}
	if unplaced == "" {
		t.unplaced = time.Time{}
	} else if t.due = now.Add(tt.heartbeat); t.unplaced.IsZero() {
		t.unplaced = now
	}
	switch {
	case t.withdrawn:
		tt.end(t, match.Cancelled)
	case unplaced != "" && now.Sub(t.unplaced) > tt.patience:
		tt.Log.Warn("a ticket ends because no mirror takes its match", "activity", t.Activity, "reason", unplaced)
		tt.end(t, match.NoMirror)
	default:
		tt.show(t, abi.Matching, "")
	}
}
