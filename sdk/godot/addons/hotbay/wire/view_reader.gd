extends RefCounted
## Reads a view frame record by record. After [method next], the fields of the record's kind hold.

const Frames := preload("frames.gd")
const Reader := preload("reader.gd")

## The first seven have the numbers of their ops, and the others 8 plus those of their sub-ops.
enum Kind { LEAVE = 1, STAND, PATH, STEER, GAIT, ATTR, REQUEST, RESET, ENTER, CELL, OWN, BODY, STEP }

## The sub-op of a stand, a path or a steer on a mesh.
const MESH_COURSE := 6
const MAX_SLOT := (1 << 20) - 1
const MAX_INT32 := 0x7fffffff
const MAX_MAP_SIDE := 4096.0

var tick: int
var kind := Kind.LEAVE
var slot: int
## Why the frame is malformed, or empty.
var error: String:
	get:
		return _frame.error

## Of a stand, a path or a steer. A gait has a heading too.
var position: Vector2
var heading: int
var points: PackedVector2Array
## The same on a mesh, where each point has a height and a link.
var height: float
var slope: float
var heights: PackedFloat32Array
var links: PackedInt32Array
## Of a gait.
var speed: float
var mode: int
var keeps_facing: bool
## Of an attr. The value is null if it is deleted.
var name: String
var key: String
var value: Variant
## Of a request.
var number: int
## Of a body.
var radius: float
## Of a cell.
var cell: Vector2i
var blocked: bool

var place: HotbayPlace
var identity: Identity
var own: Own

var _frame: Reader


func _init(body: PackedByteArray) -> void:
	_frame = Reader.new(body)
	tick = _frame.at_most(1 << 53)


func next() -> bool:
	while _frame.left() > 0:
		var head := _frame.at_most(MAX_SLOT << 3 | 7)
		slot = head >> 3
		if head & 7 != 0:
			kind = (head & 7) as Kind
			_read_plain()
			return error.is_empty()
		var sub_op := _frame.u8()
		var body := Reader.new(_frame.sized())
		if Kind.RESET + sub_op <= Kind.STEP:
			kind = (Kind.RESET + sub_op) as Kind
			_read_sized(body)
		elif sub_op != MESH_COURSE or not _read_mesh_course(body):
			continue
		if body.error:
			_frame.fail(body.error)
		return error.is_empty()
	return false


func _read_plain() -> void:
	match kind:
		Kind.STAND, Kind.STEER:
			_start_course(_frame.position(), 0)
			heading = _frame.u8()
		Kind.PATH:
			_start_course(_frame.position(), 0)
			_read_points()
		Kind.GAIT:
			speed = _frame.at_most(MAX_INT32) / 256.0
			mode = _frame.u8()
			keeps_facing = _frame.u8() & 1 != 0
			heading = _frame.u8()
		Kind.ATTR:
			name = _frame.text()
			key = _frame.text()
			value = _read_value()
		Kind.REQUEST:
			number = _frame.uvarint()


func _start_course(at: Vector2, at_height: float) -> void:
	position = at
	height = at_height
	slope = 0
	points = []
	heights = []
	links = []


## Reports whether it knows the kind of course.
func _read_mesh_course(body: Reader) -> bool:
	var op := body.u8()
	if body.error.is_empty() and (op < Kind.STAND or op > Kind.STEER):
		return false
	kind = op as Kind
	var at := _read_place_after(body, Vector3.ZERO)
	_start_course(Vector2(at.x, at.z), at.y)
	if kind != Kind.PATH:
		heading = body.u8()
		slope = body.varint() / 1024.0 if kind == Kind.STEER else 0.0
		return true
	for i: int in body.at_most(body.left() >> 2):
		at = _read_place_after(body, at)
		points.append(Vector2(at.x, at.z))
		heights.append(at.y)
		links.append(body.at_most(MAX_INT32))
	return true


static func _read_place_after(body: Reader, from: Vector3) -> Vector3:
	var across := body.varint()
	var down := body.varint()
	var at := from + Vector3(across, body.varint(), down) / Frames.PLACE_STEPS
	if at.abs()[at.abs().max_axis_index()] > Frames.MAX_COORDINATE:
		body.fail("a place is on no map")
	return at


func _read_points() -> void:
	var point := position
	for i: int in _frame.at_most(_frame.left() >> 1):
		var across := _frame.varint()
		point += Vector2(across, _frame.varint()) / Reader.UNITS_PER_CELL
		points.append(point)


func _read_value() -> Variant:
	match _frame.u8():
		0:
			return null
		1:
			return _frame.varint()
		2:
			return _frame.f64()
		3:
			return _frame.text()
		4:
			return _frame.sized()
	_frame.fail("an attribute is of an unknown kind")
	return null


func _read_sized(body: Reader) -> void:
	match kind:
		Kind.RESET:
			_read_place(body)
		Kind.ENTER:
			identity = Identity.new(body)
		Kind.CELL:
			cell.x = body.at_most(MAX_INT32)
			cell.y = body.at_most(MAX_INT32)
			blocked = body.u8() != 0
		Kind.OWN:
			own = Own.new()
			own.read(body)
		Kind.BODY:
			radius = body.at_most(MAX_INT32) / 256.0


func _read_place(body: Reader) -> void:
	place = HotbayPlace.new()
	place.scene = body.text()
	place.map = body.text()
	place.tick_rate = body.at_most(MAX_INT32)
	place.size.x = body.at_most(MAX_INT32)
	place.size.y = body.at_most(MAX_INT32)
	place.unix_time = body.uvarint() / 1000.0
	place.is_mesh = body.left() > 0 and body.u8() & 1 != 0
	place.map_version = body.text() if body.left() > 0 else ""
	if place.tick_rate == 0:
		body.fail("a reset record has no tick rate")


## The fields of an enter record.
class Identity:
	var id: int
	var kind: int
	var player_id: int
	var name: String
	var type: String
	var realm: String

	func _init(body: Reader) -> void:
		id = body.uvarint()
		kind = body.u8()
		player_id = body.uvarint()
		name = body.text()
		type = body.text()
		realm = body.text()


## The fields of an own record. Its points are floats, since a Vector2 has only 32 bits.
class Own:
	enum { PUSHED = 1, DASHES = 2, STEERS = 4, PLACED = 8, ON_MESH = 16 }

	var x: float
	var y: float
	var height: float
	var wanted: int
	var flags: int
	var speed: float
	var taken: int
	var end_x: float
	var end_y: float

	func read(body: Reader) -> void:
		x = _coordinate(body)
		y = _coordinate(body)
		wanted = body.u8()
		flags = body.u8()
		speed = body.at_most(MAX_INT32) / 256.0
		taken = body.uvarint()
		if flags & PUSHED:
			end_x = _coordinate(body)
			end_y = _coordinate(body)
		if flags & ON_MESH:
			height = _coordinate(body)
		elif min(x, y, end_x, end_y) < 0 or max(x, y, end_x, end_y) > MAX_MAP_SIDE:
			body.fail("the player is on no map")

	static func _coordinate(body: Reader) -> float:
		var cells := body.f64()
		if not absf(cells) <= Frames.MAX_COORDINATE:
			body.fail("the player is on no map")
		return cells
