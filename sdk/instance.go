package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// An Instance names a scene that is opened on demand.
type Instance struct {
	// Template is one of the [[template]] tables of hotbay.toml.
	Template string
	// Key tells instances of a template apart, such as a party's ID. Those who
	// enter with the same key meet.
	Key string
	// Params reach the instance's modules as Scene.Params, if this opens it.
	Params []byte
}

// EnterInstance opens an instance off the tick, unless it is open, and brings the
// players there from wherever they are in the realm. Where each stood becomes
// their exit. If it cannot open, they stay, and their clients get a refusal of ID 5.
func (tx *Tx) EnterInstance(i Instance, players ...PlayerID) {
	w := tx.begins(abi.OpEnterInstance).Text(i.Template).Text(i.Key).Bytes(i.Params).U32(uint32(len(players)))
	for _, p := range players {
		w.U64(uint64(p))
	}
}

// LeaveInstance sends a player to their exit, or home from a mirror.
func (e Entity) LeaveInstance() { e.begins(abi.OpLeaveInstance) }

// CloseInstance sends everyone out and ends this instance.
func (tx *Tx) CloseInstance() { tx.begins(abi.OpLeaveInstance).U64(0) }
