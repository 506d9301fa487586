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
var facing: float
var keeps_facing: bool


func pose_at(at_tick: float, tick_rate: int) -> HotbayPose:
	var left := maxf(0, at_tick - tick) / tick_rate * speed
	var way := Vector2.ZERO
	if steered:
		way = Vector2.from_angle(heading * Frames.RADIANS_PER_HEADING)
		return HotbayPose.new(start + way * left, facing_along(way), speed > 0)
	var at := start
	for next: Vector2 in path:
		var length := at.distance_to(next)
		if length > 0:
			way = next - at
		if left < length:
			return HotbayPose.new(at + way * (left / length), facing_along(way), speed > 0)
		at = next
		left -= length
	return HotbayPose.new(at, facing_along(way), false)


## The facing of one who has last walked in a direction, which is zero if they have not walked.
func facing_along(way: Vector2) -> float:
	return facing if keeps_facing or way == Vector2.ZERO else fposmod(way.angle(), TAU)
