package scene

import (
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// realmWork is what a message to every player of the realm counts for.
const realmWork = 20_000

// A send is a message to clients in this scene, kept until its transaction commits.
type send struct {
	route   abi.Route
	entity  entity.Slot
	id      uint16
	payload []byte
	// on and at are where the entity was when a message to its view was sent.
	on *space.Map
	at maps.Point
}

// send obeys an OpSend.
func (s *Scene) send(r *abi.Reader) {
	t, record := &s.tx, r.Rest()
	route, to, scene, id, payload := abi.Route(r.U8()), r.U64(), borrow(r.Bytes()), r.U16(), r.Bytes()
	if id < abi.FirstMessage {
		t.fail("message ID %d belongs to the engine; use %d or above", id, abi.FirstMessage)
		return
	}
	if t.migrating || !t.fits("a message", len(payload), protocol.MaxPayload) {
		return
	}
	elsewhere := func() {
		notice := &Notice{
			ID: id, Payload: slices.Clone(payload), ForClients: route < abi.Call,
			FromScene: s.cfg.Name, From: s.residents.playerID(t.subject), Cause: t.cause,
		}
		s.sendElsewhere(Send{route, to, strings.Clone(scene), notice}, record)
	}
	switch here := scene == "" || scene == s.cfg.Name; {
	case route == abi.ToEntity || route == abi.ToView || route == abi.ToScenePlayers && here:
		s.sendHere(route, to, id, payload)
	case route == abi.Call || route == abi.Announce:
		// An entity that the caller has just removed leaves the message without a subject.
		m := message{id: id, origin: abi.OriginCall, subject: s.find(to), payload: t.keep(payload), optional: route == abi.Announce}
		t.calls = append(t.calls, m)
		if len(t.calls) > maxCalls {
			t.fail("modules call each other more than %d times in one transaction", maxCalls)
		}
	case route == abi.PostScene:
		if s.knowsScene(scene) {
			s.post(saved.SceneOwner(scene), id, payload)
		}
	case route == abi.PostPlayer && s.Mirror() && s.Slot(to) == entity.Nobody:
		t.fail("player %d is not in this match's scene, so a post cannot reach their home; pay in OnDisconnect at the latest", to)
	case route == abi.PostPlayer:
		s.post(saved.PlayerOwner(to), id, payload)
	case route == abi.ToRealm:
		t.work += realmWork
		elsewhere()
	case route == abi.ToScenePlayers || route == abi.NotifyScene:
		if here || s.knowsScene(scene) {
			t.work += realmWork / 10
			elsewhere()
		}
	case route == abi.ToPlayer || route == abi.NotifyPlayer:
		elsewhere()
	default:
		t.fail("this server does not know route %d; upgrade it", route)
	}
}

func (s *Scene) sendElsewhere(q Send, record []byte) {
	backlogged := s.cfg.Realm.Backlogged(q)
	if s.journal != nil {
		backlogged = s.journal.Backlogged(backlogged)
	}
	if backlogged {
		s.tx.overloaded("too many messages are waiting for their receiver; try again shortly")
	}
	s.request(q, abi.OpSend, record)
}

func (s *Scene) sendHere(route abi.Route, to uint64, id uint16, payload []byte) {
	t, players, copies := &s.tx, len(s.entities.Players()), 1+len(payload)/64
	m := send{route: route, id: id, payload: t.keep(payload)}
	if route == abi.ToScenePlayers {
		t.work += copies * players
	} else {
		m.entity = s.entity(to)
	}
	if route == abi.ToView {
		m.on, m.at = s.space.MapOf(m.entity), s.space.Body(m.entity).Pos
	}
	if m.on != nil {
		// Everyone near is looked at, and each player's view is searched for the sender.
		_, near := m.on.Crowd(m.at, s.cfg.ViewRadius)
		t.work += near/4 + min(near, players)*(copies+min(near, s.cfg.MaxInView)/32)
	}
	t.sends = append(t.sends, m)
}

// knowsScene reports whether a permanent scene can be reached from here, or dooms the transaction.
func (s *Scene) knowsScene(name string) bool {
	if s.Mirror() {
		s.tx.refuse(&refusal{code: protocol.RefusedHomeOnly, reason: "a realm's scenes cannot be reached from a mirror"})
		return false
	}
	if !slices.ContainsFunc(s.cfg.World.Scenes, func(l Listing) bool { return l.Name == name }) {
		s.tx.fail("hotbay.toml has no scene %q", clip(name, attr.MaxNameBytes))
		return false
	}
	return true
}

// emit puts a message into the outboxes of its receivers, where it waits for a tick's commit.
func (s *Scene) emit(m *send, wait uint64) {
	s.frame = protocol.AppendMessage(s.frame[:0], m.id, m.payload)
	switch r := s.residents.at(m.entity); {
	case m.route == abi.ToScenePlayers:
		for _, player := range s.entities.Players() {
			s.pushMessage(s.residents.at(player), m, wait)
		}
	case r != nil:
		s.pushMessage(r, m, wait)
	case m.route == abi.ToEntity:
		s.minds.Mail(m.entity, mind.Letter{From: s.entities.ID(s.tx.subject), ID: m.id, Payload: string(m.payload)})
	}
	if m.on == nil {
		return
	}
	for _, near := range s.space.Within(m.on, m.at, s.cfg.ViewRadius) {
		if r := s.residents.at(near.Slot); r != nil && near.Slot != m.entity && s.views.Sees(near.Slot, m.entity) {
			s.pushMessage(r, m, wait)
		}
	}
}

// pushMessage queues s.frame, which holds m.
func (s *Scene) pushMessage(r *resident, m *send, wait uint64) {
	if s.journal != nil {
		s.journal.Effect(Effect{Kind: EffectMessage, Player: r.id, ID: m.id, Payload: m.payload})
	}
	s.push(r, s.frame, wait)
	if s.trace != nil {
		s.trace(Trace{Kind: "sent", Scene: s.cfg.Name, Tick: s.tick, ID: m.id, Player: r.id, Payload: m.payload})
	}
}

// refuseFrame tells a client that one of its frames had no effect. A refusal can
// depend on what the handler read, so it waits as that handler's output would have.
func (s *Scene) refuseFrame(r *resident, number uint64, id uint16, refused *refusal, wait uint64) {
	if s.down != nil {
		wait = 0
	}
	reason := refused.reason
	if refused.module != "" && !s.cfg.World.ShowErrors {
		reason = refused.module + " failed, and nothing was changed"
	}
	if s.journal != nil {
		s.journal.Effect(Effect{Kind: EffectRefusal, Player: r.id, ID: id, Payload: []byte(reason)})
	}
	s.frame = protocol.AppendRefused(s.frame[:0], number, id, refused.code, reason)
	s.push(r, s.frame, wait)
}

func (s *Scene) push(r *resident, frames []byte, wait uint64) {
	if !r.seat.Push(s.gate, frames, wait) {
		r.player.Evict(protocol.CloseBacklog, "the game sent more than the session can hold")
	}
}
