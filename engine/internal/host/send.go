package host

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// realmWork is what a message to every player of the realm counts for.
const realmWork = 20_000

// send obeys an OpSend.
func (h *Host) send(r *abi.Reader) {
	t, record := h.Tx, r.Rest()
	route, to, scene, id, payload := abi.Route(r.U8()), r.U64(), borrow(r.Bytes()), r.U16(), r.Bytes()
	// Journals compare the record, which is the same message whether or not it is a reply.
	record = record[:len(record)-len(r.Rest())]
	answers := r.Bool() && h.awaits(route, to)
	if id < abi.FirstMessage {
		t.Fail("message ID %d belongs to the engine; use %d or above", id, abi.FirstMessage)
		return
	}
	if t.Migrating || !t.Fits("a message", len(payload), protocol.MaxPayload) {
		return
	}
	var asker request.Asker
	from := t.Player
	if route == abi.Forward {
		from = cmp.Or(from, t.Asker.Player)
	}
	// An onlooker's Forward is a plain notice, since neither its reply nor its veto is the outcome of the client's message.
	if answers || route == abi.Forward && !t.Aside {
		asker, t.Asker = t.Asker, request.Asker{}
	}
	if answers && !t.Client {
		route, to = abi.ToPlayer, asker.Player // only the realm knows whether that is still the same login
	}
	elsewhere := func() {
		notice := &request.Notice{
			ID: id, Payload: slices.Clone(payload), ForClients: route < abi.Call,
			FromScene: h.Name, From: cmp.Or(from, asker.Player), Cause: t.Cause, Hops: t.Hops, Asker: asker,
		}
		h.Scene.Request(request.Send{Route: route, Player: to, Scene: strings.Clone(scene), Notice: notice}, abi.OpSend, record)
	}
	switch here := scene == "" || scene == h.Name; {
	case route == abi.ToEntity || route == abi.ToView || route == abi.ToScenePlayers && here:
		h.sendHere(to, txn.Send{Route: route, ID: id, Payload: t.Keep(payload), Answers: asker.Number})
	case route == abi.LatestToEntity || route == abi.LatestToView:
		if t.Fits("a latest-wins message", len(payload), protocol.MaxLatestPayload) {
			h.sendHere(to, txn.Send{Route: route - abi.LatestToEntity + abi.ToEntity, ID: id, Payload: slices.Clone(payload), Latest: true})
		}
	case route == abi.ToGroup:
		t.Work += realmWork / 10
		to := h.groupIn(strings.Clone(scene), r.Text())
		notice := &request.Notice{ID: id, Payload: slices.Clone(payload), ForClients: true}
		h.Scene.Request(request.GroupSend{Group: to, Notice: notice}, abi.OpSend, append(slices.Clip(record), to.Name...))
	case route == abi.Forward:
		if h.knowsScene(scene) {
			t.Work += realmWork / 10
			elsewhere()
		}
	case route == abi.Call || route == abi.Announce:
		// An entity that the caller has just removed leaves the message without a subject.
		m := txn.Message{ID: id, Origin: abi.OriginCall, Subject: h.find(to), Payload: t.Keep(payload), Optional: route == abi.Announce}
		m.Aside = m.Optional || t.Aside
		t.Calls = append(t.Calls, m)
		if len(t.Calls) > maxCalls {
			t.Fail("modules call each other more than %d times in one transaction", maxCalls)
		}
	case route == abi.PostScene:
		if h.knowsScene(scene) {
			h.Scene.Post(saved.SceneOwner(scene), id, payload)
		}
	case route == abi.PostPlayer && h.mirror() && h.Scene.Slot(to) == entity.Nobody:
		t.Fail("player %d is not in this match's scene, so a post cannot reach their home; pay in OnDisconnect at the latest", to)
	case route == abi.PostPlayer:
		h.Scene.Post(saved.PlayerOwner(to), id, payload)
	case route == abi.ToRealm:
		t.Work += realmWork
		elsewhere()
	case route == abi.ToScenePlayers || route == abi.NotifyScene:
		if here || h.knowsScene(scene) {
			t.Work += realmWork / 10
			elsewhere()
		}
	case route == abi.ToPlayer || route == abi.NotifyPlayer:
		elsewhere()
	default:
		t.Fail("this server does not know route %d; upgrade it", route)
	}
}

// awaits reports that the receiver of a reply has sent the request that the transaction is yet to answer.
func (h *Host) awaits(route abi.Route, to uint64) bool {
	t := h.Tx
	if route == abi.ToEntity {
		to = h.Entities.Info(h.find(to)).Player
	}
	return t.Asker.Awaits && !t.Aside && t.Asker.Player == to && (route == abi.ToEntity || route == abi.ToPlayer)
}

func (h *Host) sendHere(to uint64, m txn.Send) {
	t, route, players, copies := h.Tx, m.Route, len(h.Entities.Players()), 1+len(m.Payload)/64
	if route == abi.ToScenePlayers {
		t.Work += copies * players
	} else {
		m.Entity = h.entity(to)
	}
	if route == abi.ToView {
		m.On, m.At = h.Space.MapOf(m.Entity), h.Space.Body(m.Entity).Pos
	}
	if m.On != nil {
		// Everyone near is looked at, and each player's view is searched for the sender.
		_, near := m.On.Crowd(m.At, h.ViewRadius)
		t.Work += near/4 + min(near, players)*(copies+min(near, h.MaxInView)/32)
	}
	t.Sends = append(t.Sends, m)
}

// knowsScene reports whether a permanent scene can be reached from here, or dooms the transaction.
func (h *Host) knowsScene(name string) bool {
	if h.mirror() {
		h.Tx.Refuse(&txn.Refusal{Code: protocol.RefusedHomeOnly, Reason: "a realm's scenes cannot be reached from a mirror"})
		return false
	}
	if !slices.ContainsFunc(h.World.Scenes, func(l world.Listing) bool { return l.Is(name) }) {
		h.Tx.Fail("hotbay.toml has no scene %q", txn.Clip(name, attr.MaxNameBytes))
		return false
	}
	return true
}
