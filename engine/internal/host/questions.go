package host

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The limits of one question about players.
const (
	maxProfiles          = 100
	maxProfileAttributes = 32
)

// inquire answers a query about something outside the scene, or makes the transaction wait for that.
// The reply is empty if the transaction is doomed, and otherwise starts with a result that sums up the rest.
func (h *Host) inquire(r *abi.Reader) {
	t, record := h.Tx, append([]byte{byte(r.Op())}, r.Rest()...)
	if !t.Fits("a query", len(record), protocol.MaxPayload) {
		return
	}
	question := h.readQuestion(r)
	if h.mirror() && question.Group == nil {
		t.Refuse(&txn.Refusal{Code: protocol.RefusedHomeOnly, Reason: "queries work only at home, not on a mirror"})
	}
	switch a := h.Scene.Ask(question, record); {
	case a == nil:
	case a.Mistake:
		t.Fail("%s", a.Failure)
	case a.Failure != "":
		t.Refuse(&txn.Refusal{Code: protocol.RefusedUnavailable, Reason: a.Failure})
	default:
		h.result().U64(uint64(a.Page.First)).U64(uint64(a.Page.Total)).Bytes(a.Page.Next)
		for _, e := range a.Page.Entries {
			h.result().U64(e.Player).Text(e.Name).Text(e.Key).Value(e.Value)
		}
		for _, p := range a.Players {
			w := h.result().U64(p.ID).Text(p.Name).Bool(p.Online).U32(uint32(len(p.Attributes)))
			for _, a := range p.Attributes {
				w.Text(a.Name).Text(a.Key).Value(a.Value)
			}
		}
	}
}

func (h *Host) readQuestion(r *abi.Reader) (q request.Question) {
	switch r.Op() {
	case abi.OpQuery:
		q.Index, q.Query = r.Text(), readQuery(r)
	case abi.OpOnline:
		q.Group = new(h.groupIn(r.Text(), r.Text()))
	default:
		q.Players = h.readPlayers(r)
	}
	return q
}

func readQuery(r *abi.Reader) *index.Query {
	q := &index.Query{}
	for range r.Count(1) {
		q.Equal = append(q.Equal, r.Value())
	}
	q.Min, q.Max, q.Prefix, q.Reverse, q.Limit = r.Value(), r.Value(), r.Text(), r.Bool(), int(r.I32())
	q.After = slices.Clone(r.Bytes())
	if player, key := r.U64(), r.Text(); player != 0 || key != "" {
		q.Around = []byte(index.Item(player, key))
	}
	q.Ranked, q.ByItem = r.Bool(), r.Bool()
	return q
}

func (h *Host) readPlayers(r *abi.Reader) *request.Players {
	q := &request.Players{Name: txn.Clip(r.Text(), attr.MaxKeyBytes)}
	for range r.Count(8) {
		q.IDs = append(q.IDs, r.U64())
	}
	for range r.Count(4) {
		if name := r.Text(); h.Tx.Named(name) {
			q.Attributes = append(q.Attributes, name)
		}
	}
	if len(q.IDs) > maxProfiles || len(q.Attributes) > maxProfileAttributes {
		h.Tx.Fail("one query reads at most %d attributes of %d players", maxProfileAttributes, maxProfiles)
	}
	return q
}

// listPlayers answers an OpPlayers.
func (h *Host) listPlayers(after uint64, limit int) {
	var ids []uint64
	for _, slot := range h.Entities.Players() {
		if id := h.Entities.Info(slot).Player; id > after {
			ids = append(ids, id)
		}
	}
	h.Tx.Work += 5 * len(h.Entities.Players())
	slices.Sort(ids)
	for _, id := range ids[:min(len(ids), limit)] {
		h.result().U64(id)
	}
}
