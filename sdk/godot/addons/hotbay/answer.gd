class_name HotbayAnswer
extends RefCounted
## How a request has ended.

## Null if it succeeded.
var error: HotbayError
## The reply, decoded, if the request was a generated message that has an answer.
var message: Object
## The reply's ID; 0 if the handler succeeded without one.
var id := 0
var payload := PackedByteArray()


func _init(failure: HotbayError = null) -> void:
	error = failure
