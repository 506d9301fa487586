extends RefCounted
## The numbered frames of one session that the server has yet to acknowledge.

const MAX_BYTES := 4 << 20

## The frames, oldest first, and the message ID of each.
var frames: Array[PackedByteArray] = []
var ids: Array[int] = []
var acknowledged := 0
var bytes := 0


## Returns the frame's number.
func add(id: int, frame: PackedByteArray) -> int:
	frames.append(frame)
	ids.append(id)
	bytes += frame.size()
	return acknowledged + frames.size()


## Reports whether the count is a possible one.
func acknowledge(count: int) -> bool:
	var news := count - acknowledged
	if news < 0 or news > frames.size():
		return false
	for i: int in news:
		bytes -= frames[i].size()
	frames = frames.slice(news)
	ids = ids.slice(news)
	acknowledged = count
	return true
