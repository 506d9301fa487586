extends RefCounted
## An entity's gait, and its courses of the last half second.

const Course := preload("course.gd")
const Frames := preload("../wire/frames.gd")
const ViewReader := preload("../wire/view_reader.gd")

const KEPT_SECONDS := 0.5

var speed := 0.0
var mode := 0
var latest := Course.new()
## The number of the move, steer or stop that the next motion obeys, or 0.
var request := 0

var _facing := 0.0
var _keeps_facing := false
var _courses: Array[Course] = []


func set_gait(gait: ViewReader) -> void:
	speed = gait.speed
	mode = gait.mode
	_keeps_facing = gait.keeps_facing
	_facing = gait.heading * Frames.RADIANS_PER_HEADING


## Takes a stand, a path or a steer.
func set_motion(motion: ViewReader, tick_rate: int) -> void:
	if motion.kind == ViewReader.Kind.STAND:
		_facing = motion.heading * Frames.RADIANS_PER_HEADING
	latest = Course.new()
	latest.tick = motion.tick
	latest.start = motion.position
	latest.speed = speed
	latest.steered = motion.kind == ViewReader.Kind.STEER
	latest.heading = motion.heading
	latest.path = motion.points
	latest.height = motion.height
	latest.slope = motion.slope
	latest.heights = motion.heights
	latest.links = motion.links
	latest.facing = _facing
	latest.keeps_facing = _keeps_facing
	while not _courses.is_empty() and _courses[-1].tick >= latest.tick:
		_courses.pop_back()
	_courses.append(latest)
	while _courses.size() > 1 and latest.tick - _courses[1].tick > KEPT_SECONDS * tick_rate:
		_courses.pop_front()


## Follows the latest course that has begun by a tick, or else the first.
func pose_at(tick: float, tick_rate: int) -> HotbayPose:
	var i := _courses.size() - 1
	while i > 0 and _courses[i].tick > tick:
		i -= 1
	return _courses[i].pose_at(tick, tick_rate) if i >= 0 else HotbayPose.new()
