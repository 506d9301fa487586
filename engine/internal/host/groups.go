package host

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	maxGroupNameBytes = 64
	maxGroupKeyBytes  = attr.MaxNameBytes
	// maxGroupBytes bounds each part of a group, since all members are told its values.
	maxGroupBytes = 256 << 10
)

// groupLimits holds the most keys of each part of a group, and what they are.
var groupLimits = [...]struct {
	keys int
	of   string
}{
	abi.GroupMember: {1000, "members of a group"},
	abi.GroupValue:  {2000, "values in a group"},
	abi.GroupShare:  {16, "attributes that a group shares"},
	abi.GroupsOf:    {64, "groups of one scene that a player is in"},
}

// groupIn names a group of a scene, or of this one.
func (h *Host) groupIn(scene, name string) request.Group {
	if name == "" || len(name) > maxGroupNameBytes || strings.IndexByte(name, 0) >= 0 {
		h.Tx.Fail("%q is no name for a group: it takes 1 to %d bytes, without NUL", txn.Clip(name, maxGroupNameBytes), maxGroupNameBytes)
	}
	if scene != "" && scene != h.Name {
		h.knowsScene(scene)
	}
	return request.Group{Scene: cmp.Or(scene, h.Name), Name: name}
}

// putInGroup obeys an OpGroupPut.
func (h *Host) putInGroup(r *abi.Reader) {
	t, group, keeping := h.Tx, h.groupIn("", r.Text()).Name, abi.Unsaved
	if r.Bool() {
		keeping = abi.Durable
	}
	part, key, v := abi.GroupPart(r.U8()), r.Text(), r.Value()
	switch {
	case t.Err != nil || !h.readable(entity.Scene) || !h.keptAs(group, keeping):
	case part == abi.GroupMember:
		if player, _ := strconv.ParseUint(key, 10, 64); player == 0 || key != strconv.FormatUint(player, 10) {
			t.Fail("%q is no player's ID", txn.Clip(key, maxGroupKeyBytes))
			return
		}
		h.writeGroup(group, part, key, v, keeping)
		h.writeGroup(key, abi.GroupsOf, group, abi.Value{Kind: min(v.Kind, abi.Int)}, keeping)
	case part == abi.GroupValue && t.Fits("a group's key", len(key), maxGroupKeyBytes), part == abi.GroupShare && t.Named(key):
		h.writeGroup(group, part, key, v, keeping)
	default:
		t.Fail("a group has no part %d that can be written", part)
	}
}

// keptAs reports that a group is empty or kept in this way, or dooms the transaction.
func (h *Host) keptAs(group string, keeping abi.Keeping) bool {
	for e := range h.Attributes.Each(entity.Scene, saved.GroupName+"\x00"+group+"\x00") {
		if e.Deleted() {
			continue
		}
		if e.Keeping != keeping {
			h.Tx.Fail("the group %q is used both as a saved and as an unsaved one", group)
		}
		break
	}
	return h.Tx.Err == nil
}

func (h *Host) writeGroup(group string, part abi.GroupPart, key string, v abi.Value, keeping abi.Keeping) {
	t := h.Tx
	if !t.Fits("a value", len(v.Data), attr.MaxValueBytes) {
		return
	}
	if e := h.Write(entity.Scene, saved.GroupName, saved.GroupKey(group, part, key), v); e != nil && !e.Deleted() {
		h.Attributes.Keep(e, keeping)
	} else {
		return
	}
	keys, bytes := 0, 0
	for e := range h.Attributes.Each(entity.Scene, saved.GroupName+"\x00"+saved.GroupKey(group, part, "")) {
		keys, bytes = keys+min(e.Size(), 1), bytes+e.Size()
	}
	t.Work += keys
	if limit := groupLimits[part]; keys > limit.keys || bytes > maxGroupBytes {
		t.Fail("there can be at most %d %s, with %d KiB in all", limit.keys, limit.of, maxGroupBytes>>10)
	}
}

// readGroup answers an OpGroupRead.
func (h *Host) readGroup(r *abi.Reader) {
	start := saved.GroupKey(r.Text(), abi.GroupPart(r.U8()), "")
	from, below := start, start[:len(start)-1]+string(rune(start[len(start)-1]+1))
	if key := r.Text(); key != "" {
		from, below = start+key, start+key+"\x00"
	}
	if !h.readable(entity.Scene) {
		return
	}
	for key, v := range h.Attributes.Scan(entity.Scene, saved.GroupName, from, below) {
		h.Tx.Work += 2
		if v.Kind != abi.None {
			h.result().Text(key[len(start):]).Value(v)
		}
	}
}
