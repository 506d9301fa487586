extends "suite.gd"
## The test vectors of docs/protocol.md, but for those of datagrams and KCP.

const Frames := preload("../addons/hotbay/wire/frames.gd")
const JsonFields := preload("../addons/hotbay/wire/json_fields.gd")
const Reader := preload("../addons/hotbay/wire/reader.gd")
const Refusals := preload("../addons/hotbay/wire/refusals.gd")
const RoundTrips := preload("../addons/hotbay/net/round_trips.gd")
const Splitter := preload("../addons/hotbay/wire/splitter.gd")
const ViewReader := preload("../addons/hotbay/wire/view_reader.gd")

@onready var _vectors := JsonFields.parse(
		FileAccess.get_file_as_string(docs + "/protocol.md").get_slice("```json", 1).get_slice("```", 0).to_utf8_buffer())


func test_numbers_and_the_hello_match_the_vectors() -> void:
	for v: Dictionary in _some("uvarints"):
		equal(Frames.uvarint(_int(v, "value")), _bytes(v))
		equal(Reader.new(_bytes(v)).uvarint(), _int(v, "value"))
	for v: Dictionary in _some("varints"):
		equal(Reader.new(_bytes(v)).varint(), _int(v, "value"))
	var hello: Dictionary = _vectors["hello"]
	var no_cookie := _bytes(hello).slice(0, -8) + "0000000000000000".hex_decode()
	equal(Frames.hello(_int(hello, "link"), _int(hello, "received"), _bytes(hello, "token")), no_cookie)


func test_numbers_and_texts_keep_all_that_they_can() -> void:
	equal(Reader.new("ffffffffffffffffff01".hex_decode()).uvarint(), -1)
	equal(Reader.new("ffffffffffffffffff01".hex_decode()).varint(), -9223372036854775807 - 1)
	equal(JsonFields.id({"player": "18446744073709551615"}, "player"), -1)
	equal(Reader.to_text("efbbbf610062".hex_decode()), String.chr(0xfeff) + "a\ufffdb")


func test_frames_match_the_vectors() -> void:
	for v: Dictionary in _some("frames"):
		var stream := Splitter.new()
		for byte: int in _bytes(v):
			check(not stream.next(), "a part is no frame")
			stream.push([byte])
		check(stream.next(), "the whole is a frame")
		equal(stream.type, _int(v, "type"))
		var written := _write(v)
		if written.is_empty():
			_holds(v, _read(stream.type, Reader.new(stream.body)))
		else:
			equal(written, _bytes(v))


func test_a_games_code_is_taken_off_a_reason() -> void:
	var coded := Refusals.read(Reader.new("\u0003[code 7] a] b".to_utf8_buffer()))
	equal([coded.code, coded.game_code, coded.reason], ["by_module", 7, "a] b"])
	for reason: String in ["[code ] a", "[code -1] a", "[code 2147483648] a", "[code 7]", "7] a", ""]:
		var plain := Refusals.read(Reader.new(("\u0063" + reason).to_utf8_buffer()))
		equal([plain.code, plain.game_code, plain.reason], ["other", 0, reason])


func test_bad_frames_and_views_are_errors() -> void:
	for hex: String in _some("bad_frames"):
		var stream := Splitter.new()
		stream.push(hex.hex_decode())
		check(not stream.next() and not stream.error.is_empty(), hex + " is refused")
	for hex: String in _some("bad_views"):
		var reader := ViewReader.new(hex.hex_decode())
		while reader.next():
			pass
		check(not reader.error.is_empty(), hex + " is refused")


func test_views_hold_the_vectors_records() -> void:
	for v: Dictionary in _some("views"):
		var reader := ViewReader.new(_bytes(v))
		equal(reader.tick, _int(v, "tick"))
		for want: Dictionary in v["records"]:
			check(reader.next(), "there is a record")
			var kind: String = ViewReader.Kind.find_key(reader.kind)
			_holds(_fields(reader).merged({"record": kind.to_lower(), "slot": reader.slot}), want)
		check(not reader.next() and reader.error.is_empty(), "the records end")


func test_views_give_the_vectors_world() -> void:
	var world := HotbayWorld.new()
	world._start_session(false)
	for v: Dictionary in _some("views"):
		equal(world._apply(_bytes(v), 50 * _int(v, "tick")), "")
		for want: Dictionary in v["world"]:
			world._advance(50 * JsonFields.number(want, "at"))
			var pose := world.entities[_int(want, "entity")].pose
			near(pose.position.distance_to(_point(want)), 0)
			equal([Frames.heading_of(pose.facing), pose.moving], [_int(want, "facing"), want["moving"]])
	equal(world.entities.keys(), [7])
	equal([world.player.attributes, world.player.radius], [{"gold": -300}, 0.5])


func test_a_mangled_view_is_applied_or_refused() -> void:
	var random := RandomNumberGenerator.new()
	random.seed = 2
	var views := _some("views")
	var refused := 0
	for i: int in 600:
		var world := HotbayWorld.new()
		for v: Dictionary in views:
			var body := _bytes(v)
			if random.randf() < 0.5:
				body[random.randi_range(1, body.size() - 1)] = random.randi_range(0, 127)
			if world._apply(body, 0):
				refused += 1
				break
		for entity: HotbayEntity in world.entities.values():
			check(entity.position.is_finite(), "an entity is somewhere")
	check(refused > 0 and refused < 600, "some are refused")


static func _int(v: Dictionary, key: String) -> int:
	return int(JsonFields.number(v, key))


static func _bytes(v: Dictionary, key := "hex") -> PackedByteArray:
	return JsonFields.text(v, key).hex_decode()


static func _point(v: Dictionary) -> Vector2:
	return Vector2(JsonFields.number(v, "x"), JsonFields.number(v, "y"))


## Empty for a frame that this client does not send.
static func _write(v: Dictionary) -> PackedByteArray:
	match _int(v, "type"):
		Frames.ACK:
			return Frames.ack(_int(v, "received"))
		Frames.PING when v.has("stamp"):
			return Frames.ping(_int(v, "stamp") / 1000.0)
		Frames.MOMENT:
			return Frames.moment(_int(v, "due"), JsonFields.number(v, "seen"), _point(v))
		Frames.MESSAGE, Frames.REQUEST:
			return Frames.message(_int(v, "type"), _int(v, "id"), _bytes(v, "payload"))
		Frames.MOVE:
			return Frames.move(_point(v))
		Frames.STEER:
			return Frames.steer(Frames.heading_of((_int(v, "heading") - 512) * Frames.RADIANS_PER_HEADING))
		Frames.STOP:
			return Frames.stop()
	return []


static func _read(type: int, body: Reader) -> Dictionary:
	match type:
		Frames.PING:
			return {}
		Frames.CLOSE:
			return {"code": body.u8(), "received": body.uvarint(), "reason": Reader.to_text(body.rest())}
		Frames.PONG:
			var trips := RoundTrips.new()
			trips.take(body, 1510.3)
			return {"time": roundf(1000 * (trips.server_ahead + 1510.3 - 5)), "held": roundf(1000 * (10.3 - trips.median))}
		Frames.LATEST:
			return {"entity": body.uvarint(), "id": body.u16(), "payload": body.rest().hex_encode()}
		Frames.ANSWER:
			return {"number": body.uvarint(), "id": body.u16(), "payload": body.rest().hex_encode()}
		Frames.REFUSED:
			var head := {"number": body.uvarint(), "id": body.u16()}
			var error := Refusals.read(body)
			return head.merged({"code": Refusals.CODES.find(error.code), "reason": error.reason})
	return {"json": JsonFields.parse(body.rest())}


static func _fields(r: ViewReader) -> Dictionary:
	match r.kind:
		ViewReader.Kind.RESET:
			var p := r.place
			return {
				"scene": p.scene, "map": p.map, "tick_rate": p.tick_rate, "width": p.size.x, "height": p.size.y,
				"time_ms": p.unix_time * 1000, "map_version": p.map_version,
			}
		ViewReader.Kind.ENTER:
			var e := r.identity
			return {"entity": e.id, "kind": e.kind, "player": e.player_id, "name": e.name, "type": e.type, "realm": e.realm}
		ViewReader.Kind.CELL:
			return {"x": r.cell.x, "y": r.cell.y, "blocked": r.blocked}
		ViewReader.Kind.OWN:
			var o := r.own
			return {
				"x": o.x, "y": o.y, "heading": o.wanted, "flags": o.flags, "speed": o.speed, "number": o.taken,
				"points": [[o.end_x, o.end_y]],
			}
		ViewReader.Kind.ATTR:
			var kind := [TYPE_NIL, TYPE_INT, TYPE_FLOAT, TYPE_STRING, TYPE_PACKED_BYTE_ARRAY].find(typeof(r.value))
			var value: Variant = r.value
			if value is PackedByteArray:
				var bytes: PackedByteArray = value
				value = bytes.hex_encode()
			return {"name": r.name, "key": r.key, "kind": kind, "value": value}
	return {
		"x": r.position.x, "y": r.position.y, "heading": r.heading, "speed": r.speed, "mode": r.mode,
		"keeps_facing": r.keeps_facing, "number": r.number, "radius": r.radius,
		"points": Array(r.points).map(func(p: Vector2) -> Array: return [p.x, p.y]),
	}


func _some(key: String) -> Array:
	var list := JsonFields.list(_vectors, key)
	check(not list.is_empty(), "the page has " + key)
	return list


func _holds(whole: Dictionary, part: Dictionary) -> void:
	for key: String in part:
		equal(whole.get(key), part[key])
