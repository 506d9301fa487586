extends RefCounted
## Reads JSON that may have any shape. A key that is absent, or of another type, gives zero.

const Reader := preload("reader.gd")


## An empty dictionary unless the bytes are a JSON object.
static func parse(bytes: PackedByteArray) -> Dictionary:
	var json := JSON.new()
	return json.data if json.parse(Reader.to_text(bytes)) == OK and json.data is Dictionary else {}


static func text(object: Dictionary, key: String) -> String:
	return object[key] if object.get(key) is String else ""


static func number(object: Dictionary, key: String) -> float:
	return object[key] if object.get(key) is float else 0.0


static func list(object: Dictionary, key: String) -> Array:
	return object[key] if object.get(key) is Array else []


## The objects in a list.
static func objects(object: Dictionary, key: String) -> Array:
	return list(object, key).filter(func(item: Variant) -> bool: return item is Dictionary)


static func base64(object: Dictionary, key: String) -> PackedByteArray:
	var encoded := text(object, key)
	return Marshalls.base64_to_raw(encoded) if encoded else PackedByteArray()


## A decimal string of up to 64 bits, which String.to_int would clamp.
static func id(object: Dictionary, key: String) -> int:
	var value := 0
	for digit: String in text(object, key):
		value = value * 10 + digit.to_int()
	return value
