extends RefCounted
## One stand, path or steer, from which a pose at any later tick follows.

const Frames := preload("../wire/frames.gd")

var tick: int
var start: Vector2
var speed: float
## A steered course goes on towards its heading. Any other leads through its path, which may be empty.
var steered: bool
var heading: int
var path: PackedVector2Array
## On a mesh it starts at a height. A steered one rises by a slope, and each point of a path has a height and a link.
var height: float
var slope: float
var heights: PackedFloat32Array
var links: PackedInt32Array
var facing: float
var keeps_facing: bool


func pose_at(at_tick: float, tick_rate: int) -> HotbayPose:
	var left := maxf(0, at_tick - tick) / tick_rate * speed
	var way := Vector2.ZERO
	if steered:
		way = Vector2.from_angle(heading * Frames.RADIANS_PER_HEADING)
		return HotbayPose.new(start + way * left, facing_along(way), speed > 0, height + slope * left)
	var at := start
	var at_height := height
	for i: int in path.size():
		var leg := path[i] - at
		var rise := heights[i] - at_height if i < heights.size() else 0.0
		var link := links[i] if i < links.size() else 0
		var length := leg_length(leg.x, leg.y, rise, link)
		if leg != Vector2.ZERO:
			way = leg
		if left < length:
			var share := left / length
			return HotbayPose.new(at + leg * share, facing_along(way), speed > 0, at_height + rise * share, link)
		at = path[i]
		at_height += rise
		left -= length
	return HotbayPose.new(at, facing_along(way), false, at_height)


## A leg's length on the ground plan. That of a link also counts its rise, so that a ladder takes time.
static func leg_length(dx: float, dy: float, rise: float, link: int) -> float:
	return sqrt(dx * dx + dy * dy + (rise * rise if link != 0 else 0.0))


## The facing of one who has last walked in a direction, which is zero if they have not walked.
func facing_along(way: Vector2) -> float:
	return facing if keeps_facing or way == Vector2.ZERO else fposmod(way.angle(), TAU)
