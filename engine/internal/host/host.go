// Package host is the engine's side of the ABI. It checks each record that a module's handler sends, and
// obeys or answers it from the scene's parts, in the open transaction.
package host

import (
	"log/slog"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The limits of a handler's records. docs/limits.md says what happens past each.
const (
	maxEntityBytes = 1 << 20   // attributes and timers of one entity
	maxStoreBytes  = 256 << 20 // a scene's store and timers
	maxTicketBytes = 1024
	maxFlightBytes = 1024 // a projectile's data
	maxCalls       = 256  // Call and Announce in one transaction
	maxScan        = 1000
	maxScanBytes   = 1 << 20
	maxFound       = 10_000
	maxParty       = 256 // players in one ticket or one EnterInstance
)

// A Scene is what a host needs beside the parts. Where its methods cannot do as asked, they doom the transaction.
type Scene interface {
	// Slot finds a player who is here, or returns Nobody.
	Slot(player uint64) entity.Slot
	// Describe takes the slot of a player who is here.
	Describe(player entity.Slot) (seat.Identity, abi.Status)
	// Behind says why a module's schema is not that of an entity's state, or nil.
	Behind(slot entity.Slot, module string) *txn.Refusal
	// These three make a player leave when the transaction commits. Given entity.Scene, LeaveInstance closes the instance.
	Travel(player entity.Slot, to saved.Spot)
	Kick(player entity.Slot, reason string)
	LeaveInstance(player entity.Slot)

	SetTimer(owner entity.Slot, name string, t timer.Value)
	// Await sets the timer that waits for a request's reply, and fills in the request's Player and Key.
	Await(owner entity.Slot, q *request.Serve, note []byte)
	Post(to saved.OwnerID, id uint16, payload []byte)
	// Request adds q, a value of package request, to the transaction. The module's op and record are for the journal.
	Request(q any, op abi.Op, record []byte)
	// Ask returns the answer to a question, which the module's record tells from others, or makes the transaction wait for it.
	Ask(q request.Question, record []byte) *request.Answer
	NewID() uint64
	Shifts() []timer.Shift
	// NextTurn is the next time that a crontab line names.
	NextTurn(line string) (ms int64, err error)
	// Measure adds to a counter, or sets a gauge, when the transaction commits.
	Measure(m inspect.Measure, value float64)
	Log(module string, level slog.Level, line string)
}

// A Host serves the modules of one scene.
type Host struct {
	Name string
	world.Settings
	World *world.Info
	// Instance is nil for a permanent scene.
	Instance *world.Instance

	world.Parts
	Tx    *txn.Tx
	Scene Scene

	reply   abi.Writer
	sighted []space.Sighting // scratch
}

func (h *Host) mirror() bool { return h.Instance != nil && h.Instance.Mirror }

// Flood is the fault of a module that has passed a limit of its transaction.
func Flood(limit string) error {
	return &plugins.Fault{Kind: "flood", Message: limit + " in one transaction"}
}

// Write is attr.Table.Write within the limit on an entity's size.
func (h *Host) Write(slot entity.Slot, name, key string, v abi.Value) *attr.Entry {
	before := h.Attributes.Bytes(slot)
	e := h.Attributes.Write(slot, name, key, v)
	limit, what := maxEntityBytes, "an entity's attributes and timers"
	if slot == entity.Scene {
		limit, what = maxStoreBytes, "the scene's store and timers"
	}
	if h.Attributes.Bytes(slot) > max(limit, before) {
		h.Tx.Fail("%s would pass %d MiB", what, limit>>20)
	}
	return e
}
