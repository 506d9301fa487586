package realm

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/group"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// match is the scene's name if it is a match on a mirror, and else empty.
func (s *site) match() string {
	if s.Mirror() {
		return s.Name()
	}
	return ""
}

// loadGroups finds the groups among a permanent scene's rows.
func (r *Realm) loadGroups(scene string, rows []saved.Row) {
	var changes []request.GroupChange
	for _, row := range rows {
		if name, full, v := row.Attribute(); name == saved.GroupName {
			if group, part, key, ok := saved.SplitGroupKey(full); ok {
				changes = append(changes, request.GroupChange{Group: group, Part: part, Key: key, Value: v})
			}
		}
	}
	r.groups.Replace(scene, changes)
}

// Every node has all groups. Only what members share of themselves goes to no more nodes than need it.
type groupChanged struct {
	Scene  string
	Change request.GroupChange
}

func (r *Realm) changeGroup(from *site, c request.GroupChange) {
	r.mu.RLock() // so that a briefing has this change or comes before it
	defer r.mu.RUnlock()
	r.groups.Change(from.name, from.match(), c)
	if !from.mirror {
		node.TellAll(r.Node, groupChanged{from.name, c})
	}
}

// hearGroupChange passes over the last words of a node that the scene has left, since its next has told of all its groups.
func (r *Realm) hearGroupChange(from saved.NodeID, m groupChanged) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.holders[m.Scene].Node == from {
		r.groups.Change(m.Scene, "", m.Change)
	}
}

func (r *Realm) share(from *site, s request.Shared) {
	var nodes []saved.NodeID
	for _, player := range r.groups.Shared(from.match(), s) {
		if w, online := r.Find(player); online && !slices.Contains(nodes, w.Node) {
			nodes = append(nodes, w.Node)
			node.Tell(r.Node, w.Node, s)
		}
	}
}

func (r *Realm) hearShared(_ saved.NodeID, s request.Shared) { r.groups.Shared("", s) }

func (r *Realm) sendToGroup(from *site, q request.GroupSend) {
	var members []uint64
	r.groups.Each(q.Group, from.match(), func(id uint64, _ string, member group.Client) {
		if from.mirror {
			member.Notify(q.Notice)
		} else {
			members = append(members, id)
		}
	})
	r.Order(q.Notice, members...)
}
