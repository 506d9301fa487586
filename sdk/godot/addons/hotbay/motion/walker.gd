extends RefCounted
## The player's own entity at a tick, moved by the rules of docs/motion.md.
## It reckons in floats, since a Vector2's 32 bits would round otherwise than the server does.

const Course := preload("course.gd")
const Floors := preload("floors.gd")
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
## How many numbers a point of the path takes.
const POINT := 4

## By heading. Rounding makes the axes exact, and the tables the same on every platform.
static var _cosines := _table(func(angle: float) -> float: return cos(angle))
static var _sines := _table(func(angle: float) -> float: return sin(angle))

var x: float
var y: float
var height: float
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
## The x, y, height and link of each point that is still ahead. On the way to one whose height is NAN, the walker
## takes the ground's. Copies share it, so it is replaced and never changed.
var _path: PackedFloat64Array


func _init(walls: Walls, tick_rate: int) -> void:
	_walls = walls
	_tick_rate = tick_rate


## Starts from a course of the player's, and the own record that came with it.
func start(course: Course, own: ViewReader.Own) -> void:
	x = own.x
	y = own.y
	height = own.height
	_tick = course.tick
	_speed = own.speed
	_push_speed = course.speed
	_steers = course.steered or own.flags & ViewReader.Own.STEERS != 0
	_wanted = own.wanted
	_heading = course.heading
	_pushed = own.flags & ViewReader.Own.PUSHED != 0
	_dashes = own.flags & ViewReader.Own.DASHES != 0
	if _pushed:
		_path = [own.end_x, own.end_y, NAN, 0]
		return
	for i: int in course.path.size():
		_path.append_array([course.path[i].x, course.path[i].y])
		_path.append_array([course.heights[i], course.links[i]] if i < course.links.size() else [0, 0])


## The one that it is taking, or 0.
func link() -> int:
	return 0 if _path.is_empty() else int(_path[3])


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
	copy.height = height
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
	if link() != 0:
		return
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
	elif _walls.is_mesh():
		_walk_to(Frames.rounded_on_mesh(input.to.x), Frames.rounded_on_mesh(input.to.y), input.height)
	else:
		_walk_to(_off_borders(input.to.x), _off_borders(input.to.y), 0)


func _dash(input: Intent) -> void:
	var dx := cos(input.angle)
	var dy := sin(input.angle)
	var run := maxf(_walls.trace(x, y, height, dx, dy, input.distance + CLEARANCE).run - CLEARANCE, 0)
	var end := _walls.along(x, y, height, dx, dy, run)
	_path = [end.x, end.y, NAN, 0]
	_push_speed = input.speed
	_pushed = true
	_dashes = true


## Sets off if the straight line is clear. Any other way is for the server to find.
func _walk_to(goal_x: float, goal_y: float, goal_height: float) -> void:
	var dx := goal_x - x
	var dy := goal_y - y
	var length := sqrt(dx * dx + dy * dy)
	var end := _walls.trace(x, y, height, dx / maxf(length, TINY), dy / maxf(length, TINY), length)
	if end.run >= length and absf(end.height - goal_height) <= Floors.MAX_RISE:
		_path = [goal_x, goal_y, NAN, 0]
		_steers = false


## Picks the next heading, and returns how far it leads, up to the reach.
func _aim(reach: float) -> float:
	var run := _aim_on_mesh(reach) if _walls.is_mesh() else _aim_on_grid(reach)
	_steers = run > 0
	way = Vector2(_cosines[_heading], _sines[_heading])
	return run


## Tries the wanted heading, then that along the wall which is in its way, and so once more.
func _aim_on_mesh(reach: float) -> float:
	var heading := _wanted
	var needed := SLIDE_UNTIL if _heading != _wanted else LEAST_RUN
	for i: int in 3:
		if _cosines[(heading - _wanted) & 0xff] < SLIDE_COSINE:
			break
		var end := _look(heading, reach)
		if end.run - CLEARANCE >= needed:
			_heading = heading
			return minf(end.run - CLEARANCE, reach)
		heading = end.along_wall(_cosines[_wanted], _sines[_wanted])
		needed = LEAST_RUN
	return 0


func _look(heading: int, reach: float) -> Floors.End:
	return _walls.trace(x, y, height, _cosines[heading], _sines[heading], maxf(reach, SLIDE_UNTIL) + 2 * CLEARANCE)


func _aim_on_grid(reach: float) -> float:
	# The two axes around the wanted direction, the nearer first.
	var near := (_wanted + 32) & 0xc0
	var far := (near + (192 if (_wanted - near) & 0x80 else 64)) & 0xff
	var run := _try(_wanted, reach, SLIDE_UNTIL if _heading != _wanted else LEAST_RUN)
	for axis: int in [near, far]:
		if run == 0 and axis != _wanted and _cosines[(axis - _wanted) & 0xff] >= SLIDE_COSINE:
			run = _try(axis, reach, LEAST_RUN)
	return run


## Takes a heading if so many cells are free along it, and returns the run or 0.
func _try(heading: int, reach: float, needed: float) -> float:
	var room := _look(heading, reach).run - CLEARANCE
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
			var end := _walls.along(x, y, height, _cosines[_heading], _sines[_heading], run)
			x = end.x
			y = end.y
			height = end.height
			left -= run
			continue
		left -= _stride(reach)
		if (_pushed or _steers) and _path.is_empty():
			_pushed = false
			_dashes = false
			_heading = _wanted
			return


## Goes towards the path's next point, and returns how far.
func _stride(reach: float) -> float:
	var dx := _path[0] - x
	var dy := _path[1] - y
	var rise := _path[2] - height
	var length := Course.leg_length(dx, dy, rise, link())
	if (dx != 0 or dy != 0) and not _pushed:
		way = Vector2(dx, dy)
	var arrives := length <= reach + TINY
	var run := length if arrives else reach
	var share := 1.0 if arrives else reach / length
	if not is_nan(rise):
		height += rise * share
	elif length > 0:
		height = _walls.along(x, y, height, dx / length, dy / length, run).height
	x = _path[0] if arrives else x + dx * share
	y = _path[1] if arrives else y + dy * share
	if arrives:
		_path = _path.slice(POINT)
	return run
