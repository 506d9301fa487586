extends RefCounted
## Cuts the server's stream into frames.

const Reader := preload("reader.gd")

const MAX_FRAME_BYTES := 16 << 20
const MAX_SIZE_BYTES := 10

## Why the stream is malformed, or empty.
var error := ""
## The frame that [method next] has found.
var type := 0
var body := PackedByteArray()

var _stream := PackedByteArray()
var _at := 0


func push(piece: PackedByteArray) -> void:
	if _at > 0:
		_stream = _stream.slice(_at)
		_at = 0
	_stream.append_array(piece)


func next() -> bool:
	var head := _stream.slice(_at, _at + MAX_SIZE_BYTES)
	var reader := Reader.new(head)
	var size := reader.uvarint()
	if reader.error and head.size() < MAX_SIZE_BYTES:
		return false
	if size < 1 or size > MAX_FRAME_BYTES:
		error = "a frame's size is out of range"
		return false
	var start := _at + head.size() - reader.left()
	if start + size > _stream.size():
		return false
	_at = start + size
	type = _stream[start]
	body = _stream.slice(start + 1, _at)
	return true
