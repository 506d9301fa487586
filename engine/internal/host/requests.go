package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The times of a request to a service.
const (
	defaultTimeout = 10 * time.Second
	MaxTimeout     = 5 * time.Minute
)

// askRealm reads and checks a module's record that the realm obeys.
func (h *Host) askRealm(r *abi.Reader) {
	t, op, record := h.Tx, r.Op(), r.Rest()
	switch {
	case op == abi.OpRequest:
		h.Scene.Request(h.serve(r), op, record)
	case h.mirror():
		t.Refuse(&txn.Refusal{Code: protocol.RefusedHomeOnly, Reason: "instances and sign-ups work only at home, not on a mirror"})
	case op == abi.OpEnterInstance:
		h.Scene.Request(h.readEnterInstance(r), op, record)
	case op == abi.OpFileTicket:
		h.Scene.Request(h.readFileTicket(r), op, record)
	default:
		h.Scene.Request(request.CancelTicket{Player: r.U64()}, op, record)
	}
}

func (h *Host) serve(r *abi.Reader) request.Serve {
	t, owner := h.Tx, h.owner(r.U64())
	q := request.Serve{Service: r.Text(), Payload: slices.Clone(r.Bytes()), Module: t.Module, Cause: t.Cause}
	q.Timeout = min(cmp.Or(time.Duration(r.U32())*time.Millisecond, defaultTimeout), MaxTimeout)
	note := r.Bytes()
	t.Fits("a service's name", len(q.Service), attr.MaxNameBytes)
	t.Fits("a request", len(q.Payload), protocol.MaxPayload)
	t.Fits("a request's note", len(note), attr.MaxValueBytes)
	if t.Err == nil && !t.Migrating {
		h.Scene.Await(owner, &q, note)
	}
	return q
}

func (h *Host) readEnterInstance(r *abi.Reader) request.EnterInstance {
	t, enter := h.Tx, request.EnterInstance{Template: r.Text(), Key: r.Text(), Params: slices.Clone(r.Bytes())}
	if !slices.Contains(h.World.Templates, enter.Template) {
		t.Fail("hotbay.toml has no template %q", txn.Clip(enter.Template, attr.MaxNameBytes))
	}
	t.Fits("an instance's key", len(enter.Key), attr.MaxNameBytes)
	t.Fits("an instance's parameters", len(enter.Params), attr.MaxValueBytes)
	for range h.party(r.Count(8)) {
		enter.Players = append(enter.Players, r.U64())
	}
	return enter
}

func (h *Host) readFileTicket(r *abi.Reader) request.FileTicket {
	t := h.Tx
	ticket := request.FileTicket{Activity: r.Text(), Template: r.Text(), Data: slices.Clone(r.Bytes()), From: t.Player}
	t.Fits("an activity's name", len(ticket.Activity), attr.MaxNameBytes)
	t.Fits("a template's name", len(ticket.Template), attr.MaxNameBytes)
	t.Fits("a ticket's data", len(ticket.Data), maxTicketBytes)
	for range h.party(r.Count(20)) {
		ticket.Members = append(ticket.Members, request.Member{Player: r.U64(), Level: r.I32(), Power: r.I64()})
	}
	return ticket
}

// party returns the number of players who are to go together, or dooms the transaction and returns 0.
func (h *Host) party(players int) int {
	if players < 1 || players > maxParty {
		h.Tx.Fail("a group takes 1 to %d players, not %d", maxParty, players)
		return 0
	}
	return players
}
