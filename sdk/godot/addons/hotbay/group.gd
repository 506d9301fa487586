class_name HotbayGroup
extends RefCounted
## A copy of what the player is told of a group that they are in.

## What the name of a group's attribute starts with.
const ATTRIBUTE_PREFIX := "$group:"
# A String cannot hold the zero byte that ends a shared attribute's name, so the reader has put this in its place.
const _END_OF_NAME := "\ufffd"

var name: String
## The scene that keeps it.
var scene: String
var values: Dictionary[String, Variant] = {}
## The members who are online, by player ID.
var online: Dictionary[int, Member] = {}


func _init(attribute: String, told: Dictionary) -> void:
	scene = attribute.get_slice(":", 1)
	name = attribute.substr(ATTRIBUTE_PREFIX.length() + scene.length() + 1)
	for key: String in told:
		if key.begins_with("value:"):
			values[key.trim_prefix("value:")] = told[key]
		elif key.begins_with("online:") and key.trim_prefix("online:").is_valid_int():
			var member := Member.new()
			member.player_id = key.trim_prefix("online:").to_int()
			member.name = str(told[key])
			online[member.player_id] = member
	for key: String in told:
		var parts := key.split(":", true, 2)
		if parts.size() == 3 and parts[0] == "shared" and online.has(parts[1].to_int()):
			online[parts[1].to_int()]._share(parts[2].split(_END_OF_NAME, true, 1), told[key])


static func _is_before(a: HotbayGroup, b: HotbayGroup) -> bool:
	return a.scene < b.scene if a.name == b.name else a.name < b.name


## A member who is online.
class Member:
	extends RefCounted

	var player_id: int
	var name: String
	## Those that the group shares, as in [member HotbayEntity.attributes].
	var attributes: Dictionary[String, Variant] = {}

	func _share(path: PackedStringArray, value: Variant) -> void:
		if path.size() < 2:
			return
		if path[1].is_empty():
			attributes[path[0]] = value
			return
		if attributes.get(path[0]) is not Dictionary:
			attributes[path[0]] = {}
		var entries: Dictionary = attributes[path[0]]
		entries[path[1]] = value
