extends RefCounted
## Tells the scene's tick by the times, in ms, at which view frames arrive. docs/motion.md gives its rules.

const SMOOTHING := 16.0
const MAX_DELAY_MS := 100.0
const EASE_MS := 1000.0
const MAX_EASED_MS := 250.0

var rate := 1
var round_trip_ms := 0.0

## Each is a local time of tick 0: by the frames that came soonest, for others, and for the player.
var _origin := 0.0
var _drawn_origin := 0.0
var _own_origin := 0.0
var _eased_at := 0.0
var _latest_tick := 0
## How long after the origin frames arrive on average, and by how much that varies.
var _late := 0.0
var _spread := 0.0


## Takes a frame with a reset record.
func start(now: float, tick: int) -> void:
	_latest_tick = tick
	_origin = now - tick * 1000.0 / rate
	jump(now)


## Takes any other frame that was sent at a tick.
func follow(now: float, tick: int) -> void:
	_ease(now)
	var origin := now - tick * 1000.0 / rate
	var late := clampf(origin - _origin, 0, MAX_DELAY_MS)
	_late += (late - _late) / SMOOTHING
	_spread += (absf(late - _late) - _spread) / SMOOTHING
	_origin = minf(origin, _origin + (origin - _origin) / SMOOTHING)
	_latest_tick = tick


func jump(now: float) -> void:
	_drawn_origin = _origin + delay_ms()
	_own_origin = _own_target()
	_eased_at = now


## How far behind the newest tick others are drawn.
func delay_ms() -> float:
	return minf(_late + 2 * _spread, MAX_DELAY_MS)


## The tick that a frame would have if it came now.
func newest(now: float) -> float:
	return maxf(_latest_tick, (now - _origin) * rate / 1000)


func drawn(now: float) -> float:
	_ease(now)
	return (now - _drawn_origin) * rate / 1000


func own(now: float) -> float:
	_ease(now)
	return maxf(_latest_tick, (now - _own_origin) * rate / 1000)


static func _towards(reading: float, target: float, share: float) -> float:
	return target if absf(target - reading) > MAX_EASED_MS else lerpf(reading, target, share)


func _own_target() -> float:
	return _origin - round_trip_ms - delay_ms() / 2 - 1000.0 / rate


func _ease(now: float) -> void:
	var share := clampf((now - _eased_at) / EASE_MS, 0, 1)
	_drawn_origin = _towards(_drawn_origin, _origin + delay_ms(), share)
	_own_origin = _towards(_own_origin, _own_target(), share)
	_eased_at = maxf(_eased_at, now)
