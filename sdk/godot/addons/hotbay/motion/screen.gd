extends RefCounted
## Decides where entities are drawn, and remembers what the game has read, so that the server can look back to it.

const Frames := preload("../wire/frames.gd")
const Intent := preload("intent.gd")
const Prediction := preload("prediction.gd")
const TickClock := preload("tick_clock.gd")
const Track := preload("track.gd")
const Walls := preload("walls.gd")

## For so long, what was last read counts as what the player sees.
const SHOWN_FOR_MS := 100.0

var predicts := true
var clock := TickClock.new()
var walls := Walls.new()
var prediction := Prediction.new(clock, walls)
## The player's; null while there is none in this session.
var own_track: Track
## The newest tick as of the latest frame of the game's.
var tick := 0.0

var _now := 0.0
var _drawn_tick := 0.0
var _own_pose := HotbayPose.new()
var _shown_tick := 0.0
var _shown_position := Vector2.ZERO
var _shown_at := -INF


## Works out what there is to draw.
func advance(now: float) -> void:
	_now = now
	tick = clock.newest(now)
	_drawn_tick = clock.drawn(now) if predicts else tick
	_pose_player()


## Gives the pose to draw, and notes that the game has read this moment.
func show(track: Track) -> HotbayPose:
	_note_shown()
	return _own_pose if track == own_track else track.pose_at(_drawn_tick, clock.rate)


## Forgets what was read, as after a teleport.
func forget_shown() -> void:
	_shown_at = -INF


func set_map(map: HotbayMap, now: float) -> void:
	advance(now)
	walls.map = map
	prediction.blend_from(_own_pose.position, now)


## A session's first round trip is taken at once, and later ones gently.
func set_round_trip(trip_ms: float, first: bool, now: float) -> void:
	var drawn := prediction.drawn_at(now)
	clock.round_trip_ms = trip_ms
	if first:
		clock.jump(now)
	prediction.blend_from(drawn, now)


## The moment frame that goes before a numbered frame, whose input it predicts unless that is null.
func describe(input: Intent, now: float) -> PackedByteArray:
	if now - _shown_at > SHOWN_FOR_MS:
		advance(now)
		_note_shown()
	var due := 0
	if input != null and prediction.is_active():
		due = prediction.add(input, now)
		advance(now)
	return Frames.moment(due, _shown_tick, _shown_position)


func _note_shown() -> void:
	_shown_tick = _drawn_tick
	_shown_position = _own_pose.position
	_shown_at = _now


func _pose_player() -> void:
	if own_track == null:
		return
	if prediction.is_active():
		_own_pose = prediction.pose(_now, own_track.latest)
	else:
		_own_pose = own_track.pose_at(tick, clock.rate)
