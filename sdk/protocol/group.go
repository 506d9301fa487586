package protocol

import (
	"strconv"
	"strings"
)

// A player is told each of their groups as a map attribute of their own, whose name starts with GroupPrefix.
const GroupPrefix = "$group:"

// The keys of that map start with one of these.
const (
	GroupValueKey  = "value:"  // and the key of one of the group's values
	GroupOnlineKey = "online:" // and the ID of a member who is online; it holds their name
	groupSharedKey = "shared:"
)

// GroupAttribute is the attribute for a group of a scene. A scene's name has no colon.
func GroupAttribute(group, scene string) string { return GroupPrefix + scene + ":" + group }

// SplitGroupAttribute undoes GroupAttribute.
func SplitGroupAttribute(attribute string) (group, scene string, ok bool) {
	rest, ok := strings.CutPrefix(attribute, GroupPrefix)
	scene, group, _ = strings.Cut(rest, ":")
	return group, scene, ok
}

// GroupSharedKey is the key for a member's attribute, or for one key of it.
func GroupSharedKey(player uint64, attribute, key string) string {
	return groupSharedKey + strconv.FormatUint(player, 10) + ":" + attribute + "\x00" + key
}

// SplitGroupSharedKey undoes GroupSharedKey.
func SplitGroupSharedKey(full string) (player uint64, attribute, key string, ok bool) {
	rest, ok := strings.CutPrefix(full, groupSharedKey)
	digits, rest, _ := strings.Cut(rest, ":")
	attribute, key, _ = strings.Cut(rest, "\x00")
	player, err := strconv.ParseUint(digits, 10, 64)
	return player, attribute, key, ok && err == nil
}
