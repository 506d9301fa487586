extends RefCounted
## What a login brings.

const JsonFields := preload("../wire/json_fields.gd")

## The server that has the session.
var url: String
var on_mirror: bool
var token: PackedByteArray
var player_id: int
var name: String
var heartbeat_ms: float
var resume_ms: float
var login_token: String
var node: String
## After so long a silence, the client asks whether the session is lost.
var doubt_ms: float


func _init(server: String, mirror: bool, json: Dictionary) -> void:
	url = JsonFields.text(json, "url") if JsonFields.text(json, "url") else server
	on_mirror = mirror
	token = JsonFields.base64(json, "token")
	player_id = JsonFields.id(json, "player")
	name = JsonFields.text(json, "name")
	heartbeat_ms = JsonFields.number(json, "heartbeat_ms")
	resume_ms = JsonFields.number(json, "resume_ms")
	login_token = JsonFields.text(json, "login_token")
	node = JsonFields.text(json, "node")
	var failover_ms := JsonFields.number(json, "failover_ms")
	doubt_ms = maxf(failover_ms if failover_ms > 0 else 1.5 * heartbeat_ms, 1.25 * heartbeat_ms)


func is_whole() -> bool:
	return token.size() == 32 and heartbeat_ms > 0
