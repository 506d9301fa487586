package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"time"
)

// A step is a moment of a hand-over or of a drain. It is known by a word in what a node sends to the bus, or gets from it.
type step struct {
	name, word      string
	outgoing, drain bool
}

var (
	anyTime   = step{name: "any time"}
	nodeSteps = []step{
		{"a player is sent", "realm.arrival", true, false},
		{"a player arrives", "realm.arrival", false, false},
		{"a client's way is sent back", "home_token", true, false},
		{"a client's way comes back", "home_token", false, false},
		{"a player is claimed", "realm.Whereabouts", true, false},
		{"a scene is announced", "realm.expectation", false, true},
		{"a scene is sent", "realm.shipment", true, true},
		{"a scene arrives", "realm.shipment", false, true},
		{"a scene is claimed", "realm.sceneOpen", true, true},
	}
)

// The harms, and those who suffer them.
const (
	killed, paused, cutOff     = "killed", "paused", "cut off"
	aNode, theBus, theDatabase = "node", "bus", "database"
)

// A fault at a step hits the node that takes the step. At any time, it hits the node given here.
type fault struct {
	victim, harm string
	at           step
	node         int
}

func (f fault) String() string { return fmt.Sprintf("%s %s at %q", f.victim, f.harm, f.at.name) }

// allFaults is every harm to every victim at every step, and then at any time until there are so many.
func allFaults(least int, random *rand.Rand) (all []fault) {
	add := func(at step, victims ...string) {
		for _, victim := range victims {
			node := len(all) / 3 % 3
			for _, harm := range []string{killed, paused, cutOff} {
				all = append(all, fault{victim, harm, at, node})
			}
		}
	}
	for _, at := range nodeSteps {
		add(at, aNode, theBus, theDatabase)
	}
	for add(anyTime, theBus, theDatabase); len(all) < least; {
		add(anyTime, aNode)
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

// A trap holds up the first message of a step, until the fault has struck.
type trap struct {
	step
	caught  chan *rackNode
	release chan struct{}
}

func (t *trap) watch(n *rackNode, piece []byte, outgoing bool) {
	if t == nil || outgoing != t.outgoing || !bytes.Contains(piece, []byte(t.word)) {
		return
	}
	select {
	case t.caught <- n:
		<-t.release
	case <-t.release:
	}
}

// strike waits for a fault's step and does its harm. mend undoes that, and ends the drain that the step has needed.
func (r *rack) strike(ctx context.Context, f fault) (mend func() error, err error) {
	n, undrain := r.nodes[f.node], func() error { return nil }
	if f.at != anyTime {
		t := &trap{f.at, make(chan *rackNode), make(chan struct{})}
		r.trap.Store(t)
		defer close(t.release)
		defer r.trap.Store(nil)
		if f.at.drain {
			undrain = r.beginDrain(ctx, n)
		}
		select {
		case n = <-t.caught:
		case <-time.After(patience):
			return nil, errors.Join(errors.New("the step never came"), undrain())
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), undrain())
		}
	}
	heal, err := r.harm(ctx, f, n)
	return func() error { return errors.Join(heal(), undrain()) }, err
}

// beginDrain has a node drained, again and again so that scenes keep moving, until the function that it returns is called.
func (r *rack) beginDrain(ctx context.Context, n *rackNode) (end func() error) {
	run, path := n.run, "/api/nodes/"+n.name+"/drain"
	draining, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	asking.Go(func() {
		if run.admin(draining, http.MethodPost, path, nil, nil) == nil { // a fault may well make it fail
			_ = run.admin(draining, http.MethodDelete, path, nil, nil) // its scenes then come back, which takes the same steps
		}
	})
	return func() error {
		cancel()
		asking.Wait()
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return poll(ctx, "a drain to end", func() bool { return n.run.admin(ctx, http.MethodDelete, path, nil, nil) == nil })
	}
}

func (r *rack) harm(ctx context.Context, f fault, n *rackNode) (heal func() error, err error) {
	switch {
	case f.harm == cutOff:
		return r.cut(f.victim, n), nil
	case f.harm == paused && f.victim == aNode:
		return suspend(n.run.cmd.Process)
	case f.harm == paused && f.victim == theBus:
		return suspend(r.nats.Load().cmd.Process)
	case f.harm == paused:
		return r.pauseDatabase()
	case f.victim == aNode:
		n.kill()
		return func() error { return r.start(ctx, n) }, nil
	case f.victim == theBus:
		r.nats.Load().kill()
		return r.startBus, nil
	}
	return func() error { return r.database.Restart(ctx) }, r.database.Kill(ctx)
}

// cut leaves a node its clients, so that it could go on showing them a world which is no longer its own.
func (r *rack) cut(victim string, n *rackNode) (heal func() error) {
	var mends []func()
	for _, other := range r.nodes {
		if victim == theDatabase || victim == aNode && other == n {
			mends = append(mends, other.toStore.cut())
		}
		// Half the time, a node loses only its database.
		if victim == theBus || victim == aNode && other == n && rand.IntN(2) == 0 {
			mends = append(mends, other.toBus.cut())
		}
	}
	return func() error {
		for _, mend := range mends {
			mend()
		}
		return nil
	}
}

// pauseDatabase stops all its processes.
func (r *rack) pauseDatabase() (resume func() error, err error) {
	var resumes []func() error
	resume = func() (err error) {
		for _, f := range resumes {
			if failure := f(); !errors.Is(failure, os.ErrProcessDone) {
				err = errors.Join(err, failure)
			}
		}
		return err
	}
	stop := func(pid int) {
		if process, err := os.FindProcess(pid); err == nil {
			if f, err := suspend(process); err == nil { // one may end at any time
				resumes = append(resumes, f)
			}
		}
	}
	pid, err := r.database.PID()
	if err != nil {
		return resume, err
	}
	stop(pid)
	f, err := footprintOf(pid)
	for _, child := range f.children {
		stop(child)
	}
	return resume, err
}
