package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
)

// placer is the match service on the bus: it takes realms' tickets in, and finds each match a mirror.
type placer struct {
	*Node
	service *match.Service
	// slots bounds the matches that are being placed.
	slots chan none
	stop  func()

	mu sync.Mutex
	// homes holds each realm's incarnation, by name.
	homes map[string]string
	// gone holds the tickets that have left the queues, so that a late filing cannot put them back.
	gone map[uint64]time.Time
	// complained is when a refusal was last logged.
	complained time.Time
}

func newPlacer(n *Node) *placer {
	return &placer{Node: n, slots: make(chan none, maxPlacements), stop: func() {}, homes: map[string]string{}, gone: map[uint64]time.Time{}}
}

func (p *placer) start(ctx context.Context) error {
	p.service = match.New(match.Options{Settings: p.Match, Catalog: p.Catalog, Logger: p.Log, Place: p.place, End: p.end})
	detach, err := p.Catalog.Attach(ctx, p.service)
	if err != nil {
		return err
	}
	rounds, cancel := context.WithCancel(p.ctx)
	var running sync.WaitGroup
	running.Go(func() { p.service.Run(rounds) })
	p.stop = func() { detach(); cancel(); running.Wait() }

	answer(p.Node, address(p.incarnation, verbFile), p.file)
	answer(p.Node, address(p.incarnation, verbQueues), func(_ none, reply func(queues)) { reply(p.queues()) })
	p.every(memory/10, nil, func(now time.Time) {
		p.mu.Lock()
		defer p.mu.Unlock()
		forget(p.gone, now)
	})
	return nil
}

func (p *placer) file(f filing, reply func(filed)) {
	realm, _, standing := p.directory.vet(f.From)
	switch standing {
	case unsure:
		reply(filed{})
		return
	case usurper:
		reply(filed{Taken: true, Code: match.RealmConflict})
		return
	}
	now := time.Now()
	var tickets []match.Ticket
	p.mu.Lock()
	p.homes[realm.Name] = f.From
	for _, id := range f.Cancelled {
		p.gone[id] = now
	}
	for _, t := range f.Tickets {
		if _, gone := p.gone[t.ID]; !gone && t.Realm == realm.Name && len(t.Members) > 0 {
			t.Since = now.Add(-millis(max(t.AgeMS, 0)))
			tickets = append(tickets, t.Ticket)
		}
	}
	p.mu.Unlock()
	p.service.Cancel(f.Cancelled...)
	p.service.File(tickets)
	reply(filed{Taken: true})
}

// end tells a realm of a ticket's end. If that is lost, the realm files it again and it ends again.
func (p *placer) end(t match.Ticket, code match.Code) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if code != match.Cancelled {
		p.send(address(p.homes[t.Realm], verbEnded), ended{p.incarnation, t.ID, code})
	}
}

// A placement is one attempt to bring a match's players to a mirror.
type placement struct {
	*placer
	result match.Result
	order  order
	// tickets holds the match's, by their realm's incarnation.
	tickets      map[string][]match.Ticket
	participants int
	needs        needs
}

func (p *placer) place(r match.Result) {
	all := slices.Concat(r.Teams...)
	number, ok := p.Realm.Store.NextID()
	if ok {
		select {
		case p.slots <- none{}:
		default:
			ok = false
		}
	}
	if !ok {
		p.service.Requeue(all)
		return
	}
	r.Number = number
	pl := &placement{placer: p, result: r, order: order{Match: fmt.Sprint(p.incarnation, "-", number), Number: number}, tickets: map[string][]match.Ticket{}}
	p.mu.Lock()
	for _, t := range all {
		home := p.homes[t.Realm]
		pl.tickets[home], pl.participants, p.gone[t.ID] = append(pl.tickets[home], t), pl.participants+len(t.Members), time.Now()
	}
	p.mu.Unlock()
	p.running.Go(func() {
		pl.run()
		<-p.slots
	})
}

func (pl *placement) run() {
	ctx, cancel := context.WithTimeout(pl.ctx, pl.handover)
	defer cancel()
	if !pl.agreed(ctx, verbClaim) || !pl.open(ctx) {
		pl.release(pl.tickets)
		return
	}
	if !pl.agreed(ctx, verbConfirm) {
		pl.send(address(pl.order.Mirror, verbDrop), pl.order)
		pl.release(pl.tickets)
		return
	}
	ctx, cancel = context.WithTimeout(pl.ctx, pl.handover)
	defer cancel()
	lent := pl.askHomes(ctx, verbLend)
	maps.DeleteFunc(pl.tickets, func(home string, _ []match.Ticket) bool { return lent[home].Current })
	pl.release(pl.tickets)
}

// askHomes gives each realm the order for its tickets, and returns the answers that came.
func (pl *placement) askHomes(ctx context.Context, verb string) map[string]claimed {
	var mu sync.Mutex
	var asking sync.WaitGroup
	answers := map[string]claimed{}
	for home, tickets := range pl.tickets {
		o := pl.order
		o.Tickets = tickets
		asking.Go(func() {
			if out, err := ask[claimed](ctx, pl.Node, home, verb, o); err == nil {
				mu.Lock()
				defer mu.Unlock()
				answers[home] = out
			}
		})
	}
	asking.Wait()
	return answers
}

// agreed reports whether every realm still stands by its tickets.
func (pl *placement) agreed(ctx context.Context, verb string) bool {
	current := 0
	for _, c := range pl.askHomes(ctx, verb) {
		if c.Current {
			current++
		}
		pl.needs.add(c.Needs.Schemas...)
		pl.needs.Carried = append(pl.needs.Carried, c.Needs.Carried...)
	}
	return current == len(pl.tickets)
}

func (n *needs) add(all ...map[string]uint32) {
	for _, schemas := range all {
		if !slices.ContainsFunc(n.Schemas, func(known map[string]uint32) bool { return maps.Equal(known, schemas) }) {
			n.Schemas = append(n.Schemas, schemas)
		}
	}
}

// open offers the match to one mirror after another, the least loaded first.
func (pl *placement) open(ctx context.Context) bool {
	var tried []string
	for ctx.Err() == nil {
		m, ok := pl.directory.chooseMirror(pl.participants, tried)
		if !ok {
			break
		}
		tried, pl.result.Mirror, pl.result.MirrorURL = append(tried, m.Incarnation), m.Name, m.URL
		reply, err := ask[opened](ctx, pl.Node, m.Incarnation, verbOpen, opening{pl.order.Match, pl.result, pl.needs})
		if err != nil {
			reply.Refusal = err.Error()
			pl.send(address(m.Incarnation, verbDrop), pl.order)
		} else if reply.Refusal == "" {
			pl.order.Mirror, pl.order.MirrorID, pl.order.MirrorURL, pl.order.Unplaced = m.Incarnation, m.Name, m.URL, ""
			return true
		}
		pl.order.Unplaced = "mirror " + m.Name + ": " + reply.Refusal
	}
	pl.order.Unplaced = cmp.Or(pl.order.Unplaced, "no mirror is running")
	pl.mu.Lock()
	defer pl.mu.Unlock()
	if time.Since(pl.complained) > pl.patience {
		pl.complained = time.Now()
		pl.Log.Warn("a match finds no mirror, and its tickets go back", "activity", pl.result.Activity, "reason", pl.order.Unplaced)
	}
	return false
}

// release hands tickets back to their realms, which file those that still stand again, with their age.
func (pl *placement) release(tickets map[string][]match.Ticket) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	for home, list := range tickets {
		for _, t := range list {
			delete(pl.gone, t.ID)
		}
		pl.send(address(home, verbRelease), order{Match: pl.order.Match, Tickets: list, Unplaced: pl.order.Unplaced})
	}
}
