extends "suite.gd"

const RED := "$group:world:red:1"
const BLUE := "$group:town:blue"


func test_groups_have_their_values_and_the_members_who_are_online() -> void:
	var world := HotbayWorld.new()
	equal(world.groups().size(), 0)
	var frame := PackedByteArray([0, 0, 0, 8, 1, 115, 1, 109, 20, 10, 3, 0, 0, 1, 6, 7, 1, 9, 0, 0, 0])
	frame += _told(RED, "shared:7:mood|", "glad") + _told(RED, "shared:7:bag|axe", "old")
	frame += _told(RED, "shared:8:mood|", "away") + _told(RED, "online:7", "ann") + _told(RED, "online:x", "nobody")
	frame += _told(RED, "value:motto", "go") + _told(RED, "later", "skipped") + _told(BLUE, "online:7", "ann")
	world._apply(frame, 0)

	var groups := world.groups()
	equal([groups.size(), groups[0].name, groups[1].name, groups[1].scene], [2, "blue", "red:1", "world"])
	equal([groups[1].values.size(), groups[1].values["motto"], groups[1].online.size()], [1, "go", 1])
	var ann := groups[1].online[7]
	equal([ann.player_id, ann.name, ann.attributes["mood"], ann.attributes["bag"]], [7, "ann", "glad", {"axe": "old"}])

	world._apply(PackedByteArray([1, 6]) + _text(BLUE) + PackedByteArray([0, 0]), 50)
	equal(world.groups().size(), 1)


## A record that sets a key of one of the player's attributes.
static func _told(attribute: String, key: String, value: String) -> PackedByteArray:
	return PackedByteArray([6]) + _text(attribute) + _text(key) + PackedByteArray([3]) + _text(value)


## A bar stands for a zero byte.
static func _text(text: String) -> PackedByteArray:
	var bytes := text.to_utf8_buffer()
	if text.contains("|"):
		bytes[text.find("|")] = 0
	return PackedByteArray([bytes.size()]) + bytes
