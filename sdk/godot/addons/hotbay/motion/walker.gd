extends RefCounted
## The player's own entity at a tick, moved by the rules of docs/motion.md.
## It reckons in floats, since a Vector2's 32 bits would round otherwise than the server does.

const Course := preload("course.gd")
const Frames := preload("../wire/frames.gd")
const Intent := preload("intent.gd")
const ViewReader := preload("../wire/view_reader.gd")
const Walker := preload("walker.gd")
const Walls := preload("walls.gd")

const CLEARANCE := 1.0 / 8
const LEAST_RUN := 1.0 / 64
const SLIDE_COSINE := 0.3
const SLIDE_UNTIL := 0.5
const TINY := 1e-9

## By heading. Rounding makes the axes exact, and the tables the same on every platform.
static var _cosines := _table(func(angle: float) -> float: return cos(angle))
static var _sines := _table(func(angle: float) -> float: return sin(angle))

var x: float
var y: float
## The direction in which it has last walked.
var way: Vector2

var _walls: Walls
var _tick_rate: int
var _tick: float
var _speed: float
var _push_speed: float
## One who steers does so for the wanted heading, on the other, as soon as no push is under way.
var _steers: bool
var _wanted: int
var _heading: int
var _pushed: bool
var _dashes: bool
## The x and y of each point that is still ahead. Copies share it, so it is replaced and never changed.
var _path: PackedFloat64Array


func _init(walls: Walls, tick_rate: int) -> void:
	_walls = walls
	_tick_rate = tick_rate


## Starts from a course of the player's, and the own record that came with it.
func start(course: Course, own: ViewReader.Own) -> void:
	x = own.x
	y = own.y
	_tick = course.tick
	_speed = own.speed
	_push_speed = course.speed
	_steers = course.steered or own.flags & ViewReader.Own.STEERS != 0
	_wanted = own.wanted
	_heading = course.heading
	_pushed = own.flags & ViewReader.Own.PUSHED != 0
	_dashes = own.flags & ViewReader.Own.DASHES != 0
	if _pushed:
		_path = [own.end_x, own.end_y]
		return
	for point: Vector2 in course.path:
		_path.append_array([point.x, point.y])


func is_moving() -> bool:
	return (_steers or not _path.is_empty()) and _pace() > 0


## A copy at a later tick, after those of the inputs that are due by then.
func ahead(inputs: Array[Intent], tick: float) -> Walker:
	var copy := _copy()
	for input: Intent in inputs:
		if input.due > tick:
			break
		copy.advance(input.due)
		copy._obey(input)
	copy.advance(tick)
	return copy


## Moves on to a later tick. Once that has had a fraction, the walker is only good for drawing.
func advance(tick: float) -> void:
	while _tick < tick and is_moving():
		var share := minf(tick - _tick, 1)
		_walk(share * _pace() / _tick_rate)
		_tick += share
	_tick = maxf(_tick, tick)


static func _table(of_angle: Callable) -> PackedFloat64Array:
	var table := PackedFloat64Array()
	for heading: int in 256:
		var exact: float = of_angle.call(heading * Frames.RADIANS_PER_HEADING)
		table.append(roundf(exact * 1e12) / 1e12)
	return table


static func _off_borders(cells: float) -> float:
	var rounded := Frames.units(cells) / 16.0
	return maxf(rounded, floorf(rounded) + 1 / 16.0)


func _copy() -> Walker:
	var copy := Walker.new(_walls, _tick_rate)
	copy.x = x
	copy.y = y
	copy.way = way
	copy._tick = _tick
	copy._speed = _speed
	copy._push_speed = _push_speed
	copy._steers = _steers
	copy._wanted = _wanted
	copy._heading = _heading
	copy._pushed = _pushed
	copy._dashes = _dashes
	copy._path = _path
	return copy


func _pace() -> float:
	return _push_speed if _pushed else _speed


func _obey(input: Intent) -> void:
	if input.kind == Intent.Kind.DASH:
		_dash(input)
	elif _pushed:
		if _dashes and input.kind != Intent.Kind.MOVE:
			_steers = input.kind == Intent.Kind.STEER
			_wanted = input.heading
	elif input.kind == Intent.Kind.STOP:
		_path = []
		_steers = false
	elif input.kind == Intent.Kind.STEER:
		_path = []
		_wanted = input.heading
		_heading = input.heading
		_aim(CLEARANCE)
	else:
		_walk_to(_off_borders(input.to.x), _off_borders(input.to.y))


func _dash(input: Intent) -> void:
	var dx := cos(input.angle)
	var dy := sin(input.angle)
	var run := maxf(_walls.cast(x, y, dx, dy, input.distance + CLEARANCE) - CLEARANCE, 0)
	_path = [x + dx * run, y + dy * run]
	_push_speed = input.speed
	_pushed = true
	_dashes = true


## Sets off if the straight line is clear. Any other way is for the server to find.
func _walk_to(goal_x: float, goal_y: float) -> void:
	var dx := goal_x - x
	var dy := goal_y - y
	var length := sqrt(dx * dx + dy * dy)
	if length == 0 or _walls.cast(x, y, dx / length, dy / length, length) >= length:
		_path = [goal_x, goal_y]
		_steers = false


## Picks the next heading, and returns how far it leads, up to the reach.
func _aim(reach: float) -> float:
	# The two axes around the wanted direction, the nearer first.
	var near := (_wanted + 32) & 0xc0
	var far := (near + (192 if (_wanted - near) & 0x80 else 64)) & 0xff
	var run := _try(_wanted, reach, SLIDE_UNTIL if _heading != _wanted else LEAST_RUN)
	for axis: int in [near, far]:
		if run == 0 and axis != _wanted and _cosines[(axis - _wanted) & 0xff] >= SLIDE_COSINE:
			run = _try(axis, reach, LEAST_RUN)
	_steers = run > 0
	way = Vector2(_cosines[_heading], _sines[_heading])
	return run


## Takes a heading if so many cells are free along it, and returns the run or 0.
func _try(heading: int, reach: float, needed: float) -> float:
	var limit := maxf(reach, SLIDE_UNTIL) + 2 * CLEARANCE
	var room := _walls.cast(x, y, _cosines[heading], _sines[heading], limit) - CLEARANCE
	if room < needed:
		return 0
	_heading = heading
	return minf(room, reach)


## Covers one tick's distance, in strides of at most a cell.
func _walk(left: float) -> void:
	while left > TINY and is_moving():
		var reach := minf(left, 1)
		if _path.is_empty():
			var run := _aim(reach)
			x += _cosines[_heading] * run
			y += _sines[_heading] * run
			left -= run
			continue
		left -= _stride(reach)
		if _pushed and _path.is_empty():
			_pushed = false
			_dashes = false
			_heading = _wanted
			return


## Goes towards the path's next point, and returns how far.
func _stride(reach: float) -> float:
	var dx := _path[0] - x
	var dy := _path[1] - y
	var length := sqrt(dx * dx + dy * dy)
	if length > 0 and not _pushed:
		way = Vector2(dx, dy)
	if length > reach + TINY:
		x += dx * (reach / length)
		y += dy * (reach / length)
		return reach
	x = _path[0]
	y = _path[1]
	_path = _path.slice(2)
	return length
