extends RefCounted
## Runs the player's own entity ahead of the server, as docs/motion.md says. Whoever changes its clock, its walls or
## what is confirmed reads [method drawn_at] before, and calls [method blend_from] after.

const Course := preload("course.gd")
const Intent := preload("intent.gd")
const TickClock := preload("tick_clock.gd")
const ViewReader := preload("../wire/view_reader.gd")
const Walker := preload("walker.gd")
const Walls := preload("walls.gd")

const MAX_INPUTS := 256
const BLEND_MS := 100.0
const PATIENCE_MS := 500.0
const LEAST_OFFSET := 1e-4
## Stands for a drawn position where there is none.
const NOWHERE := Vector2.INF

var _clock: TickClock
var _walls: Walls
var _inputs: Array[Intent] = []
## The player at the latest tick that the server has told of; null before an own record.
var _confirmed: Walker
## What the drawn position had yet to make up, and when.
var _offset := Vector2.ZERO
var _offset_at := 0.0


func _init(clock: TickClock, walls: Walls) -> void:
	_clock = clock
	_walls = walls


func is_active() -> bool:
	return _confirmed != null and _walls.map != null


func reset() -> void:
	_inputs.clear()
	_confirmed = null
	_offset = Vector2.ZERO


## Takes a course of the server's, with the own record that came with it.
func confirm(course: Course, own: ViewReader.Own) -> void:
	while not _inputs.is_empty() and _inputs[0].number <= own.taken:
		_inputs.pop_front()
	_confirmed = Walker.new(_walls, _clock.rate)
	_confirmed.start(course, own)


## Notes that the confirmed course has held until a tick.
func hold_until(tick: int) -> void:
	if is_active():
		_confirmed.advance(tick)


## Predicts an input, and returns the tick at which it is due, or 0 if it is not predicted.
func add(input: Intent, now: float) -> int:
	if not is_active() or _inputs.size() == MAX_INPUTS:
		return 0
	# An input holds from the start of the tick under way, so that it shows at once.
	# A stop holds from its end, since the player would otherwise be drawn back.
	input.due = floori(_clock.own(now)) + (1 if input.kind == Intent.Kind.STOP else 0)
	if not _inputs.is_empty():
		input.due = maxi(input.due, _inputs[-1].due)
	input.expires_ms = now + 2 * _clock.round_trip_ms + PATIENCE_MS
	var drawn := drawn_at(now)
	_inputs.append(input)
	blend_from(drawn, now)
	return input.due


## Takes back what was predicted of a frame.
func forget(number: int, now: float) -> void:
	for i: int in _inputs.size():
		if _inputs[i].number == number:
			var drawn := drawn_at(now)
			_inputs.remove_at(i)
			blend_from(drawn, now)
			return


## The player as they are to be drawn, who face as their latest course has it unless they have walked since.
func pose(now: float, course: Course) -> HotbayPose:
	while not _inputs.is_empty() and now >= _inputs[0].expires_ms:
		forget(_inputs[0].number, now)
	var walker := _ahead(now)
	var facing := course.facing_along(walker.way)
	return HotbayPose.new(_blended(walker, now), facing, walker.is_moving(), walker.height, walker.link())


func drawn_at(now: float) -> Vector2:
	return _blended(_ahead(now), now) if is_active() else NOWHERE


## Keeps the drawn position at a point for now. From NOWHERE, it snaps to the predicted position.
func blend_from(drawn: Vector2, now: float) -> void:
	_offset = Vector2.ZERO
	_offset_at = now
	if is_active() and drawn != NOWHERE:
		_offset = drawn - drawn_at(now)


func _ahead(now: float) -> Walker:
	return _confirmed.ahead(_inputs, _clock.own(now))


func _blended(walker: Walker, now: float) -> Vector2:
	var offset := _offset * exp(-maxf(now - _offset_at, 0) / BLEND_MS)
	return Vector2(walker.x, walker.y) + (offset if offset.length() >= LEAST_OFFSET else Vector2.ZERO)
