class_name HotbayClient
extends Node
## A player's connection to a Hotbay realm. It outlives outages and restarts, and follows the player to a mirror and back.
##
## Add it to the tree, connect its signals and those of [member world], and await [method log_in]. It works also while
## the tree is paused, and leaves the realm when it leaves the tree.

signal state_changed(state: State)
## The last signal after [method log_in]. After [method close], the error's code is "bye".
signal closed(error: HotbayError)
## Any message, as bytes. [method on] gives one type of message, decoded.
signal message_received(id: int, payload: PackedByteArray)
## Any latest-wins message, with the ID of the entity that it is about, which may not be in view.
signal latest_received(id: int, payload: PackedByteArray, entity_id: int)
## A message that the class given to [method on] or [method on_latest] could not decode.
signal undecodable(id: int, payload: PackedByteArray)
## A message or a move was not obeyed. The number is the one that sending it returned.
signal refused(error: HotbayError, id: int, number: int)
## The player's standing with matches. The code says why a ticket has ended without one.
signal status_changed(status: String, activity: String, code: String)
## The realm is full, and the login has this place in its queue. [method log_in] waits there only if this is connected.
signal queued(place: int)

enum State { CLOSED, CONNECTING, PLAYING, RESUMING, TRAVELLING, CLOSING }

const Connection := preload("net/connection.gd")
const Fetch := preload("net/fetch.gd")
const Frames := preload("wire/frames.gd")
const Intent := preload("motion/intent.gd")
const JsonFields := preload("wire/json_fields.gd")
const MapLoader := preload("net/map_loader.gd")
const Outbox := preload("net/outbox.gd")
const Reader := preload("wire/reader.gd")
const Realm := preload("net/realm.gd")
const Refusals := preload("wire/refusals.gd")
const Schema := preload("wire/schema.gd")
const Traveller := preload("net/traveller.gd")

const MAX_PAYLOAD := 64 << 10
const MAX_LATEST_PAYLOAD := 1 << 10
## The ID by which a refusal names a move, a steer or a stop.
const MOVE_ID := 9
const REQUEST_SECONDS := 10.0

## The game's build number; a realm may demand a minimum.
@export var build := 1
## Predicts the player, and draws others a little behind. If false, all are drawn as the server last told of them.
@export var predict := true
## How long the client tries to come back after it has lost its session. 0 turns that off.
@export var comeback_seconds := 300.0
## Further addresses of the same realm, which are tried in turn.
@export var other_urls: Array[String] = []

## For a private certificate. A web export ignores it.
var tls_options: TLSOptions
var world := HotbayWorld.new()
var account: HotbayAccount
## Logs the same player in again, by [method HotbayLogin.token], until it is revoked. Keep it as you would a password.
var login_token: String:
	get:
		return _realm.login_token
var state := State.CLOSED
## The player's ID and name, from the latest login.
var player_id := 0
var player_name := ""
var on_mirror := false
## The seconds to the server and back, with the wait for a frame; 0 until they have been measured.
var round_trip := 0.0

## Null while the client is closed.
var _connection: Connection
var _realm := Realm.new()
var _schema := Schema.new()
var _login_fetch := Fetch.new()
var _map_fetch := Fetch.new()
var _maps: MapLoader
var _arrival: Arrival
var _server_ahead_ms := NAN
var _page_hidden: JavaScriptObject


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	# The world moves on before any node draws it.
	process_priority = -1000
	account = HotbayAccount.new(_realm)
	add_child(_realm, false, INTERNAL_MODE_FRONT)
	add_child(_login_fetch, false, INTERNAL_MODE_FRONT)
	add_child(_map_fetch, false, INTERNAL_MODE_FRONT)


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			_listen_to_page("addEventListener")
		NOTIFICATION_EXIT_TREE:
			_listen_to_page("removeEventListener")
			# The nodes that listen may be on their way out too.
			set_block_signals(true)
			_leave_now()
			set_block_signals(false)


func _process(_delta: float) -> void:
	var connection := _connection
	if connection == null:
		return
	var now := _now_ms()
	if state == State.PLAYING:
		world._advance(now)
	connection.poll(now)
	if connection == _connection and connection.session != null:
		var map := _maps.poll(connection.session.grant.url, world._unmapped(), now)
		if map != null:
			world._set_map(map, now)
	_update_state()


## Logs in at a server's --http address. Gives null once [member world] shows the player, or else why that failed.
## A client that has closed can log in again.
func log_in(url: String, login: HotbayLogin) -> HotbayError:
	if _connection != null or not is_inside_tree():
		return HotbayError.new("bad_call", "log_in needs a client that is closed, and that add_child has put in the tree")
	if tls_options != null:
		_login_fetch.set_tls_options(tls_options)
		_map_fetch.set_tls_options(tls_options)
	_maps = MapLoader.new(_map_fetch)
	_realm.urls.assign([url] + other_urls)
	_realm.login_token = ""
	_realm.tls = tls_options
	var traveller := Traveller.new(_login_fetch, _realm, login)
	traveller.build = build
	traveller.comeback_ms = 1000 * comeback_seconds
	traveller.may_queue = queued.has_connections()
	traveller.queued.connect(queued.emit)
	_connection = Connection.new(traveller, _realm)
	_connection.session_started.connect(_start_session)
	_connection.frame_received.connect(_obey)
	_connection.abandoned.connect(refused.emit)
	_arrival = Arrival.new()
	var arrived := _arrival.ended
	_update_state()
	return await arrived


## Delivers what was sent, waits up to 5 s for the last answers, and leaves. It need not be awaited.
func close() -> void:
	var connection := _connection
	if connection == null:
		return
	connection.leave(_now_ms())
	_update_state()
	if connection == _connection:
		await closed


## Opens a new link now, where the client would take three heartbeats to notice that the old one is dead.
func network_changed() -> void:
	if _connection != null and _connection.session != null:
		_connection.session.drop_link(_now_ms())


## What the server's clock shows, in seconds since 1970 UTC. Until the first round trip, it is this machine's.
func server_time() -> float:
	return Time.get_unix_time_from_system() if is_nan(_server_ahead_ms) else (_now_ms() + _server_ahead_ms) / 1000


## The signal that brings each message of a generated class: [code]client.on(Messages.ChatMsg).connect(_show)[/code].
func on(type: Script) -> Signal:
	return _schema.route(type).received


## As [method on], for a latest-wins message. The signal also brings the ID of its entity.
func on_latest(type: Script) -> Signal:
	return _schema.route(type).latest_received


## Sends a generated message, or keeps it until a link is up, and returns its number in the session.
## A latest-wins message has the number 0. So has one that cannot be sent, and an error is logged for that.
func send(message: Object) -> int:
	if not _allows(Schema.fault_of(message)):
		return 0
	if Schema.is_latest(message):
		send_latest_bytes(Schema.id_of(message), Schema.encode(message))
		return 0
	return send_bytes(Schema.id_of(message), Schema.encode(message))


## As [method send], for a message that no schema describes.
func send_bytes(id: int, payload := PackedByteArray()) -> int:
	return _send_message(id, payload, null)


## Sends a latest-wins message of at most 1 KiB. It is never sent again, and is dropped if the link is down or behind.
func send_latest_bytes(id: int, payload := PackedByteArray()) -> void:
	if _allows(_fault_of(id, payload, MAX_LATEST_PAYLOAD)) and _connection.session != null:
		_connection.session.offer(Frames.latest(id, payload))


## As [method send], for a message whose handler gives these numbers to Entity.Dash. The dash is drawn at once.
func send_dash(message: Object, angle: float, distance: float, speed: float) -> int:
	var fault := Schema.fault_of(message)
	if not is_finite(angle + distance + speed) or distance < 0 or speed <= 0:
		fault = "a dash needs an angle, a distance and a speed above 0"
	if not _allows(fault):
		return 0
	var input := Intent.new(Intent.Kind.DASH)
	input.angle = angle
	input.distance = distance
	input.speed = speed
	return _send_message(Schema.id_of(message), Schema.encode(message), input)


## Sends a generated message, and waits so many seconds for its answer or its refusal.
func request(message: Object, timeout := REQUEST_SECONDS) -> HotbayAnswer:
	var fault := Schema.fault_of(message)
	if fault:
		return HotbayAnswer.new(Refusals.of("bad_call", fault))
	var answer := await request_bytes(Schema.id_of(message), Schema.encode(message), timeout)
	Schema.decode_answer(message, answer)
	return answer


## As [method request], for a message that no schema describes.
func request_bytes(id: int, payload := PackedByteArray(), timeout := REQUEST_SECONDS) -> HotbayAnswer:
	var fault := _fault_of(id, payload, MAX_PAYLOAD)
	if fault:
		return HotbayAnswer.new(Refusals.of("bad_call", fault))
	var number := _queue(id, Frames.message(Frames.REQUEST, id, payload), null)
	return await _connection.requests.wait(number, id, _now_ms() + 1000 * timeout)


## Asks to walk to a point, in cells, by a path that the server finds.
## On a mesh it takes the floor that is nearest to the player's height.
func move(to: Vector2) -> int:
	if world.player != null and world.place.is_mesh:
		return move_3d(Vector3(to.x, world.player.pose_at(world.tick).height, to.y))
	var input := Intent.new(Intent.Kind.MOVE)
	input.to = to
	return _send_input(Frames.move(to), input) if _allows_finite(to.x + to.y) else 0


## As [method move], for a point of a navigation mesh in the editor's coordinates.
func move_3d(to: Vector3) -> int:
	var input := Intent.new(Intent.Kind.MOVE)
	input.to = Vector2(to.x, to.z)
	input.height = to.y
	return _send_input(Frames.move_to(input.to, to.y), input) if _allows_finite(to.x + to.y + to.z) else 0


## Asks to keep walking one way, in radians from +x towards +y, as [method Vector2.angle] gives them.
func steer(radians: float) -> int:
	var input := Intent.new(Intent.Kind.STEER)
	input.heading = Frames.heading_of(radians)
	return _send_input(Frames.steer(input.heading), input) if _allows_finite(radians) else 0


## Asks to stand still.
func stop() -> int:
	return _send_input(Frames.stop(), Intent.new(Intent.Kind.STOP))


## The clock of all timeouts, which Engine.time_scale does not touch.
func _now_ms() -> float:
	return Time.get_ticks_usec() / 1000.0


static func _allows(fault: String) -> bool:
	if fault:
		push_error("Hotbay: " + fault)
	return fault.is_empty()


static func _allows_finite(number: float) -> bool:
	return _allows("" if is_finite(number) else "a point or an angle must be finite, and not %s" % number)


## Why a message cannot be sent, or empty.
func _fault_of(id: int, payload: PackedByteArray, max_payload: int) -> String:
	if _connection == null or _connection.leaving or _connection.ending != null:
		return "the client is closed or closing, and sends nothing; call log_in first, or check state"
	if id < 0 or id > 0xffff:
		return "a message's ID is %d, and must be from 256 to 65535" % id
	if payload.size() > max_payload:
		return "the payload of message %d is over %d KiB; split it" % [id, max_payload >> 10]
	if _connection.outbox.bytes + payload.size() > Outbox.MAX_BYTES:
		return "%d MiB are waiting for the server already; send less" % (Outbox.MAX_BYTES >> 20)
	return ""


func _send_message(id: int, payload: PackedByteArray, input: Intent) -> int:
	if not _allows(_fault_of(id, payload, MAX_PAYLOAD)):
		return 0
	return _queue(id, Frames.message(Frames.MESSAGE, id, payload), input)


func _send_input(frame: PackedByteArray, input: Intent) -> int:
	return _queue(MOVE_ID, frame, input) if _allows(_fault_of(MOVE_ID, frame, MAX_PAYLOAD)) else 0


## Numbers a frame. If a link is up, its input is predicted and it leaves.
func _queue(id: int, frame: PackedByteArray, input: Intent) -> int:
	var number := _connection.outbox.add(id, frame)
	if input != null:
		input.number = number
	if _connection.session != null and _connection.session.is_up:
		_connection.session.transmit(world._describe(input, _now_ms()) + frame)
	return number


func _start_session() -> void:
	var grant := _connection.session.grant
	player_id = grant.player_id
	player_name = grant.name
	on_mirror = grant.on_mirror
	world._start_session(predict)


func _obey(type: int, body: Reader) -> void:
	var session := _connection.session
	var now := _now_ms()
	match type:
		Frames.ACK:
			_update_state()
		Frames.PONG:
			round_trip = session.trips.median / 1000
			_server_ahead_ms = session.trips.server_ahead
			world._screen.set_round_trip(session.trips.median, session.trips.count == 1, now)
		Frames.VIEW:
			var fault := world._apply(body.rest(), now)
			if fault:
				body.fail(fault)
			elif world._joined:
				_arrive(null)
		Frames.MESSAGE:
			_take_message(body)
		Frames.LATEST:
			_take_latest(body)
		Frames.ANSWER:
			_take_answer(body)
		Frames.REFUSED:
			_take_refusal(body, now)
		Frames.STATUS:
			_take_status(JsonFields.parse(body.rest()))
	if body.error:
		session.reject(body.error)


func _take_status(json: Dictionary) -> void:
	var status := JsonFields.text(json, "status")
	status_changed.emit(status, JsonFields.text(json, "activity"), JsonFields.text(json, "code"))


func _take_message(body: Reader) -> void:
	var id := body.u16()
	if body.error.is_empty():
		_deliver(id, body.rest())


func _deliver(id: int, payload: PackedByteArray) -> void:
	message_received.emit(id, payload)
	if not _schema.deliver(id, payload, false, 0):
		undecodable.emit(id, payload)


func _take_latest(body: Reader) -> void:
	var entity_id := body.uvarint()
	var id := body.u16()
	var payload := body.rest()
	if body.error:
		return
	latest_received.emit(id, payload, entity_id)
	if not _schema.deliver(id, payload, true, entity_id):
		undecodable.emit(id, payload)


## A reply that nobody waits for any more is an ordinary message.
func _take_answer(body: Reader) -> void:
	var number := body.uvarint()
	var answer := HotbayAnswer.new()
	answer.id = body.u16()
	answer.payload = body.rest()
	if body.error.is_empty() and not _connection.requests.settle(number, answer) and answer.id != 0:
		_deliver(answer.id, answer.payload)


func _take_refusal(body: Reader, now: float) -> void:
	var number := body.uvarint()
	var id := body.u16()
	var error := Refusals.read(body)
	if body.error:
		return
	world._screen.prediction.forget(number, now)
	if not _connection.requests.settle(number, HotbayAnswer.new(error)):
		refused.emit(error, id, number)


## Ends the wait of [method log_in], if it still waits.
func _arrive(error: HotbayError) -> void:
	var arrival := _arrival
	_arrival = null
	if arrival != null:
		arrival.ended.emit(error)


func _state_now() -> State:
	if _connection.ending != null:
		return State.CLOSED
	if _connection.leaving:
		return State.CLOSING
	var session := _connection.session
	if session != null and session.is_reached():
		# A move to another node is no outage unless it takes long.
		var moving := not session.was_up and not session.is_in_doubt(_now_ms())
		return State.PLAYING if session.is_up or moving else State.RESUMING
	return State.TRAVELLING if _connection.has_travelled else State.CONNECTING


func _update_state() -> void:
	if _connection == null or state == _state_now():
		return
	state = _state_now()
	if state != State.CLOSED:
		state_changed.emit(state)
		return
	# A listener may log in again at once, so nothing of this connection is left by then.
	var error := _connection.ending
	var arrival := _arrival
	_connection = null
	_arrival = null
	on_mirror = false
	_login_fetch.give_up()
	_map_fetch.give_up()
	_realm.stop_asking()
	state_changed.emit(state)
	closed.emit(error)
	if arrival != null:
		arrival.ended.emit(error)


func _leave_now() -> void:
	if _connection != null:
		_connection.end(HotbayError.new("bye"))
		_update_state()


## A page that is closed must say so itself: the browser's own WebSocket status is also that of a proxy which reloads.
func _listen_to_page(method: String) -> void:
	if not OS.has_feature("web"):
		return
	if _page_hidden == null:
		_page_hidden = JavaScriptBridge.create_callback(_hide_page)
	JavaScriptBridge.get_interface("window").call(method, "pagehide", _page_hidden)


func _hide_page(arguments: Array) -> void:
	var event: JavaScriptObject = arguments[0]
	if event.get("persisted"):
		return
	# Leaving a mirror would desert the match that a reloaded page is to rejoin.
	if on_mirror:
		network_changed()
	else:
		_leave_now()


## The wait of one [method log_in].
class Arrival:
	signal ended(error: HotbayError)
