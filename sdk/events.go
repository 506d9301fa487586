package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// on subscribes to an engine event, whose payload's fields are read from r.
func (m *Module) on(id uint16, options []Option, h func(tx *Tx, e Entity, r *abi.Reader) error) {
	m.subscribe(id, 0, func(tx *Tx, msg Message) error {
		tx.fields = abi.Fields(msg.Payload)
		return h(tx, msg.Subject, &tx.fields)
	}, options)
}

func (m *Module) onEntity(id uint16, h func(*Tx, Entity) error, options []Option) {
	m.on(id, options, func(tx *Tx, e Entity, _ *abi.Reader) error { return h(tx, e) })
}

// OnStart runs when the module starts in a scene: when the scene opens, and again
// after each swap of the module. What it made earlier is still there then.
func (m *Module) OnStart(h func(tx *Tx) error, options ...Option) {
	m.on(abi.EventStart, options, func(tx *Tx, _ Entity, _ *abi.Reader) error { return h(tx) })
}

// OnTick runs every tick. A timer is cheaper for anything less frequent.
func (m *Module) OnTick(h func(tx *Tx) error, options ...Option) {
	m.on(abi.EventTick, options, func(tx *Tx, _ Entity, _ *abi.Reader) error { return h(tx) })
}

// OnConnect runs when a player has logged in, before OnSceneEnter. first is set at their first login ever.
func (m *Module) OnConnect(h func(tx *Tx, player Entity, first bool) error, options ...Option) {
	m.on(abi.EventConnect, options, func(tx *Tx, e Entity, r *abi.Reader) error { return h(tx, e, r.Bool()) })
}

// OnDisconnect runs when a player leaves the server, after OnSceneLeave and before their last save.
func (m *Module) OnDisconnect(h func(tx *Tx, player Entity) error, options ...Option) {
	m.onEntity(abi.EventDisconnect, h, options)
}

// OnSceneEnter runs when a player has come into the scene.
func (m *Module) OnSceneEnter(h func(tx *Tx, player Entity) error, options ...Option) {
	m.onEntity(abi.EventSceneEnter, h, options)
}

// OnSceneLeave runs when a player is about to leave the scene.
func (m *Module) OnSceneLeave(h func(tx *Tx, player Entity) error, options ...Option) {
	m.onEntity(abi.EventSceneLeave, h, options)
}

// OnSpawn runs when an NPC or an object has appeared.
func (m *Module) OnSpawn(h func(tx *Tx, e Entity) error, options ...Option) {
	m.onEntity(abi.EventSpawn, h, options)
}
