package sdk

import "time"

// Respond is Message.Reply for a generated message.
func Respond(msg Message, v Payload) { msg.Reply(Encode(v)) }

// Forward is Message.Forward for a generated message.
func Forward(msg Message, scene string, v FromModules) {
	id, payload := Encode(v)
	msg.Forward(scene, id, payload)
}

// Send is Entity.Send for a generated message, or SendLatest if the schema makes that latest-wins.
func Send(to Entity, v Payload) {
	if isLatest(v) {
		to.SendLatest(Encode(v))
	} else {
		to.Send(Encode(v))
	}
}

// SendToView is Entity.SendToView for a generated message, or SendLatestToView if the schema makes that latest-wins.
func SendToView(of Entity, v Payload) {
	if isLatest(v) {
		of.SendLatestToView(Encode(v))
	} else {
		of.SendToView(Encode(v))
	}
}

// SendToScene is Tx.SendToScene for a generated message.
func SendToScene(tx *Tx, scene string, v Payload) {
	id, payload := Encode(v)
	tx.SendToScene(scene, id, payload)
}

// SendToPlayer is Tx.SendToPlayer for a generated message.
func SendToPlayer(tx *Tx, player PlayerID, v Payload) {
	id, payload := Encode(v)
	tx.SendToPlayer(player, id, payload)
}

// SendToRealm is Tx.SendToRealm for a generated message.
func SendToRealm(tx *Tx, v Payload) { tx.SendToRealm(Encode(v)) }

// SendToGroup is Group.Send for a generated message.
func SendToGroup(g Group, v Payload) { g.Send(Encode(v)) }

// Call is Tx.Call for a generated message.
func Call(tx *Tx, about Entity, v FromModules) {
	id, payload := Encode(v)
	tx.Call(about, id, payload)
}

// Announce is Tx.Announce for a generated message.
func Announce(tx *Tx, about Entity, v FromModules) {
	id, payload := Encode(v)
	tx.Announce(about, id, payload)
}

// NotifyScene is Tx.NotifyScene for a generated message.
func NotifyScene(tx *Tx, scene string, v FromModules) {
	id, payload := Encode(v)
	tx.NotifyScene(scene, id, payload)
}

// NotifyPlayer is Tx.NotifyPlayer for a generated message.
func NotifyPlayer(tx *Tx, player PlayerID, v FromModules) {
	id, payload := Encode(v)
	tx.NotifyPlayer(player, id, payload)
}

// PostToScene is Tx.PostToScene for a generated message.
func PostToScene(tx *Tx, scene string, v FromModules) {
	id, payload := Encode(v)
	tx.PostToScene(scene, id, payload)
}

// PostToPlayer is Tx.PostToPlayer for a generated message.
func PostToPlayer(tx *Tx, player PlayerID, v FromModules) {
	id, payload := Encode(v)
	tx.PostToPlayer(player, id, payload)
}

// FromNPCs is a message that NPCs may send.
type FromNPCs interface {
	Payload
	FromNPCs()
}

// Act is Mind.Send for a generated message.
func Act(n *Mind, v FromNPCs) { n.Send(Encode(v)) }

// Ask is Mind.Ask for a generated message.
func Ask(n *Mind, v FromNPCs, timeout time.Duration) error {
	id, payload := Encode(v)
	return n.Ask(id, payload, timeout)
}

// Tell is Mind.Tell for a generated message.
func Tell(n *Mind, to EntityID, v FromNPCs) {
	id, payload := Encode(v)
	n.Tell(to, id, payload)
}

// TellGroup is Mind.TellGroup for a generated message.
func TellGroup(n *Mind, radius float64, v FromNPCs) {
	id, payload := Encode(v)
	n.TellGroup(radius, id, payload)
}
