package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

func (tx *Tx) send(route abi.Route, to uint64, scene string, id uint16, payload []byte) *abi.Writer {
	return tx.begins(abi.OpSend).U8(uint8(route)).U64(to).Text(scene).U16(id).Bytes(payload)
}

func (e Entity) send(route abi.Route, id uint16, payload []byte) *abi.Writer {
	if e.tx != nil && !e.tx.migrating { // what a migration sends is dropped
		e.mustBeSomebody()
	}
	return e.tx.send(route, e.id, "", id, payload)
}

// Send sends a message to a player's client, or to an NPC's mailbox. Like every send,
// it fails the transaction if the ID is below 256 or the payload is over 64 KiB.
func (e Entity) Send(id uint16, payload []byte) { e.send(abi.ToEntity, id, payload) }

// SendToView sends a message to the entity's own client and to every player who sees it.
func (e Entity) SendToView(id uint16, payload []byte) { e.send(abi.ToView, id, payload) }

// SendLatest sends a latest-wins message of at most 1 KiB to a player's client. It is never sent again,
// waits for no lost datagram, and is dropped once a later one of the same ID has come.
func (e Entity) SendLatest(id uint16, payload []byte) { e.send(abi.LatestToEntity, id, payload) }

// SendLatestToView is SendLatest to the entity's own client and to every player who sees it. Clients are told
// which entity it is about, and it gives way only to a later one about the same.
func (e Entity) SendLatestToView(id uint16, payload []byte) { e.send(abi.LatestToView, id, payload) }

// SendToScene sends a message to the clients of a scene; "" is this one.
func (tx *Tx) SendToScene(scene string, id uint16, payload []byte) {
	tx.send(abi.ToScenePlayers, 0, scene, id, payload)
}

// SendToPlayer sends a message to a player's client anywhere in the realm. It is dropped if they are offline.
func (tx *Tx) SendToPlayer(player PlayerID, id uint16, payload []byte) {
	tx.send(abi.ToPlayer, uint64(player), "", id, payload)
}

// SendToRealm sends a message to every client of the realm.
func (tx *Tx) SendToRealm(id uint16, payload []byte) { tx.send(abi.ToRealm, 0, "", id, payload) }

// Call sends a message about an entity, which may be zero, to this scene's modules.
// It runs when the current handler has returned, in the same transaction: if it
// fails, or nobody listens, everything is undone. So the caller never sees its writes or its error.
func (tx *Tx) Call(about Entity, id uint16, payload []byte) {
	tx.send(abi.Call, about.id, "", id, payload)
}

// Announce is Call for news that nobody has to listen to.
func (tx *Tx) Announce(about Entity, id uint16, payload []byte) {
	tx.send(abi.Announce, about.id, "", id, payload)
}

// NotifyScene sends a message to the modules of a scene, or of every scene for "",
// after the commit. A crash may lose it, so use a post for anything of value.
func (tx *Tx) NotifyScene(scene string, id uint16, payload []byte) {
	tx.send(abi.NotifyScene, 0, scene, id, payload)
}

// NotifyPlayer is NotifyScene for wherever an online player is, with them as the subject.
func (tx *Tx) NotifyPlayer(player PlayerID, id uint16, payload []byte) {
	tx.send(abi.NotifyPlayer, uint64(player), "", id, payload)
}

// PostToScene sends a message to the modules of a permanent scene. It is saved with
// this transaction and consumed exactly once. If it is refused, it waits and is tried again, unless the module has an OnReturn.
// A scene that hotbay.toml lacks fails the transaction, and so does any scene on a mirror.
func (tx *Tx) PostToScene(scene string, id uint16, payload []byte) {
	tx.send(abi.PostScene, 0, scene, id, payload)
}

// PostToPlayer is PostToScene for a player, with them as the subject. It waits
// while they are offline or lent. On a mirror, it goes to the player's home.
func (tx *Tx) PostToPlayer(player PlayerID, id uint16, payload []byte) {
	tx.send(abi.PostPlayer, uint64(player), "", id, payload)
}
