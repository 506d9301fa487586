// Package crowd does something for every entity of a scene, however many there are.
//
// One call into a module has a limit on its work, which a loop over thousands of players passes.
// So a Sweep takes a batch at once, and leaves the other batches to timers, one in each tick.
package crowd

import (
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	batchSize = 100
	pause     = 50 * time.Millisecond
	idBytes   = 8
)

// Sweep returns a handler that visits the scene's entities of some kinds. Call it in the set-up function,
// with a name that none of the module's timers has. An entity that has left by its turn is passed over,
// and one that arrives later is not visited, so handle its arrival too.
func Sweep(m *sdk.Module, name string, kinds sdk.Kind, visit func(*sdk.Tx, sdk.Entity) error) func(*sdk.Tx) error {
	visitBatch := func(tx *sdk.Tx, ids []byte) error {
		for id := range slices.Chunk(ids, idBytes) {
			e := tx.Entity(sdk.EntityID(binary.LittleEndian.Uint64(id)))
			if !e.Exists() {
				continue
			}
			if err := visit(tx, e); err != nil {
				return err
			}
		}
		return nil
	}
	m.OnTimer(name, func(tx *sdk.Tx, t sdk.Timer) error { return visitBatch(tx, t.Payload) })

	return func(tx *sdk.Tx) error {
		entities := tx.Find(sdk.Area{}, kinds, 0)
		ids := make([]byte, 0, idBytes*len(entities))
		for _, e := range entities {
			ids = binary.LittleEndian.AppendUint64(ids, uint64(e.ID()))
		}
		batches := slices.Collect(slices.Chunk(ids, idBytes*batchSize))
		for i := 1; i < len(batches); i++ {
			tx.SetTimer(sdk.Timer{Name: name + ":" + strconv.Itoa(i), After: time.Duration(i) * pause, Payload: batches[i]})
		}
		return visitBatch(tx, ids[:min(len(ids), idBytes*batchSize)])
	}
}
