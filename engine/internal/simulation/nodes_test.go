package simulation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// shared reports whether the run has several nodes.
func (r *run) shared() bool { return len(r.servers) > 1 }

// living lists the servers that run, and that the others have not gone on without.
func (r *run) living() []*server {
	return slices.DeleteFunc(slices.Clone(r.servers), func(s *server) bool { return s == nil || s.dead || s.expelled })
}

// open lists those that take logins and operators' commands.
func (r *run) open() []*server {
	return slices.DeleteFunc(r.living(), func(s *server) bool { return !s.ready })
}

// A bus is the nodes' node.Bus. In rough weather it loses, repeats and delays messages.
type bus struct {
	r     *run
	queue []parcel
	// loss is in how many of ten cases a message is lost, until a time.
	loss  int
	until time.Time
}

type parcel struct {
	to   saved.NodeID
	data []byte
	due  time.Time
}

func (b *bus) Send(to saved.NodeID, data []byte) {
	p := parcel{to, data, time.Now()}
	if time.Now().After(b.until) {
		b.queue = append(b.queue, p)
		return
	}
	for range 1 + b.r.random.IntN(2) {
		if p.due = time.Now().Add(time.Duration(b.r.random.IntN(4)) * tick); b.r.random.IntN(10) >= b.loss {
			b.queue = append(b.queue, p)
		}
	}
}

func (b *bus) deliver() {
	queue := b.queue
	b.queue = nil
	for _, p := range queue {
		if p.due.After(time.Now()) {
			b.queue = append(b.queue, p)
			continue
		}
		for _, s := range b.r.servers {
			if s != nil && !s.dead && (p.to == saved.Nobody || p.to == s.node.Self()) {
				s.node.OnBus(p.data)
			}
		}
	}
}

func (r *run) roughenBus() {
	r.bus.loss, r.bus.until = pick(r, 0, 3, 10), time.Now().Add(pick[time.Duration](r, 5, 20, 60)*tick)
	r.note("the bus loses %d in 10 messages", r.bus.loss)
	r.reach("rough bus")
}

// tendNodes does for every node what a server's own goroutines would in a tick's time.
func (r *run) tendNodes() {
	for range 2 {
		r.bus.deliver()
		for _, s := range r.servers {
			if s != nil && !s.dead {
				s.node.Tend()
				s.disk.pump()
			}
		}
	}
	for _, s := range r.servers {
		if s == nil || s.dead || !s.ready {
			continue
		}
		s.realm.Tend()
		if errors.Is(s.disk.Down(), store.ErrExpelled) {
			r.reach("a node finds itself expelled")
			r.bury(s, 0)
		}
	}
}

// followRoll ends the sessions on nodes that are off the roll. Their gateways show nothing by then.
func (r *run) followRoll(listed []saved.NodeID) {
	for _, s := range r.living() {
		if s.node.Shared() && !slices.Contains(listed, s.node.Self()) && !s.leaving {
			r.note("%s is expelled", s.name)
			s.expelled = true
			r.mourn(s)
		}
	}
	r.unburied = len(listed) > len(r.living())
}

// mourn cuts off a server's clients. Any other session may suffer too, as when its player is on the way there.
func (r *run) mourn(dead *server) {
	r.unburied = r.shared()
	for _, p := range r.players {
		p.pings = nil
		for _, s := range slices.Clone(p.sessions) {
			if s.exposed = true; s.link.server == dead {
				s.cutOff()
			}
		}
	}
}

// bury kills a server, which starts again after a time.
func (r *run) bury(s *server, downtime time.Duration) {
	s.dead, s.comesBack = true, time.Now().Add(downtime)
	r.mourn(s)
	s.kill()
}

// revive starts the servers whose time has come.
func (r *run) revive() {
	for i, s := range r.servers {
		if s.dead && !time.Now().Before(s.comesBack) && r.broken == "" {
			r.start(i)
		}
	}
}

// cutOffNode keeps one from the database for longer than its lease, while it goes on ticking.
func (r *run) cutOffNode() {
	if all := r.open(); len(all) > 1 {
		s := pick(r, all...)
		s.disk.setWeather(pick(r, hanging, mute, failing), s.node.Failover()+time.Second)
	}
}

// moveScene sends one to another node, with all who are in it.
func (r *run) moveScene() {
	all := r.open()
	if len(all) == 0 {
		return
	}
	from, to := pick(r, all...), pick(r, all...)
	if scenes := from.realm.Scenes(); from != to && len(scenes) > 0 {
		name := pick(r, scenes...).Name()
		r.note("%s moves from %s to %s", name, from.name, to.name)
		from.moves++
		from.realm.Move(name, to.node.Self(), func(err error) {
			r.note("the move of %s is over: %v", name, err)
			if from.moves--; err == nil {
				r.reach("a scene changes node")
			}
		})
	}
}

// moving reports that a scene may stand still for its move. A swap would wait for that, which takes further steps.
func (r *run) moving() bool {
	return slices.ContainsFunc(r.living(), func(s *server) bool { return s.moves > 0 || s.draining })
}

// drain empties a node while play goes on, and then stops and starts it. No session may end for that.
func (r *run) drain() {
	r.calmDown()
	all := r.open()
	if len(all) < 2 || r.broken != "" {
		return
	}
	s := pick(r, all...)
	r.note("%s drains", s.name)
	s.ready, s.draining = false, true
	for _, other := range all {
		if other != s && r.chance(2) {
			other.disk.setWeather(slow, time.Second)
		}
	}
	if err := s.await(s.realm.Drain); err != nil {
		r.fail("%s does not drain: %v", s.name, err)
		return
	}
	r.reach("a node is drained")
	r.stop(s)
	r.revive()
}

// peers are the other nodes' catalogs. Some take up a swap only a few ticks later, as those do that were busy.
type peers struct{ *server }

func (p peers) others() []*server {
	return slices.DeleteFunc(p.r.living(), func(s *server) bool { return s == p.server })
}

func (p peers) Any() bool { return len(p.others()) > 0 }

func (p peers) Rehearse(ctx context.Context, proposal catalog.Proposal) (err error) {
	for _, s := range p.others() {
		if err == nil {
			err = s.catalog.Rehearse(ctx, proposal)
		}
	}
	return err
}

func (p peers) Follow(context.Context) {
	p.r.noteLineup()
	for _, s := range p.others() {
		p.r.lineups[len(p.r.lineups)-1].everywhere = time.Now().Add(time.Hour) // until catchUp knows
		s.follows = time.Now().Add(pick[time.Duration](p.r, 0, 2, 10) * tick)
	}
}

func (r *run) lagging() bool {
	return slices.ContainsFunc(r.living(), func(s *server) bool { return s.catalog.Revision() < r.newest().Revision() })
}

// catchUp has the nodes take up the latest swap: those whose time has come, or with hurry all.
func (r *run) catchUp(hurry bool) {
	for _, s := range r.living() {
		if s.catalog.Revision() < r.newest().Revision() {
			if hurry || !time.Now().Before(s.follows) {
				r.must(s.catalog.Follow(r.t.Context()))
			} else {
				r.reach("a node lags behind a swap")
			}
		}
	}
	if l := &r.lineups[len(r.lineups)-1]; l.everywhere.After(time.Now()) && !r.lagging() {
		l.everywhere = time.Now()
	}
}
