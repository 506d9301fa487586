class_name HotbayEntity
extends RefCounted
## A player, an NPC or an object in the player's view. The client keeps it up to date until it leaves.

const Screen := preload("motion/screen.gd")
const Track := preload("motion/track.gd")
const ViewReader := preload("wire/view_reader.gd")

enum Kind { PLAYER = 1, NPC = 2, OBJECT = 4 }

var id: int
var kind := Kind.OBJECT
## A player's ID, or 0.
var player_id: int
var name: String
## The game's word for what it is, such as "wolf".
var type: String
## A player's home realm, on a mirror; otherwise empty.
var realm: String
## That of its body in cells, or 0.
var radius := 0.0
## Values by name: an int, a float, a String, a PackedByteArray, or for a map attribute a Dictionary of those by key.
## The generated readers of attributes take it.
var attributes: Dictionary[String, Variant] = {}

## Where to draw it. A message tells the server what was last read here, so that its handler can look back.
var pose: HotbayPose:
	get:
		return _screen.show(_track)
## The pose's position, in cells.
var position: Vector2:
	get:
		return pose.position
## The pose's position on a navigation mesh, in the editor's coordinates.
var position_3d: Vector3:
	get:
		return pose.position_3d
## Cells a second, while it moves.
var speed: float:
	get:
		return _track.speed
## The game's own mode of motion.
var mode: int:
	get:
		return _track.mode
## The points of its latest path; empty if it stands or is steered.
var path: PackedVector2Array:
	get:
		return _track.latest.path

var _screen: Screen
var _track := Track.new()


func _init(identity: ViewReader.Identity, screen: Screen) -> void:
	id = identity.id
	kind = identity.kind as Kind
	player_id = identity.player_id
	name = identity.name
	type = identity.type
	realm = identity.realm
	_screen = screen


## Where the server's courses put it at a tick, with no prediction. Those of the last half second are kept.
func pose_at(tick: float) -> HotbayPose:
	return _track.pose_at(tick, _screen.clock.rate)


func _set_attribute(attribute: String, key: String, value: Variant) -> void:
	if key:
		var entries: Dictionary = attributes[attribute] if attributes.get(attribute) is Dictionary else {}
		if value == null:
			entries.erase(key)
		else:
			entries[key] = value
		value = entries
		if entries.is_empty():
			value = null
	if value == null:
		attributes.erase(attribute)
	else:
		attributes[attribute] = value
