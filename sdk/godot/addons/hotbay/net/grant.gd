extends RefCounted
## What a login brings.

const JsonFields := preload("../wire/json_fields.gd")

var url: String
var on_mirror: bool
var token: PackedByteArray
var player_id: int
var name: String
var heartbeat_ms: float
var resume_ms: float


func _init(server: String, mirror: bool, json: Dictionary) -> void:
	url = server
	on_mirror = mirror
	token = JsonFields.base64(json, "token")
	player_id = JsonFields.id(json, "player")
	name = JsonFields.text(json, "name")
	heartbeat_ms = JsonFields.number(json, "heartbeat_ms")
	resume_ms = JsonFields.number(json, "resume_ms")


func is_whole() -> bool:
	return token.size() == 32 and heartbeat_ms > 0
