package saved

import (
	"strings"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// GroupKey is the key, within GroupName, of one part of a group. A membership has two entries: one
// of the part GroupMember, and one of the part GroupsOf, for which the player's ID stands in as the group.
func GroupKey(group string, part abi.GroupPart, key string) string {
	if part == abi.GroupsOf {
		group = "\x00" + group
	}
	return group + "\x00" + string(rune('0'+part)) + key
}

// SplitGroupKey undoes GroupKey, but reports false for the part GroupsOf.
func SplitGroupKey(full string) (group string, part abi.GroupPart, key string, ok bool) {
	group, rest, _ := strings.Cut(full, "\x00")
	if group == "" || rest == "" {
		return "", 0, "", false
	}
	return group, abi.GroupPart(rest[0] - '0'), rest[1:], true
}
