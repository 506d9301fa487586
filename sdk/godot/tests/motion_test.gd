extends "suite.gd"
## The rules of docs/motion.md, on a clock that the tests step. Their scene has a tick every 50 ms.

const Course := preload("../addons/hotbay/motion/course.gd")
const Frames := preload("../addons/hotbay/wire/frames.gd")
const Intent := preload("../addons/hotbay/motion/intent.gd")
const JsonFields := preload("../addons/hotbay/wire/json_fields.gd")
const Reader := preload("../addons/hotbay/wire/reader.gd")
const ViewReader := preload("../addons/hotbay/wire/view_reader.gd")
const Walker := preload("../addons/hotbay/motion/walker.gd")
const Walls := preload("../addons/hotbay/motion/walls.gd")

const TRIP_MS := 100.0


func test_walks_match_the_motion_vectors() -> void:
	var vectors := JsonFields.parse(FileAccess.get_file_as_bytes(docs + "/motion-vectors.json"))
	var walls := Walls.new()
	walls.map = _map_of(JsonFields.list(vectors, "map"))
	for walk: Dictionary in vectors["walks"]:
		_check_walk(walls, walk)


func _check_walk(walls: Walls, walk: Dictionary) -> void:
	var own := ViewReader.Own.new()
	own.x = walk["x"]
	own.y = walk["y"]
	own.height = JsonFields.number(walk, "height")
	own.speed = walk["speed"]
	var start := Walker.new(walls, int(JsonFields.number(walk, "tick_rate")))
	start.start(Course.new(), own)
	var inputs: Array[Intent] = []
	inputs.assign(JsonFields.list(walk, "inputs").map(_input_of))
	for want: Dictionary in walk["positions"]:
		var got := start.ahead(inputs, JsonFields.number(want, "tick"))
		near(got.x, JsonFields.number(want, "x"), 1e-6)
		near(got.y, JsonFields.number(want, "y"), 1e-6)
		near(got.height, JsonFields.number(want, "height"), 1e-6)
		equal(got.is_moving(), want["moving"])


func test_the_player_moves_in_the_frame_of_the_input_and_stops_at_a_closed_door() -> void:
	var world := _standing()
	world._apply([0, 0, 2, 3, 4, 1, 1], 0)
	check(world.is_blocked(Vector2i(4, 1)), "the door is closed")
	equal(_steer(world, 10).uvarint(), 3)
	check(world.player.pose.moving, "the player moves")
	check(_drawn_x(world, 26) > 1.55, "the player has moved")
	near(_drawn_x(world, 700), 3.875)


func test_a_refused_or_ignored_input_is_taken_back_without_a_snap() -> void:
	for end_ms: float in [200.0, 2 * TRIP_MS + 500]:
		var world := _standing()
		_steer(world, 0)
		if end_ms == 200:
			world._screen.prediction.forget(1, end_ms)
		near(_drawn_x(world, end_ms), 1.5 + 5 * end_ms / 1000)
		near(_drawn_x(world, end_ms + 100), 1.5 + 5 * end_ms / 1000 * exp(-1))
		near(_drawn_x(world, end_ms + 2000), 1.5)


func test_a_correction_is_blended_and_a_teleport_is_not() -> void:
	var world := _standing()
	world._apply(PackedByteArray([1]) + _stands(2.5, 0), 50)
	near(_drawn_x(world, 50), 1.5)
	near(_drawn_x(world, 150), 2.5 - exp(-1))
	world._apply(PackedByteArray([4]) + _stands(7.5, ViewReader.Own.PLACED), 200)
	near(_drawn_x(world, 200), 7.5)


func test_the_delay_follows_jitter_and_a_moment_tells_what_was_drawn() -> void:
	for jitter_ms: int in [0, 10, 40]:
		var world := _standing()
		for tick: int in range(1, 121):
			world._apply([tick], 50 * tick + tick % 2 * jitter_ms)
		check(1000 * world.delay >= jitter_ms and 1000 * world.delay <= 2 * jitter_ms, "the delay covers the jitter")
		_drawn_x(world, 6010)
		var moment := Reader.new(world._describe(null, 6060).slice(3))
		near(50 * (world.tick - moment.uvarint() / 256.0), 1000 * world.delay, 3)


static func _map_of(rows: Array) -> HotbayMap:
	var cells := "".join(PackedStringArray(rows))
	var blocked := PackedByteArray()
	blocked.resize((cells.length() >> 3) + 1)
	for i: int in cells.length():
		if cells[i] == "#":
			blocked[i >> 3] |= 1 << (i & 7)
	var height := float(rows.size())
	return HotbayMap.from_json({"width": cells.length() / height, "height": height, "blocked": Marshalls.raw_to_base64(blocked)})


static func _input_of(v: Dictionary) -> Intent:
	var kind: Intent.Kind = Intent.Kind[JsonFields.text(v, "kind").to_upper()]
	var input := Intent.new(kind)
	var to: Dictionary = v.get("to", {})
	input.height = JsonFields.number(v, "height")
	input.due = int(JsonFields.number(v, "due"))
	input.heading = int(JsonFields.number(v, "heading"))
	input.to = Vector2(JsonFields.number(to, "x"), JsonFields.number(to, "y"))
	input.angle = JsonFields.number(v, "angle")
	input.distance = JsonFields.number(v, "distance")
	input.speed = JsonFields.number(v, "speed")
	return input


## Steers towards +x as frame 1, and gives the body of its moment.
static func _steer(world: HotbayWorld, now: float) -> Reader:
	var input := Intent.new(Intent.Kind.STEER)
	input.number = 1
	return Reader.new(world._describe(input, now).slice(2))


static func _drawn_x(world: HotbayWorld, now: float) -> float:
	world._advance(now)
	return world.player.position.x


## A world at tick 0 and time 0, whose player stands at (1.5, 1.5) and walks 5 cells a second.
static func _standing() -> HotbayWorld:
	var world := HotbayWorld.new()
	var reset := PackedByteArray([0, 0, 8, 1, 115, 1, 109, 20, 10, 3, 0])
	var enter := PackedByteArray([0, 1, 6, 7, 1, 9, 0, 0, 0])
	world._apply(PackedByteArray([0]) + reset + enter + _stands(1.5, ViewReader.Own.PLACED), 0)
	world._set_map(_map_of(["..........", "..........", ".........."]), 0)
	world._screen.set_round_trip(TRIP_MS, true, 0)
	return world


## A stand record and an own record.
static func _stands(x: float, flags: int) -> PackedByteArray:
	var head := PackedByteArray([2, int(16 * x), 0, 24, 0, 0, 0, 3, 21])
	return head + PackedFloat64Array([x, 1.5]).to_byte_array() + PackedByteArray([0, flags, 0x80, 10, 0])


func test_walks_on_a_mesh_match_the_vectors() -> void:
	var vectors := JsonFields.parse(FileAccess.get_file_as_bytes(docs + "/mesh-vectors.json"))
	var json: Dictionary = vectors["map"]
	for walk: Dictionary in vectors["walks"]:
		var walls := Walls.new()
		walls.map = HotbayMap.from_json(json)
		for polygon: float in JsonFields.list(walk, "blocked"):
			walls.changed[Vector2i(int(polygon), 0)] = true
		_check_walk(walls, walk)


func test_a_move_and_a_view_on_a_mesh_match_the_vectors() -> void:
	var vectors := JsonFields.parse(FileAccess.get_file_as_bytes(docs + "/mesh-vectors.json"))
	var move: Dictionary = vectors["move"]
	equal(Frames.move_to(_point_of(move), JsonFields.number(move, "height")).hex_encode(), move["hex"])
	var view: Dictionary = vectors["view"]
	var world := HotbayWorld.new()
	equal(world._apply(JsonFields.text(view, "hex").hex_decode(), 0), "")
	check(world.place.is_mesh, "the map is a mesh")
	for want: Dictionary in view["poses"]:
		var got := world.entities[int(JsonFields.number(want, "entity"))].pose_at(JsonFields.number(want, "tick"))
		near(got.position.distance_to(_point_of(want)), 0, 2e-3)
		near(got.height, JsonFields.number(want, "height"))
		equal(got.link, JsonFields.number(want, "link"))
		equal(got.moving, want["moving"])
	var json: Dictionary = vectors["map"]
	world._set_map(HotbayMap.from_json(json), 0)
	world._advance(600)
	equal(world.player.pose.link, 1)
	equal(world.map.links[0].name, "Leap")


func _point_of(json: Dictionary) -> Vector2:
	return Vector2(JsonFields.number(json, "x"), JsonFields.number(json, "y"))
