extends RefCounted
## Reads the protocol's encodings. After its first error it gives zeros.
## An unsigned number of 2^63 or more is held as the negative int that has its bits.

const UNITS_PER_CELL := 16.0

## Why the bytes are malformed, or empty.
var error := ""

var _bytes: PackedByteArray
var _at := 0


func _init(bytes: PackedByteArray) -> void:
	_bytes = bytes


## Godot would end a text at a NUL and drop a byte order mark from its start. Each NUL becomes U+FFFD.
static func to_text(bytes: PackedByteArray) -> String:
	var parts := PackedStringArray()
	var start := 0
	while start <= bytes.size():
		var end := bytes.find(0, start)
		if end < 0:
			end = bytes.size()
		parts.append((PackedByteArray([32]) + bytes.slice(start, end)).get_string_from_utf8().substr(1))
		start = end + 1
	return "\ufffd".join(parts)


func left() -> int:
	return _bytes.size() - _at


func fail(cause: String) -> void:
	if error.is_empty():
		error = cause
	_at = _bytes.size()


func u8() -> int:
	return _bytes[_at - 1] if _take(1) else 0


func u16() -> int:
	return _bytes.decode_u16(_at - 2) if _take(2) else 0


func f64() -> float:
	return _bytes.decode_double(_at - 8) if _take(8) else 0.0


func uvarint() -> int:
	var value := 0
	var shift := 0
	while _take(1):
		var byte := _bytes[_at - 1]
		if shift == 63 and byte > 1:
			fail("a number is too long")
			break
		value |= (byte & 0x7f) << shift
		if byte < 0x80:
			return value
		shift += 7
	return 0


func varint() -> int:
	var zigzag := uvarint()
	# GDScript does not shift a negative number.
	var half := ((zigzag & 0x7fffffffffffffff) >> 1) | (1 << 62 if zigzag < 0 else 0)
	return ~half if zigzag & 1 else half


func at_most(limit: int) -> int:
	var value := uvarint()
	if value < 0 or value > limit:
		fail("a number is out of range")
		return 0
	return value


func position() -> Vector2:
	var x := u16()
	return Vector2(x, u16()) / UNITS_PER_CELL


## A count, and so many bytes.
func sized() -> PackedByteArray:
	var size := at_most(left())
	return _bytes.slice(_at - size, _at) if _take(size) else PackedByteArray()


func text() -> String:
	return to_text(sized())


func rest() -> PackedByteArray:
	var start := _at
	_at = _bytes.size()
	return _bytes.slice(start)


func _take(size: int) -> bool:
	if size > left():
		fail("a frame ends inside a field")
		return false
	_at += size
	return true
