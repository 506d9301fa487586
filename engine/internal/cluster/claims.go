package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// keptReleases is how many of a ticket's failed matches are known, so that a late claim of one cannot hold it again.
const keptReleases = 8

// current finds the order's tickets, or nil if any is gone, outdated or not this match's to have.
func (d *desk) current(o order, mayBeFree bool) (tickets []*ticket) {
	for _, wanted := range o.Tickets {
		t := d.tickets[wanted.ID]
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
	ticket  *ticket
	player  *scene.Player
	schemas map[string]uint32
	err     error
}

// claim holds tickets for a match, and asks each player's scene whether they can go.
func (d *desk) claim(o order, reply func(claimed)) {
	var trials []trial
	d.mu.Lock()
	for _, t := range d.current(o, true) {
		if t.claim == "" {
			t.claim, t.claimEnds = o.Match, time.Now().Add(d.handover+d.heartbeat)
			t.show(abi.Matching, "")
		}
		for _, p := range t.players {
			trials = append(trials, trial{ticket: t, player: p})
		}
	}
	d.mu.Unlock()
	if len(trials) == 0 {
		reply(claimed{})
		return
	}
	terms, _ := d.terms(trials[0].ticket.Activity)
	done := make(chan trial, len(trials))
	for _, tr := range trials {
		tr.player.CanLend(terms, func(schemas map[string]uint32, err error) {
			tr.schemas, tr.err = schemas, err
			done <- tr
		})
	}
	d.running.Go(func() {
		ctx, cancel := context.WithTimeout(d.ctx, d.handover)
		defer cancel()
		c := claimed{Current: true, Needs: needs{Carried: carriedNames(terms)}}
		for range trials {
			select {
			case <-ctx.Done():
				return
			case tr := <-done:
				if c.Needs.add(tr.schemas); tr.err != nil {
					c.Current = false
					d.unfit(tr)
				}
			}
		}
		reply(c)
	})
}

func carriedNames(terms scene.Terms) (names []string) {
	for _, s := range terms.Carry {
		name, _ := s.Split()
		names = append(names, name)
	}
	return names
}

// unfit ends the ticket of a player who cannot be lent, or rests it while that may pass.
func (d *desk) unfit(tr trial) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch t := tr.ticket; {
	case d.tickets[t.ID] != t || t.status == abi.Matched:
	case errors.Is(tr.err, scene.ErrNotNow):
		now := time.Now()
		d.putBack(t, now, "")
		t.due = now.Add(refileBeats * d.heartbeat)
	default:
		d.end(t, d.codeOf(tr.player, tr.err))
	}
}

// codeOf is the code for why a player cannot be lent.
func (n *Node) codeOf(p *scene.Player, err error) match.Code {
	switch {
	case errors.Is(err, scene.ErrLeft):
		return match.Offline
	case errors.Is(err, scene.ErrNotNow):
		return match.Interrupted
	}
	n.Log.Info("a player is kept home", "player", p.Player, "reason", err)
	return match.Vetoed
}

// confirm is the last look at a match's tickets, once its mirror is ready.
func (d *desk) confirm(o order, reply func(claimed)) {
	d.mu.Lock()
	tickets := d.current(o, false)
	for _, t := range tickets {
		t.claimEnds = time.Now().Add(d.handover + d.heartbeat)
		t.show(abi.Matched, "")
	}
	d.mu.Unlock()
	reply(claimed{Current: tickets != nil})
}

// lend sends off the players of a confirmed match. It is not current if it comes after the claims have run out.
func (d *desk) lend(o order, reply func(claimed)) {
	var tickets []*ticket
	late := false
	d.mu.Lock()
	for _, wanted := range o.Tickets {
		if t := d.tickets[wanted.ID]; t != nil && t.status == abi.Matched && t.claim == o.Match && instancePattern.MatchString(o.Mirror) {
			tickets = append(tickets, t)
			d.remove(t)
			for _, p := range t.players {
				d.departing[p.Player] = p
			}
		} else if t != nil {
			late = true
		}
	}
	d.mu.Unlock()
	for _, t := range tickets {
		terms, _ := d.terms(t.Activity)
		for _, p := range t.players {
			d.lender.lend(p, terms, o)
		}
	}
	reply(claimed{Current: !late})
}

// stayed frees a matched player who was not lent after all.
func (d *desk) stayed(p *scene.Player, activity string, code match.Code) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.departing[p.Player] == p {
		delete(d.departing, p.Player)
	}
	p.SetStatus(abi.Idle, activity, string(code))
}

// release takes back the tickets of a match that has fallen through, even ahead of its claim.
func (d *desk) release(o order) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, wanted := range o.Tickets {
		if t := d.tickets[wanted.ID]; t != nil && (t.claim == o.Match || t.claim == "") && !slices.Contains(t.released, o.Match) {
			t.claim = o.Match
			d.putBack(t, time.Now(), o.Unplaced)
		}
	}
}

// putBack makes a claimed ticket wait again, with its age. unplaced is why no mirror took it, if that was the cause.
func (d *desk) putBack(t *ticket, now time.Time, unplaced string) {
	t.released = append(t.released[max(len(t.released)-keptReleases+1, 0):], t.claim)
	t.claim, t.due, t.unheard = "", now, time.Time{}
	if unplaced == "" {
		t.unplaced = time.Time{}
	} else if t.due = now.Add(d.heartbeat); t.unplaced.IsZero() {
		t.unplaced = now
	}
	switch {
	case t.withdrawn:
		d.end(t, match.Cancelled)
	case unplaced != "" && now.Sub(t.unplaced) > d.patience:
		d.Log.Warn("a ticket ends because no mirror takes its match", "activity", t.Activity, "reason", unplaced)
		d.end(t, match.NoMirror)
	default:
		t.show(abi.Matching, "")
	}
}
