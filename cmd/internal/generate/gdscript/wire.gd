extends RefCounted
## Protobuf's wire format. A uint64 of 2^63 or more is held as the negative int that has its bits.

const VARINT := 0
const FIXED64 := 1
const BYTES := 2
const GROUP := 3
const FIXED32 := 5
const MAX_DEPTH := 100
const LOW_63 := 0x7fffffffffffffff


## Tells 0 from -0, which is sent.
static func is_zero(v: float) -> bool:
	return v == 0.0 and 1.0 / v > 0.0


## Appends fields.
class Writer:
	var bytes := PackedByteArray()
	var _outer: Array[PackedByteArray] = []

	func tag(value: int) -> Writer:
		put_uint64(value)
		return self

	## Starts a message, a packed list or an entry of a map.
	func begin(value: int) -> Writer:
		put_uint64(value)
		_outer.append(bytes)
		bytes = PackedByteArray()
		return self

	func end() -> void:
		var block := bytes
		bytes = _outer.pop_back()
		put_bytes(block)

	func put_uint64(v: int) -> void:
		while v < 0 or v >= 0x80:
			bytes.append((v & 0x7f) | 0x80)
			# GDScript does not shift a negative number.
			v = ((v & LOW_63) >> 7) | (1 << 56 if v < 0 else 0)
		bytes.append(v)

	func put_int64(v: int) -> void:
		put_uint64(v)

	func put_int32(v: int) -> void:
		put_uint64(v)

	func put_uint32(v: int) -> void:
		put_uint64(v & 0xffffffff)

	func put_sint64(v: int) -> void:
		put_uint64(~(v * 2) if v < 0 else v * 2)

	func put_sint32(v: int) -> void:
		put_sint64(v)

	func put_bool(v: bool) -> void:
		bytes.append(1 if v else 0)

	func put_fixed32(v: int) -> void:
		bytes.encode_u32(_extend(4), v)

	func put_sfixed32(v: int) -> void:
		bytes.encode_s32(_extend(4), v)

	func put_fixed64(v: int) -> void:
		bytes.encode_s64(_extend(8), v)

	func put_sfixed64(v: int) -> void:
		put_fixed64(v)

	func put_float(v: float) -> void:
		bytes.encode_float(_extend(4), v)

	func put_double(v: float) -> void:
		bytes.encode_double(_extend(8), v)

	func put_string(v: String) -> void:
		put_bytes(v.to_utf8_buffer())

	func put_bytes(v: PackedByteArray) -> void:
		put_uint64(v.size())
		bytes.append_array(v)

	func _extend(size: int) -> int:
		bytes.resize(bytes.size() + size)
		return bytes.size() - size


## Takes fields. After its first error it gives zeros, and every loop ends.
class Reader:
	var error := ""
	var tag := 0
	var _bytes: PackedByteArray
	var _at := 0
	## Where the innermost block ends, and each block around it.
	var _end: int
	var _outer: Array[int] = []

	func _init(bytes: PackedByteArray) -> void:
		_bytes = bytes
		_end = bytes.size()

	func fail(cause: String) -> void:
		if error.is_empty():
			error = cause
		_end = _at
		_outer.clear()

	## Goes into a message, a packed list or an entry of a map.
	func enter() -> Reader:
		var size := _get_size()
		if _outer.size() >= MAX_DEPTH:
			fail("it is nested too deeply")
		elif error.is_empty():
			_outer.append(_end)
			_end = _at + size
		return self

	## Whether the block has more. If not, it leaves the block.
	func more() -> bool:
		if _at < _end:
			return true
		if not _outer.is_empty():
			_end = _outer.pop_back()
		return false

	## As [method more], and reads the next field's tag.
	func next() -> bool:
		return more() and _get_tag()

	## Passes over a field that the schema lacks.
	func skip(groups: int = 0) -> void:
		match tag & 7:
			VARINT:
				get_uint64()
			FIXED64:
				_take(8)
			BYTES:
				_take(_get_size())
			FIXED32:
				_take(4)
			GROUP:
				if _outer.size() + groups >= MAX_DEPTH:
					fail("it is nested too deeply")
				var last := tag + 1
				while _get_tag() and tag != last:
					skip(groups + 1)
			_:
				fail("it is not protobuf")

	func get_uint64() -> int:
		var v := 0
		var shift := 0
		while _take(1):
			var byte := _bytes[_at - 1]
			if shift == 63 and byte > 1:
				fail("a number is too long")
				break
			v |= (byte & 0x7f) << shift
			if byte < 0x80:
				return v
			shift += 7
		return 0

	func get_int64() -> int:
		return get_uint64()

	func get_uint32() -> int:
		return get_uint64() & 0xffffffff

	func get_int32() -> int:
		return (get_uint32() ^ 0x80000000) - 0x80000000

	func get_sint64() -> int:
		return _unzigzag(get_uint64())

	func get_sint32() -> int:
		return _unzigzag(get_uint32())

	func get_bool() -> bool:
		return get_uint64() != 0

	func get_fixed32() -> int:
		return _bytes.decode_u32(_at - 4) if _take(4) else 0

	func get_sfixed32() -> int:
		return _bytes.decode_s32(_at - 4) if _take(4) else 0

	func get_fixed64() -> int:
		return _bytes.decode_s64(_at - 8) if _take(8) else 0

	func get_sfixed64() -> int:
		return get_fixed64()

	func get_float() -> float:
		return _bytes.decode_float(_at - 4) if _take(4) else 0.0

	func get_double() -> float:
		return _bytes.decode_double(_at - 8) if _take(8) else 0.0

	func get_bytes() -> PackedByteArray:
		var size := _get_size()
		_at += size
		return _bytes.slice(_at - size, _at)

	func get_lax_string() -> String:
		return _to_text(get_bytes())

	func get_string() -> String:
		var bytes := get_bytes()
		if _is_utf8(bytes):
			return _to_text(bytes)
		fail("a string is not UTF-8")
		return ""

	func _get_tag() -> bool:
		tag = get_uint64()
		if tag < 8 or tag > 0xffffffff:
			fail("a field's number is out of range")
		return error.is_empty()

	func _get_size() -> int:
		var size := get_uint64()
		if size < 0 or size > _end - _at:
			fail("it ends inside a field")
			return 0
		return size

	func _take(size: int) -> bool:
		if size > _end - _at:
			fail("it ends inside a field")
			return false
		_at += size
		return true

	static func _unzigzag(v: int) -> int:
		var half := ((v & LOW_63) >> 1) | (1 << 62 if v < 0 else 0)
		return ~half if v & 1 else half

	static func _is_utf8(bytes: PackedByteArray) -> bool:
		var pending := 0
		var lowest := 0x80
		var highest := 0xbf
		for byte: int in bytes:
			if pending > 0:
				if byte < lowest or byte > highest:
					return false
				pending -= 1
				lowest = 0x80
				highest = 0xbf
			elif byte >= 0x80:
				if byte < 0xc2 or byte > 0xf4:
					return false
				pending = 1 if byte < 0xe0 else 2 if byte < 0xf0 else 3
				# The second byte rules out overlong forms, surrogates and what lies beyond Unicode.
				lowest = 0xa0 if byte == 0xe0 else 0x90 if byte == 0xf0 else 0x80
				highest = 0x9f if byte == 0xed else 0x8f if byte == 0xf4 else 0xbf
		return pending == 0

	## A String cannot hold a NUL, so each becomes U+FFFD.
	static func _to_text(bytes: PackedByteArray) -> String:
		var parts := PackedStringArray()
		var start := 0
		while start <= bytes.size():
			var end := bytes.find(0, start)
			if end < 0:
				end = bytes.size()
			# Godot would drop a byte order mark from the start, so a space goes before it.
			parts.append((PackedByteArray([32]) + bytes.slice(start, end)).get_string_from_utf8().substr(1))
			start = end + 1
		return "\ufffd".join(parts)
