package realm

import (
	"github.com/hotbay-engine/hotbay/engine/internal/group"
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
	for _, row := range rows {
		if name, full, v := row.Attribute(); name == saved.GroupName {
			if group, part, key, ok := saved.SplitGroupKey(full); ok {
				r.groups.Change(scene, "", request.GroupChange{Group: group, Part: part, Key: key, Value: v})
			}
		}
	}
}

func (r *Realm) sendToGroup(from *site, q request.GroupSend) {
	r.groups.Each(q.Group, from.match(), func(_ uint64, _ string, member group.Client) { member.Notify(q.Notice) })
}
