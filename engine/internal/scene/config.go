package scene

import (
	"log/slog"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Config is all that a scene is made from.
type Config struct {
	Name string
	world.Settings
	World *world.Info
	Seed  uint64
	// Instance is nil for a permanent scene.
	Instance *world.Instance
	// Linger is set for a layer, which closes when it has been empty for so long.
	Linger time.Duration `cbor:",omitempty"`

	Maps []*space.Terrain `cbor:"-"`
	// Rows are a permanent scene's saved state.
	Rows  []saved.Row  `cbor:"-"`
	Store saved.Store  `cbor:"-"`
	Realm Realm        `cbor:"-"`
	Log   *slog.Logger `cbor:"-"`
	// Ledger is set if the store keeps one.
	Ledger bool `cbor:"-"`
}

// Realm is what lies around a scene. Its methods are called on the scene's goroutine and return at once.
type Realm interface {
	// NextID returns an ID that is unique across realms, unless none is reserved.
	NextID() (uint64, bool)
	// Backlogged reports that the one receiver of a Send has too many waiting.
	Backlogged(q request.Send) bool
	// Carry takes over something that leaves the scene.
	Carry(r Request)
	// Fault reports a faulted copy, which the realm closes and replaces.
	Fault(f module.Fault)
}

// Nowhere stands for the store, the other scenes, the sessions and the lenders of a scene that is only replayed or rehearsed.
type Nowhere struct{}

func (Nowhere) Backlogged(request.Send) bool     { return false }
func (Nowhere) Carry(Request)                    {}
func (Nowhere) Commit(saved.Batch, func())       {}
func (Nowhere) Down() error                      { return nil }
func (Nowhere) Send(seat.Output)                 {}
func (Nowhere) Close(protocol.CloseCode, string) {}
func (Nowhere) Address() string                  { return "" }
func (Nowhere) Record(loan.Lent) saved.Batch     { return saved.Batch{} }
func (Nowhere) Saved()                           {}
func (Nowhere) Failed(error, bool)               {}
func (Nowhere) Gone()                            {}
