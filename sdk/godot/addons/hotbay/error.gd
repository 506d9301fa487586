class_name HotbayError
extends RefCounted
## Why a login failed, a session ended, or a message had no answer. docs/godot.md lists the codes.

## The protocol's name for the cause, such as "bad_credentials", "kicked" or "by_module".
var code: String
## The cause in words. After a module's veto, it is the veto's text.
var reason: String
## After a veto, its value in the schema's refusals, or 0.
var game_code := 0
## Whether it is certain that the message had no effect.
var refused := false
## After a refused login, the seconds after which the same one may succeed, or 0.
var retry_after := 0.0
## After a login that found the realm full, its place in the queue, counted from 1, or 0.
var queue_place := 0


func _init(cause: String, words := "") -> void:
	code = cause
	reason = words


func _to_string() -> String:
	return "%s (%s)" % [reason, code] if reason else code
