extends RefCounted
## One login: it opens link after link, and delivers each numbered frame once, until it ends.

const Frames := preload("../wire/frames.gd")
const Grant := preload("grant.gd")
const JsonFields := preload("../wire/json_fields.gd")
const Link := preload("link.gd")
const Outbox := preload("outbox.gd")
const Reader := preload("../wire/reader.gd")
const RoundTrips := preload("round_trips.gd")

## By their numbers.
const CLOSE_CODES: Array[String] = [
	"other", "bye", "timeout", "replaced", "backlog", "kicked", "shutdown", "protocol", "refused", "handover", "return",
	"banned", "rejoin",
]
## How long the first link may take, how long any one attempt may, and the pause after one that failed.
const CONNECT_MS := 10_000.0
const ATTEMPT_MS := 3000.0
const RETRY_MS := 250.0
const SILENT_HEARTBEATS := 3
const MIRROR_OUTAGE_MS := 25_000.0
## An ack is sent by itself once so many bytes of numbered frames have come.
const ACK_BYTES := 16 << 10
## A latest-wins frame is dropped when so many bytes wait for the socket.
const LATEST_BACKLOG := 32 << 10
## The first pings follow each other closely, so that the round trip is soon known.
const FIRST_PINGS := 5
const FIRST_PING_GAP_MS := 200.0
## The WebSocket status of an unknown session. That of an ended one has its close code added.
const STATUS_ENDED := 4000

var grant: Grant
var trips := RoundTrips.new()
var is_up := false
var was_up := false
## Whether it goes on from another node, so that the outbox's frames have kept their numbers.
var moved := false
## The session that this one goes on in, on another node.
var next_grant: Grant
## Why it has ended; null until then.
var ending: HotbayError
## Whether the server has said how many of the client's frames it took in all.
var counted := false
## What a handover frame has said, or empty.
var handover := {}
## The frame that [method next] has found.
var type := 0
var body: Reader

var _outbox: Outbox
var _tls: TLSOptions
var _link: Link
var _links := 0
var _received := 0
var _untold_bytes := 0
var _pings := 0
var _leaving := false
## The close code in a WebSocket's status, or empty.
var _hinted_code := ""
var _polled_at: float
var _heard_at: float
var _ping_due := 0.0
## When the next attempt starts, or the one under way is given up.
var _attempt_due := 0.0


func _init(granted: Grant, outbox: Outbox, tls: TLSOptions, now: float) -> void:
	grant = granted
	_outbox = outbox
	_tls = tls
	_polled_at = now
	_heard_at = now


## Reads the socket. Call [method next] until it has no more, and then [method watch].
func receive(now: float) -> void:
	# After such a stall the server has dropped the link, and a web export's buffer may have lost a part of the stream.
	if now - _polled_at >= _silence_ms():
		drop_link(now)
	_polled_at = now
	if _link != null and _link.receive():
		_heard_at = now


## Takes the next frame, having counted it and obeyed an ack, a pong, a handover or a close.
func next(now: float) -> bool:
	if _link == null or not _link.incoming.next():
		if _link != null and _link.incoming.error:
			reject(_link.incoming.error)
		return false
	type = _link.incoming.type
	body = Reader.new(_link.incoming.body)
	if not is_up and type != Frames.ACK and type != Frames.CLOSE:
		reject("its stream did not start with an ack")
		return false
	if type >= Frames.FIRST_NUMBERED:
		_received += 1
		_untold_bytes += body.left() + 2
	_obey(now)
	if body.error:
		reject(body.error)
	return ending == null


## Sends what is due, notices an outage, and opens links.
func watch(now: float) -> void:
	if ending != null:
		return
	if _link == null:
		if now >= _attempt_due:
			_open_link(now)
	elif _link.is_broken() or now >= (_heard_at + _silence_ms() if is_up else _attempt_due):
		_lose_link(now)
	elif is_up and now >= _ping_due:
		_pings += 1
		_ping_due = now + minf(grant.heartbeat_ms, FIRST_PING_GAP_MS if _pings < FIRST_PINGS else INF)
		transmit(Frames.ping(now))
	elif _untold_bytes >= ACK_BYTES:
		transmit([])


## Whether the server may have had any of the outbox's frames.
func is_reached() -> bool:
	return was_up or moved


func is_in_doubt(now: float) -> bool:
	return ending == null and now - _heard_at >= grant.doubt_ms


## The realm has said that the session is gone.
func lose() -> void:
	end(HotbayError.new("timeout", "the server no longer knows the session"))


## Sends frames if a link is up. Numbered ones must be in the outbox, from which the next link takes them.
func transmit(frames: PackedByteArray) -> void:
	if is_up:
		_link.send(Frames.ack(_received) + frames if _untold_bytes > 0 else frames)
		_untold_bytes = 0


## Sends a frame that is better lost than late.
func offer(frame: PackedByteArray) -> void:
	if is_up and _link.backlog() < LATEST_BACKLOG:
		transmit(frame)


## Says goodbye. The session ends when the server has sent its last answers.
func leave() -> void:
	_leaving = true
	transmit(Frames.bye())


## Gives up the link, so that the next [method watch] opens another.
func drop_link(now: float) -> void:
	_close_link(Link.DROP)
	_attempt_due = now


func reject(cause: String) -> void:
	end(HotbayError.new("protocol", "the server broke the protocol: " + cause))


## Ends the session from this side, without waiting for the server.
func end(why: HotbayError) -> void:
	_close_link(Link.LEAVE)
	if ending == null:
		ending = why


static func _close_code(number: int) -> String:
	return CLOSE_CODES[number if number < CLOSE_CODES.size() else 0]


func _silence_ms() -> float:
	return minf(SILENT_HEARTBEATS * grant.heartbeat_ms, MIRROR_OUTAGE_MS if grant.on_mirror else INF)


func _patience_ms() -> float:
	if not is_reached():
		return CONNECT_MS
	return minf(_silence_ms() + grant.resume_ms, MIRROR_OUTAGE_MS if grant.on_mirror else INF)


func _obey(now: float) -> void:
	match type:
		Frames.ACK:
			if _acknowledge() and not is_up:
				_come_up(now)
		Frames.CLOSE:
			var code := _close_code(body.u8())
			counted = _acknowledge()
			end(HotbayError.new(code, Reader.to_text(body.rest())))
		Frames.PONG:
			trips.take(body, now)
			if not _leaving:
				transmit(Frames.pong())
		Frames.HANDOVER:
			_take_handover(JsonFields.parse(body.rest()))


## One to a mirror waits for the close that follows it. One to another node is the session's last frame.
func _take_handover(json: Dictionary) -> void:
	if json.get("session") is not Dictionary:
		handover = json
		return
	var reply: Dictionary = json["session"]
	var granted := Grant.new(grant.url, grant.on_mirror, reply)
	if granted.is_whole():
		next_grant = granted
		end(HotbayError.new("handover"))
	else:
		reject("a hand-over's session is unusable")


func _acknowledge() -> bool:
	var count := body.uvarint()
	if body.error.is_empty() and not _outbox.acknowledge(count):
		body.fail("it acknowledges an impossible number of frames")
	if body.error:
		reject(body.error)
	return body.error.is_empty()


func _come_up(now: float) -> void:
	is_up = true
	was_up = true
	_ping_due = now
	var stream := PackedByteArray()
	for frame: PackedByteArray in _outbox.frames:
		stream.append_array(frame)
	transmit(stream + Frames.bye() if _leaving else stream)


func _open_link(now: float) -> void:
	_links += 1
	_untold_bytes = 0
	_attempt_due = now + ATTEMPT_MS
	_link = Link.new(grant.url, Frames.hello(_links, _received, grant.token), _tls)


## An outage is given up only when an attempt has failed, so that a game which has stalled gets one.
func _lose_link(now: float) -> void:
	var status := _link.close_status()
	var attempt_failed := not is_up
	drop_link(now)
	if status > STATUS_ENDED:
		_hinted_code = _close_code(status - STATUS_ENDED)
	if status == STATUS_ENDED:
		lose()
	elif not attempt_failed:
		return
	elif _hinted_code:
		# Godot loses a message that comes together with the WebSocket's close, as an ended session's close frame does.
		end(HotbayError.new(_hinted_code, "the server has ended the session"))
	elif now - _heard_at >= _patience_ms():
		end(HotbayError.new("timeout", "no WebSocket to %s came up for %d s" % [grant.url, _patience_ms() / 1000]))
	else:
		_attempt_due = now + RETRY_MS


func _close_link(status: int) -> void:
	if _link != null:
		_link.close(status)
	_link = null
	is_up = false
