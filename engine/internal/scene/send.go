package scene

import (
	"slices"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// realmWork is what a message to every player of the realm counts for.
const realmWork = 20_000

// send obeys an OpSend.
func (s *Scene) send(r *abi.Reader) {
	t, fields := &s.tx, r.Rest()
	route, to, scene, id, payload := abi.Route(r.U8()), r.U64(), borrow(r.Bytes()), r.U16(), r.Bytes()
	if id < abi.FirstMessage {
		t.fail("message ID %d belongs to the engine; use %d or above", id, abi.FirstMessage)
		return
	}
	if t.migrating || !t.fits("a message", len(payload), protocol.MaxPayload) {
		return
	}
	copies := 1 + len(payload)/64
	if route == abi.ToScenePlayers && (scene == "" || scene == s.cfg.Name) {
		t.work += copies * len(s.players)
		t.sends = append(t.sends, send{route: route, id: id, payload: t.keep(payload)})
		return
	}
	switch route {
	case abi.ToEntity, abi.ToView:
		if e := s.entity(to); e != nil {
			if route == abi.ToView {
				t.work += copies * min(len(s.players), s.cfg.MaxInView)
			}
			t.sends = append(t.sends, send{route, e, id, t.keep(payload), e.space, e.pos})
		}
	case abi.Call, abi.Announce:
		// An entity that the caller has just removed leaves the message without a subject.
		m := message{id: id, origin: abi.OriginCall, subject: s.find(to), payload: t.keep(payload), optional: route == abi.Announce}
		if t.calls = append(t.calls, m); len(t.calls) > maxCalls {
			t.fail("modules call each other more than %d times in one transaction", maxCalls)
		}
	case abi.PostScene:
		if s.knowsScene(scene) {
			s.post(SceneOwner(scene), id, payload)
		}
	case abi.PostPlayer:
		if s.Mirror() && s.byPlayer[to] == nil {
			t.fail("player %d is not in this match's scene, so a post cannot reach their home; pay in OnDisconnect at the latest", to)
			return
		}
		s.post(PlayerOwner(to), id, payload)
	case abi.ToRealm:
		t.work += realmWork
		s.errand(abi.OpSend, fields, 0)
	case abi.ToScenePlayers, abi.NotifyScene:
		if scene == "" || scene == s.cfg.Name || s.knowsScene(scene) {
			t.work += realmWork / 10
			s.errand(abi.OpSend, fields, 0)
		}
	case abi.ToPlayer, abi.NotifyPlayer:
		s.errand(abi.OpSend, fields, 0)
	default:
		t.fail("this server does not know route %d; upgrade it", route)
	}
}

// knowsScene reports whether a permanent scene can be reached from here, or dooms the transaction.
func (s *Scene) knowsScene(name string) bool {
	if s.Mirror() {
		s.tx.refuse(&refusal{code: protocol.RefusedHomeOnly, reason: "a realm's scenes cannot be reached from a mirror"})
		return false
	}
	if !slices.ContainsFunc(s.cfg.World.Scenes, func(l Listing) bool { return l.Name == name }) {
		s.tx.fail("hotbay.toml has no scene %q", clip(name, maxNameBytes))
		return false
	}
	return true
}

// post adds a post to the transaction. If refused, it returns to the transaction's player, or else to the scene.
func (s *Scene) post(to OwnerID, id uint16, payload []byte) {
	t := &s.tx
	from := s.root.state.owner
	if player := t.subject.playerID(); player != 0 {
		from = PlayerOwner(player)
	} else if s.cfg.Instance != nil && !s.Mirror() {
		from = SceneOwner(s.cfg.World.Scenes[0].Name) // an instance may be gone by then
	}
	if postID, ok := s.newID(); ok {
		t.posts = append(t.posts, Post{ID: postID, To: to, From: from, Message: id, Payload: slices.Clone(payload), Cause: t.cause})
	}
}

func (s *Scene) newID() (uint64, bool) {
	id, ok := s.cfg.Realm.NextID()
	if s.tape != nil {
		id, ok = s.tape.newID(id, ok)
	}
	if !ok {
		s.tx.refuse(&refusal{code: protocol.RefusedStore, reason: "no IDs can be reserved right now"})
	}
	return id, ok
}

func (s *Scene) errand(op abi.Op, fields []byte, owner uint64) {
	t := &s.tx
	if len(s.gate.errands) >= maxErrands {
		t.refuse(&refusal{code: protocol.RefusedUnavailable, reason: "too many messages to other scenes are waiting"})
		return
	}
	t.errands = append(t.errands, Errand{Op: op, Fields: slices.Clone(fields), Module: t.module.name(), From: t.subject.playerID(), Cause: t.cause, Owner: owner})
}

// askRealm checks a record that the realm obeys after the commit.
func (s *Scene) askRealm(op abi.Op, r *abi.Reader) {
	t, fields := &s.tx, r.Rest()
	if op != abi.OpRequest && s.Mirror() {
		t.refuse(&refusal{code: protocol.RefusedHomeOnly, reason: "instances and sign-ups work only at home, not on a mirror"})
		return
	}
	var owner *entity
	switch op {
	case abi.OpRequest:
		owner = s.owner(r.U64())
		t.fits("a service's name", len(r.Bytes()), maxNameBytes)
		t.fits("a request", len(r.Bytes()), protocol.MaxPayload)
		r.U32()
		t.fits("a request's note", len(r.Bytes()), maxValueBytes)
	case abi.OpEnterInstance:
		if template := r.Text(); !slices.Contains(s.cfg.World.Templates, template) {
			t.fail("hotbay.toml has no template %q", clip(template, maxNameBytes))
		}
		t.fits("an instance's key", len(r.Bytes()), maxNameBytes)
		t.fits("an instance's parameters", len(r.Bytes()), maxValueBytes)
		t.group(r.Count(8))
	case abi.OpFileTicket:
		t.fits("an activity's name", len(r.Bytes()), maxNameBytes)
		t.fits("a template's name", len(r.Bytes()), maxNameBytes)
		t.fits("a ticket's data", len(r.Bytes()), maxTicketBytes)
		t.group(r.Count(20))
	}
	s.errand(op, fields, owner.playerID())
}

func (t *tx) group(players int) {
	if players < 1 || players > maxGroup {
		t.fail("a group takes 1 to %d players, not %d", maxGroup, players)
	}
}
