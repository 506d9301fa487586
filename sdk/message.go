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
	// Returned is set for an OnReturn handler. Reason then says why the post has come back, and FromPlayer or FromScene from whom.
	Returned bool
	Reason   string
	// GameCode is that of the Refusal which has sent the post back, or 0.
	GameCode uint32

	origin abi.Origin
}

// Reply sends a message to the subject's client or, when there is no subject, to FromPlayer's.
// If that client has sent a request, the transaction's first Reply is its answer.
func (msg Message) Reply(id uint16, payload []byte) {
	if msg.Subject.id != 0 {
		msg.Subject.send(abi.ToEntity, id, payload).Bool(true)
	} else if msg.FromPlayer != 0 {
		msg.Subject.tx.send(abi.ToPlayer, uint64(msg.FromPlayer), "", id, payload).Bool(true)
	}
}

// Forward leaves the answer to a Listen handler of a permanent scene, which gets a notice after the commit.
// That handler's Reply or Veto then goes to the client. Its Veto does not undo this transaction.
func (msg Message) Forward(scene string, id uint16, payload []byte) {
	msg.Subject.tx.send(abi.Forward, 0, scene, id, payload)
}

// A Handler handles one message. An error undoes the writes and sends of every
// module that has handled it, and is logged. A client is told its text only if it is a Veto.
type Handler func(tx *Tx, msg Message) error

type handler struct {
	senders abi.Senders
	run     Handler
}

// An Option changes a subscription. A module has one subscription for each message ID and each
// kind of event, so an option that one OnTimer is given, for example, holds for all its timers.
type Option struct {
	apply func(*abi.Subscription)
	scene string
}

// Priority orders modules that share an ID: higher runs first, then by name. The default is 0.
func Priority(p int32) Option { return Option{apply: func(s *abi.Subscription) { s.Priority = p }} }

// OnMirror makes a subscription work on a mirror too. Otherwise it is home-only.
func OnMirror() Option { return Option{apply: func(s *abi.Subscription) { s.OnMirror = true }} }

// In makes a handler of Handle or Listen run in a permanent scene, wherever its message arises. There the message has no
// Sender or Subject, and FromPlayer says whose it is. Its Reply or Veto goes to that player's client, and a post still arrives exactly once.
func In(scene string) Option { return Option{scene: scene} }

// in wraps a handler that is to run in one scene alone.
func in(scene string, h Handler) Handler {
	return func(tx *Tx, msg Message) error {
		switch {
		case tx.Scene().Name == scene:
			if msg.Subject.id != 0 {
				msg.FromPlayer = msg.Subject.Player()
			}
			msg.Sender, msg.Subject = Entity{tx: tx}, Entity{tx: tx}
			return h(tx, msg)
		case msg.origin == abi.OriginPost:
			tx.PostToScene(scene, msg.ID, msg.Payload)
		default:
			msg.Forward(scene, msg.ID, msg.Payload)
		}
		return nil
	}
}

// Handle takes the messages of one ID, 256 or above, from clients and NPCs. A lower ID refuses
// the load. A module's handlers of one ID all run, in the order that they were given.
func (m *Module) Handle(id uint16, h Handler, options ...Option) {
	m.subscribeMessage(id, abi.FromClients, h, options)
}

// HandleLatest takes clients' latest-wins messages of one ID, such as where they aim. Some of those are lost or
// overtaken on the way, and their senders hear of no refusal. A handler that changes anything durable fails.
func (m *Module) HandleLatest(id uint16, h Handler, options ...Option) {
	m.subscribeMessage(id, abi.FromLatest, h, options)
}

// Listen takes the messages of one ID from modules: calls, announcements, notices and posts, and NPCs'
// messages unless this module gives the ID to Handle too. No client can reach it.
func (m *Module) Listen(id uint16, h Handler, options ...Option) {
	m.subscribeMessage(id, abi.FromModules, h, options)
}

// OnReturn asks for this module's posts of one ID back when their receiver refuses them, has too many or does not exist.
// The subject is the player whose transaction sent the post, if there was one. Without it, such a post waits.
func (m *Module) OnReturn(id uint16, h Handler, options ...Option) {
	m.subscribeMessage(id, abi.FromReturns, h, options)
}

func (m *Module) subscribeMessage(id uint16, senders abi.Senders, h Handler, options []Option) {
	if id < abi.FirstMessage {
		m.Refuse(fmt.Errorf("message ID %d belongs to the engine; use %d or above", id, abi.FirstMessage))
		return
	}
	if i := slices.IndexFunc(options, func(o Option) bool { return o.scene != "" }); i >= 0 {
		if senders&(abi.FromLatest|abi.FromReturns) != 0 {
			m.Refuse(fmt.Errorf("message %d: In is for Handle and Listen, and not for latest-wins messages or returned posts", id))
		}
		// Its scene gets it as a notice.
		senders, h = senders|abi.FromModules, in(options[i].scene, h)
	}
	m.subscribe(id, senders, h, options)
}

func (m *Module) subscribe(id uint16, senders abi.Senders, h Handler, options []Option) {
	m.askFor(id, senders, options)
	m.handlers[id] = append(m.handlers[id], handler{senders, h})
}

// askFor puts an ID into the manifest.
func (m *Module) askFor(id uint16, senders abi.Senders, options []Option) {
	m.onlyInSetup()
	i := slices.IndexFunc(m.manifest.Subscriptions, func(s abi.Subscription) bool { return s.ID == id })
	if i < 0 {
		i = len(m.manifest.Subscriptions)
		m.manifest.Subscriptions = append(m.manifest.Subscriptions, abi.Subscription{ID: id})
	}
	m.manifest.Subscriptions[i].Senders |= senders
	for _, option := range options {
		if option.apply != nil {
			option.apply(&m.manifest.Subscriptions[i])
		}
	}
}

func (m *Module) deliver(r *abi.Reader) error {
	defer m.tx.stopWaiting()
	msg := m.tx.begin(r)
	from := msg.origin.Senders()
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
