package realm

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

const (
	// A scene weighs sceneWeight, one more for each player, and strainWeight if it takes a whole core.
	sceneWeight  = 10
	strainWeight = 1000
	// A move must take a fifth off the busiest node's weight, and at least so much.
	leastGain = sceneWeight
	// A scene is not moved again within restTime, and nothing is within settleTime of the last move.
	restTime   = time.Minute
	settleTime = time.Second
	// reassignAfter is how long a node has to open a scene before another is asked.
	reassignAfter = time.Second
)

// balancer is the leader's memory of what it has asked for.
type balancer struct {
	// begun is set once this node knows the realm.
	begun, moving atomic.Bool

	mu              sync.Mutex
	assigned, moved map[string]time.Time
	settled         time.Time
	// promised holds the weight that this node has sent to each other since it last heard of their loads.
	promised sync.Map
}

func (r *Realm) load() node.Load {
	l := node.Load{Players: r.Online(), Scenes: map[string]int{}}
	for _, s := range r.allSites() {
		weight := sceneWeight + s.Population() + int(s.Strain()*strainWeight/sceneWeight)*sceneWeight
		if l.Weight += weight; !isInstance(s.name) {
			l.Scenes[s.name] = weight
		}
	}
	return l
}

// A promise is weight that a node's own account does not have yet.
type promise struct {
	weight int
	until  time.Time
}

// candidates lists the nodes that take scenes, with what has been promised to each.
func (r *Realm) candidates() []node.Member {
	all := slices.DeleteFunc(append(r.Node.Peers(), r.Node.Me()), func(m node.Member) bool { return m.State != node.Up })
	for i := range all {
		if p, made := r.balancer.promised.Load(all[i].ID); made && time.Now().Before(p.(promise).until) {
			all[i].Weight += p.(promise).weight
		}
	}
	return all
}

func lighter(a, b node.Member) int { return cmp.Or(a.Weight-b.Weight, cmp.Compare(a.ID, b.ID)) }

// chooseNode picks where a scene for so many players is to run: on its own node, or else on the lightest. This node is
// kept while it is not much heavier, which spares the players a hand-over. It is the answer too if no node is up.
func (r *Realm) chooseNode(l *design.Layout, players int) saved.NodeID {
	if !r.Node.Shared() {
		return r.Node.Self()
	}
	all := r.candidates()
	if len(all) == 0 {
		return r.Node.Self()
	}
	best := slices.MinFunc(all, lighter)
	if me := all[len(all)-1]; me.ID == r.Node.Self() && me.Weight < best.Weight*9/8+sceneWeight {
		best = me
	}
	if i := slices.IndexFunc(all, func(m node.Member) bool { return m.Name == l.Node }); i >= 0 {
		best = all[i]
	}
	next := promise{sceneWeight + players, time.Now().Add(r.Node.Beat() * 2)}
	if p, made := r.balancer.promised.Load(best.ID); made && time.Now().Before(p.(promise).until) {
		next = promise{next.weight + p.(promise).weight, p.(promise).until}
	}
	r.balancer.promised.Store(best.ID, next)
	return best.ID
}

// balance has each permanent scene opened somewhere, and moves one if it is on the wrong node.
func (r *Realm) balance(now time.Time) {
	b, plan := &r.balancer, r.Plan()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.assigned == nil {
		b.assigned, b.moved = map[string]time.Time{}, map[string]time.Time{}
	}
	maps.DeleteFunc(b.moved, func(_ string, at time.Time) bool { return now.Sub(at) > restTime })
	maps.DeleteFunc(b.assigned, func(_ string, at time.Time) bool { return now.Sub(at) > reassignAfter })
	for _, name := range r.unheld() {
		if _, asked := b.assigned[name]; asked || plan.Layout(name) == nil {
			continue
		}
		b.assigned[name], b.settled = now, now.Add(settleTime)
		if to := r.chooseNode(plan.Layout(name), 0); to == r.Node.Self() {
			r.openSoon(name)
		} else {
			node.Tell(r.Node, to, openScene{name})
		}
	}
	if b.moving.Load() || now.Before(b.settled) {
		return
	}
	if name, to := r.misplaced(plan); name != "" {
		b.moved[name] = now
		b.moving.Store(true)
		r.Scheduler.Go(func() { r.Move(name, to, r.afterBalancing) })
	}
}

func (r *Realm) afterBalancing(err error) {
	if err != nil {
		r.Log.Warn("a scene stays where it is", "reason", err)
	}
	b := &r.balancer
	b.mu.Lock()
	defer b.mu.Unlock()
	b.settled = time.Now().Add(settleTime)
	b.moving.Store(false)
}

// misplaced finds a scene that is not on its own node, or else the one whose move evens out the loads best.
func (r *Realm) misplaced(plan *design.Plan) (name string, to saved.NodeID) {
	all := r.candidates()
	if len(all) < 2 {
		return "", saved.Nobody
	}
	lightest, heaviest := slices.MinFunc(all, lighter), slices.MaxFunc(all, lighter)
	best := max(heaviest.Weight/5, leastGain) - 1
	for _, m := range all {
		for _, scene := range slices.Sorted(maps.Keys(m.Scenes)) {
			l, weight := plan.Layout(scene), m.Scenes[scene]
			if l == nil {
				continue
			}
			own := slices.IndexFunc(all, func(m node.Member) bool { return m.Name == l.Node })
			_, rests := r.balancer.moved[scene]
			gain := min(weight, heaviest.Weight-lightest.Weight-weight)
			switch {
			case own >= 0 && all[own].ID != m.ID:
				return scene, all[own].ID
			case own < 0 && !rests && r.Node.Balance && m.ID == heaviest.ID && gain > best:
				name, best = scene, gain
			}
		}
	}
	return name, lightest.ID
}
