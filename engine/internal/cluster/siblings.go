package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// In a realm of several nodes, the leader decides about all tickets. The others keep a copy, and one goes on with that
// when it becomes the leader. What needs a player's scene or session is a visit to the node that has them.

type (
	ticketsKept struct{ Tickets []match.Ticket }
	ticketGone  struct{ ID uint64 }
)

func (tt *ticketTable) leads() bool { return tt.Realm.Node.Leader() == tt.Realm.Node.Self() }

func (tt *ticketTable) listen() {
	n := tt.Realm.Node
	n.Watch(node.Watcher{Joined: tt.brief})
	node.Hear(n, func(_ saved.NodeID, m request.FileTicket) { tt.add(m) })
	node.Hear(n, func(_ saved.NodeID, m request.CancelTicket) { tt.cancel(m) })
	node.Hear(n, tt.hearKept)
	node.Hear(n, func(_ saved.NodeID, m ticketGone) {
		tt.mu.Lock()
		defer tt.mu.Unlock()
		if t := tt.tickets[m.ID]; t != nil {
			tt.unlist(t)
		}
	})
	node.Serve(n, func(_ saved.NodeID, v visit, reply func(visited, error)) {
		tt.visit(v, func(out visited) { reply(out, nil) })
	})
}

func (tt *ticketTable) brief(to saved.NodeID) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	var kept ticketsKept
	for _, id := range slices.Sorted(maps.Keys(tt.tickets)) {
		kept.Tickets = append(kept.Tickets, tt.tickets[id].Ticket)
	}
	if tt.leading {
		node.Tell(tt.Realm.Node, to, kept)
	}
}

func (tt *ticketTable) hearKept(_ saved.NodeID, m ticketsKept) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	for _, kept := range m.Tickets {
		if tt.tickets[kept.ID] == nil {
			tt.list(&ticket{Ticket: kept})
		}
	}
}

// A visit asks something of a player's session and scene.
type visit struct {
	Player   uint64
	Activity string
	// Wait is how long to wait for a sign of their client. After one, Try finds out whether they can be lent.
	Wait time.Duration
	Try  bool
	// Lend, if set, lends them for a match.
	Lend *order
	// Tries counts the times that they were not where they should be.
	Tries int
}

type visited struct {
	Schemas map[string]uint32
	// Left and NotNow stand for those errors of package scene, and Veto for any other.
	Left, NotNow bool
	Veto         string
}

func outcomeOf(schemas map[string]uint32, err error) visited {
	out := visited{Schemas: schemas, Left: errors.Is(err, scene.ErrLeft), NotNow: errors.Is(err, scene.ErrNotNow)}
	if err != nil {
		out.Veto = err.Error()
	}
	return out
}

func (v visited) err() error {
	switch {
	case v.Left:
		return scene.ErrLeft
	case v.NotNow:
		return scene.ErrNotNow
	case v.Veto != "":
		return errors.New(v.Veto)
	}
	return nil
}

// maxVisitTries ends a visit that keeps missing its player.
const maxVisitTries = 8

// visit returns at once, and calls done once. It must not be called under the table's lock.
func (tt *ticketTable) visit(v visit, done func(visited)) {
	p := tt.Realm.Player(v.Player)
	where, online := tt.Realm.Find(v.Player)
	terms, _ := tt.terms(v.Activity)
	switch v.Tries++; {
	case !online:
		done(visited{Left: true})
	case v.Tries > maxVisitTries:
		done(visited{NotNow: true})
	case p == nil || where.Node != tt.Realm.Node.Self():
		node.Ask(tt.Realm.Node, where.Node, v, func(out visited, err error) {
			out.NotNow = out.NotNow || err != nil
			done(out)
		})
	case v.Lend != nil:
		tt.lender.lend(p, terms, *v.Lend)
		done(visited{})
	default:
		tt.running.Go(func() {
			ctx, cancel := context.WithTimeout(tt.ctx, v.Wait)
			defer cancel()
			if client, ok := p.Link().(seat.Client); ok && !client.Present(ctx) {
				done(visited{NotNow: true})
			} else if !v.Try {
				done(visited{})
			} else {
				p.CanLend(terms, func(schemas map[string]uint32, err error) {
					_, online := tt.Realm.Find(v.Player)
					if errors.Is(err, scene.ErrLeft) && online && tt.Realm.Node.Shared() {
						err = scene.ErrNotNow // they may be changing node
					}
					done(outcomeOf(schemas, err))
				})
			}
		})
	}
}

// setStatus reaches players on any node.
func (n *Node) setStatus(status abi.Status, activity string, code match.Code, players ...uint64) {
	n.Realm.Order(&scene.SetStatus{Status: status, Activity: activity, Code: string(code)}, players...)
}
