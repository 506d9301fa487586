extends RefCounted
## Writes the client's frames. A frame is: uvarint size, u8 type, body.

enum {
	ACK = 1,
	PING = 2,
	CLOSE = 3,
	PONG = 4,
	MOMENT = 5,
	VIEW = 16,
	LATEST = 17,
	MESSAGE = 32,
	REFUSED = 33,
	MOVE = 34,
	STEER = 35,
	STOP = 36,
	STATUS = 37,
	HANDOVER = 38,
	REQUEST = 39,
	ANSWER = 40,
	MOVE_TO = 41,
}

const FIRST_NUMBERED := 32
const RADIANS_PER_HEADING := PI / 128
## On a mesh, places are told in so many steps to a unit, and lie within so far of zero.
const PLACE_STEPS := 32.0
const MAX_COORDINATE := 2097152.0


static func hello(link: int, received: int, token: PackedByteArray) -> PackedByteArray:
	var bytes := PackedByteArray()
	bytes.resize(12)
	bytes.encode_u32(0, link)
	bytes.encode_u64(4, received)
	return bytes + token + PackedByteArray([0, 0, 0, 0, 0, 0, 0, 0])


static func ack(received: int) -> PackedByteArray:
	return _frame(ACK, uvarint(received))


static func ping(now_ms: float) -> PackedByteArray:
	return _frame(PING, uvarint(roundi(now_ms * 1000)))


static func pong() -> PackedByteArray:
	return _frame(PONG, [])


static func bye() -> PackedByteArray:
	return _frame(CLOSE, [1, 0])


static func moment(due: int, seen: float, at: Vector2) -> PackedByteArray:
	var point := PackedFloat32Array([at.x, at.y]).to_byte_array()
	return _frame(MOMENT, uvarint(due) + uvarint(roundi(maxf(seen, 0) * 256)) + point)


static func latest(id: int, payload: PackedByteArray) -> PackedByteArray:
	return _frame(LATEST, uvarint(0) + _u16(id) + payload)


## The type is MESSAGE or REQUEST.
static func message(type: int, id: int, payload: PackedByteArray) -> PackedByteArray:
	return _frame(type, _u16(id) + payload)


static func move(to: Vector2) -> PackedByteArray:
	return _frame(MOVE, _u16(units(to.x)) + _u16(units(to.y)))


static func move_to(to: Vector2, height: float) -> PackedByteArray:
	var body := PackedByteArray()
	for value: float in [to.x, to.y, height]:
		var steps := roundi(rounded_on_mesh(clampf(value, -MAX_COORDINATE, MAX_COORDINATE)) * PLACE_STEPS)
		body += uvarint(2 * steps if steps >= 0 else -2 * steps - 1)
	return _frame(MOVE_TO, body)


static func rounded_on_mesh(value: float) -> float:
	return floorf(value * PLACE_STEPS + 0.5) / PLACE_STEPS


static func steer(heading: int) -> PackedByteArray:
	return _frame(STEER, [heading])


static func stop() -> PackedByteArray:
	return _frame(STOP, [])


static func heading_of(radians: float) -> int:
	return roundi(fposmod(radians, TAU) / RADIANS_PER_HEADING) & 0xff


## Sixteenths of a cell.
static func units(cells: float) -> int:
	return roundi(clampf(cells * 16, 0, 0xffff))


## The value must not be negative.
static func uvarint(value: int) -> PackedByteArray:
	var bytes := PackedByteArray()
	while value >= 0x80:
		bytes.append((value & 0x7f) | 0x80)
		value >>= 7
	bytes.append(value)
	return bytes


static func _u16(value: int) -> PackedByteArray:
	return [value & 0xff, value >> 8]


static func _frame(type: int, body: PackedByteArray) -> PackedByteArray:
	return uvarint(1 + body.size()) + PackedByteArray([type]) + body
