extends RefCounted
## Works with the classes that `hotbay generate` writes. They have no common base, so that they need no addon.

var _routes: Dictionary[int, Route] = {}


## The ID of a generated message or of its class; -1 for anything else.
static func id_of(message: Object) -> int:
	return message.get("ID") if message != null and message.get("ID") is int else -1


static func is_latest(message: Object) -> bool:
	return message.get("LATEST") == true


## Why a client cannot send a message, or empty.
static func fault_of(message: Object) -> String:
	if id_of(message) < 0 or message is Script or not message.has_method("encode"):
		return "%s is no message with an ID; give an object of a class that hotbay generate has written" % message
	if message.get("FROM_CLIENTS") == false:
		return "the schema does not let clients send message %d" % id_of(message)
	return ""


static func encode(message: Object) -> PackedByteArray:
	return message.call("encode")


## Decodes the reply to a request, if the schema gives that an answer.
static func decode_answer(request: Object, answer: HotbayAnswer) -> void:
	if answer.error != null or not request.has_method("decode_answer"):
		return
	var reply: Object = request.call("decode_answer", answer.payload)
	if reply != null and id_of(reply) == answer.id:
		answer.message = reply
		return
	var reason := "message %d got no reply; have its handler return one" % id_of(request)
	if answer.id != 0:
		reason = "the reply %d is not the schema's answer to %d; generate the code anew" % [answer.id, id_of(request)]
	answer.error = HotbayError.new("bad_answer", reason)


## The signals of a generated class.
func route(type: Script) -> Route:
	var id := id_of(type)
	if id < 0:
		push_error("Hotbay: %s is no message with an ID; give a class that hotbay generate has written" % type)
	if not _routes.has(id):
		_routes[id] = Route.new()
		_routes[id].type = type
	return _routes[id]


## Emits a message's signal if it has one, and reports false if the payload does not decode.
func deliver(id: int, payload: PackedByteArray, latest: bool, entity_id: int) -> bool:
	if not _routes.has(id):
		return true
	var message: Object = _routes[id].type.call("decode", payload)
	if message == null:
		return false
	if latest:
		_routes[id].latest_received.emit(message, entity_id)
	else:
		_routes[id].received.emit(message)
	return true


class Route:
	signal received(message: Object)
	signal latest_received(message: Object, entity_id: int)

	var type: Script
