package sdk

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Migration rewrites the module's saved data by one step. It runs for each
// player, and once for each permanent scene's store, where player is zero. It
// also runs for those who have none of the module's data. It may read and write
// attributes, the store and timers; what it sends is dropped.
type Migration func(tx *Tx, player Entity) error

type migration struct{ up, down Migration }

// Migrate adds the step from schema-1 to schema. A module without steps has schema 0.
// Steps are numbered from 1, in order, and stay in every later version, since a player may have
// missed any number of them. Without down, a rollback across the step is refused.
func (m *Module) Migrate(schema int, up, down Migration) {
	m.onlyInSetup()
	if next := len(m.migrations) + 1; schema != next {
		m.Refuse(fmt.Errorf("its call of Migrate(%d) must be Migrate(%d): the steps count from 1, in order, whatever the module's version", schema, next))
		return
	}
	if up == nil {
		m.Refuse(fmt.Errorf("its call of Migrate(%d) has no function to migrate up", schema))
		return
	}
	m.migrations = append(m.migrations, migration{up, down})
	m.manifest.Schema = uint32(schema)
	if down == nil {
		m.manifest.DownTo = uint32(schema)
	}
}

func (m *Module) migrate(r *abi.Reader) error {
	defer m.tx.stopWaiting()
	msg := m.tx.begin(r)
	m.tx.migrating = true
	step := abi.Fields(msg.Payload)
	from, to := int(step.U32()), int(step.U32())
	switch {
	case to == from+1 && to <= len(m.migrations):
		return m.migrations[from].up(&m.tx, msg.Subject)
	case to == from-1 && from <= len(m.migrations) && m.migrations[to].down != nil:
		return m.migrations[to].down(&m.tx, msg.Subject)
	}
	return fmt.Errorf("there is no step from schema %d to %d", from, to)
}
