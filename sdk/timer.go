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
	// and "respawn:8" are two timers for OnTimer("respawn"). Setting a name again replaces it,
	// but a saved timer that is overdue still fires once.
	Name string
	// Owner is an entity, or zero for the scene.
	Owner Entity
	// At is when it is due. If it is zero, the timer is due After from now, or else after one Every.
	At    time.Time
	After time.Duration
	// Every repeats it. Missed turns are not made up for.
	// Set again with the same Every in OnStart, OnConnect or OnSceneEnter, a saved timer keeps its rhythm.
	Every time.Duration
	// Cron, in place of those three, makes it follow the calendar in the realm's time zone. It is a crontab
	// line of minute, hour, day, month and weekday, such as "0 0 * * MON". Missed turns count as one.
	Cron string
	// Saved makes a player's or a permanent scene's timer durable. If it is overdue when loaded, it fires once.
	Saved   bool
	Payload []byte
}

// A timerHandler does not take a Timer. A generic handler makes the linker keep the methods of
// every type that a Tx leads to, and those of time.Time would add 90 KB to each module.
type timerHandler func(tx *Tx, name string, owner Entity, payload []byte) error

// OnTimer handles the module's timers of one name, which has no colon and one handler. The Timer has
// its Name, Owner and Payload. If the handler fails, a Saved timer waits and is tried again, unless
// the handler itself has returned a Veto. Any other timer has had its turn. No client is told.
func (m *Module) OnTimer(name string, h func(tx *Tx, t Timer) error, options ...Option) {
	m.askFor(abi.EventTimer, 0, options)
	run := func(tx *Tx, name string, owner Entity, payload []byte) error {
		return h(tx, Timer{Name: name, Owner: owner, Payload: payload})
	}
	switch {
	case strings.Contains(name, ":"):
		m.Refuse(fmt.Errorf("OnTimer(%q) would never run: name the part before the colon", name))
	case m.timers[name] != nil:
		m.Refuse(fmt.Errorf("OnTimer(%q) is called twice; a timer has one handler", name))
	case m.timers == nil:
		m.timers = map[string]timerHandler{name: run}
		m.on(abi.EventTimer, nil, m.fire)
	default:
		m.timers[name] = run
	}
}

func (m *Module) fire(tx *Tx, owner Entity, r *abi.Reader) error {
	name, payload := r.Text(), r.Bytes()
	h, err := m.timerHandler(name)
	if err != nil {
		return err
	}
	return h(tx, name, owner, payload)
}

func (m *Module) timerHandler(name string) (timerHandler, error) {
	kind, _, _ := strings.Cut(name, ":")
	if h := m.timers[kind]; h != nil {
		return h, nil
	}
	return nil, fmt.Errorf("the timer %q has no OnTimer(%q)", name, kind)
}

// SetTimer sets a timer, which fires in the first tick at or after its time.
// It fails the transaction if the owner is gone, or if the module has no OnTimer for it.
func (tx *Tx) SetTimer(t Timer) {
	// A migration may set a timer that only another version handles.
	if _, err := tx.m.timerHandler(t.Name); err != nil && !tx.migrating {
		tx.reject(err.Error())
	}
	due, clock := t.At.UnixMilli(), abi.TimeOfDay
	if t.At.IsZero() {
		clock = abi.Duration
		if t.After == 0 {
			t.After = t.Every
		}
		due = tx.timeMS + t.After.Milliseconds()
	}
	period := t.Every.Milliseconds()
	if t.Every > 0 {
		period = max(period, 1)
	}
	tx.begins(abi.OpSetTimer).U64(t.Owner.id).Text(t.Name).I64(due).I64(period).Bool(t.Saved).Bytes(t.Payload).U8(uint8(clock)).Text(t.Cron)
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
