package sdk

import (
	"fmt"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Timer wakes the module that set it, in a transaction of its own. It outlives
// swaps, and a player's travels with them.
type Timer struct {
	// Name picks the handler by its part before any colon, so that "respawn:7"
	// and "respawn:8" are two timers for OnTimer("respawn"). Setting a name again replaces it.
	Name string
	// Owner is an entity, or zero for the scene.
	Owner Entity
	// At is when it is due. If it is zero, the timer is due After from now, or else after one Every.
	At    time.Time
	After time.Duration
	// Every repeats it. Missed turns are not made up for.
	Every time.Duration
	// Saved makes a player's or a permanent scene's timer durable. If it is overdue when loaded, it fires once.
	Saved   bool
	Payload []byte
}

// OnTimer handles the module's timers of one name. The Timer has its Name, Owner and Payload.
func (m *Module) OnTimer(name string, h func(tx *Tx, t Timer) error, options ...Option) {
	first := m.timers == nil
	if first {
		m.timers = map[string]func(*Tx, Timer) error{}
	}
	m.timers[name] = h
	m.on(abi.EventTimer, options, func(tx *Tx, owner Entity, r *abi.Reader) error {
		if !first {
			return nil // The first subscriber serves every name; this one only brought its options.
		}
		t := Timer{Name: r.Text(), Owner: owner, Payload: r.Bytes()}
		kind, _, _ := strings.Cut(t.Name, ":")
		if h := m.timers[kind]; h != nil {
			return h(tx, t)
		}
		return fmt.Errorf("the timer %q has no OnTimer(%q)", t.Name, kind)
	})
}

// SetTimer sets a timer.
func (tx *Tx) SetTimer(t Timer) {
	due := t.At.UnixMilli()
	if t.At.IsZero() {
		if t.After == 0 {
			t.After = t.Every
		}
		due = tx.timeMS + t.After.Milliseconds()
	}
	period := t.Every.Milliseconds()
	if t.Every > 0 {
		period = max(period, 1)
	}
	tx.begins(abi.OpSetTimer).U64(t.Owner.id).Text(t.Name).I64(due).I64(period).Bool(t.Saved).Bytes(t.Payload)
}

// CancelTimer cancels one of the module's timers, if it is set.
func (tx *Tx) CancelTimer(owner Entity, name string) {
	tx.begins(abi.OpCancelTimer).U64(owner.id).Text(name)
}

// TimerDue is when one of the module's timers is due, if it is set.
func (tx *Tx) TimerDue(owner Entity, name string) (time.Time, bool) {
	tx.begins(abi.OpTimer).U64(owner.id).Text(name)
	r, set := tx.ask()
	if !set {
		return time.Time{}, false
	}
	return time.UnixMilli(r.I64()).UTC(), true
}
