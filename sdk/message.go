package sdk

import (
	"fmt"
	"slices"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Message is what a handler is given.
type Message struct {
	ID uint16
	// Payload is valid until the handler returns.
	Payload []byte
	// Sender is the player or NPC that sent it, or that Call named. It is zero
	// for a notice or a post, whose sender is elsewhere.
	Sender Entity
	// Subject is the entity that it is about: Sender, or the player to whom a
	// notice or a post was addressed.
	Subject Entity
	// FromPlayer and FromScene say whose transaction sent a notice or a post.
	FromPlayer PlayerID
	FromScene  string
	// Returned marks a post that has come back because its receiver refused it or does not exist.
	Returned bool

	origin abi.Origin
}

// Reply sends a message to the subject's client or, when there is no subject, to FromPlayer's.
func (msg Message) Reply(id uint16, payload []byte) {
	if msg.Subject.id != 0 {
		msg.Subject.Send(id, payload)
	} else if msg.FromPlayer != 0 {
		msg.Subject.tx.SendToPlayer(msg.FromPlayer, id, payload)
	}
}

// A Handler handles one message. An error undoes the writes and sends of every
// module that has handled it, and its text goes to the sender.
type Handler func(tx *Tx, msg Message) error

type handler struct {
	senders abi.Senders
	run     Handler
}

// An Option changes a subscription.
type Option func(*abi.Subscription)

// Priority orders modules that share an ID: higher runs first, then by name. The default is 0.
func Priority(p int32) Option { return func(s *abi.Subscription) { s.Priority = p } }

// OnMirror makes a subscription work on a mirror too. Otherwise it is home-only.
func OnMirror() Option { return func(s *abi.Subscription) { s.OnMirror = true } }

// Handle takes the messages of one ID, 256 or above, from clients and NPCs.
func (m *Module) Handle(id uint16, h Handler, options ...Option) {
	m.subscribeMessage(id, abi.FromClients, h, options)
}

// Listen takes the messages of one ID from modules: calls, announcements, notices
// and posts. No client can send it, unless a module also gives it to Handle.
func (m *Module) Listen(id uint16, h Handler, options ...Option) {
	m.subscribeMessage(id, abi.FromModules, h, options)
}

func (m *Module) subscribeMessage(id uint16, senders abi.Senders, h Handler, options []Option) {
	if id < abi.FirstMessage {
		m.Refuse(fmt.Errorf("message ID %d belongs to the engine; use %d or above", id, abi.FirstMessage))
		return
	}
	m.subscribe(id, senders, h, options)
}

func (m *Module) subscribe(id uint16, senders abi.Senders, h Handler, options []Option) {
	m.handlers[id] = append(m.handlers[id], handler{senders, h})
	i := slices.IndexFunc(m.manifest.Subscriptions, func(s abi.Subscription) bool { return s.ID == id })
	if i < 0 {
		i = len(m.manifest.Subscriptions)
		m.manifest.Subscriptions = append(m.manifest.Subscriptions, abi.Subscription{ID: id})
	}
	m.manifest.Subscriptions[i].Senders |= senders
	for _, option := range options {
		option(&m.manifest.Subscriptions[i])
	}
}

func (m *Module) deliver(r *abi.Reader) error {
	msg := m.tx.begin(r)
	from := abi.FromModules
	if msg.origin == abi.OriginClient {
		from = abi.FromClients
	}
	for _, h := range m.handlers[msg.ID] {
		if msg.ID >= abi.FirstMessage && h.senders&from == 0 {
			continue
		}
		if err := h.run(&m.tx, msg); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) send(route abi.Route, to uint64, scene string, id uint16, payload []byte) {
	tx.begins(abi.OpSend).U8(uint8(route)).U64(to).Text(scene).U16(id).Bytes(payload)
}

// Send sends a message to a player's client, or to an NPC's mailbox.
func (e Entity) Send(id uint16, payload []byte) { e.tx.send(abi.ToEntity, e.id, "", id, payload) }

// SendToView sends a message to the entity's own client and to every player who sees it.
func (e Entity) SendToView(id uint16, payload []byte) { e.tx.send(abi.ToView, e.id, "", id, payload) }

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
// fails, or nobody listens, everything is undone.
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
// this transaction and consumed exactly once. If it is refused, it comes back as Returned.
func (tx *Tx) PostToScene(scene string, id uint16, payload []byte) {
	tx.send(abi.PostScene, 0, scene, id, payload)
}

// PostToPlayer is PostToScene for a player, with them as the subject. It waits
// while they are offline or lent. On a mirror, it goes to the player's home.
func (tx *Tx) PostToPlayer(player PlayerID, id uint16, payload []byte) {
	tx.send(abi.PostPlayer, uint64(player), "", id, payload)
}
