extends RefCounted
## One WebSocket, as a stream of frames each way.

const Fetch := preload("fetch.gd")
const Splitter := preload("../wire/splitter.gd")

## The statuses with which a client closes: the first ends the session, and the second keeps it.
const LEAVE := 1000
const DROP := 3000
## Below the server's limit for one WebSocket message.
const PIECE_BYTES := 96 << 10
## Each buffer holds more than its sender may leave unacknowledged.
const INBOUND_BYTES := 4 << 20
const OUTBOUND_BYTES := 8 << 20
const MAX_QUEUED_MESSAGES := 1 << 14

var incoming := Splitter.new()

var _socket := WebSocketPeer.new()
## Empty once it is sent.
var _hello: PackedByteArray
var _failed := false


func _init(server: String, hello: PackedByteArray, tls: TLSOptions) -> void:
	_hello = hello
	_socket.inbound_buffer_size = INBOUND_BYTES
	_socket.outbound_buffer_size = OUTBOUND_BYTES
	_socket.max_queued_packets = MAX_QUEUED_MESSAGES
	_failed = _socket.connect_to_url("ws" + Fetch.under(server, "ws").trim_prefix("http"), tls) != OK


## Reads the socket, and reports whether anything came.
func receive() -> bool:
	_socket.poll()
	if not _hello.is_empty() and _socket.get_ready_state() == WebSocketPeer.STATE_OPEN:
		send(_hello)
		_hello = []
	var heard := _socket.get_available_packet_count() > 0
	while _socket.get_available_packet_count() > 0:
		incoming.push(_socket.get_packet())
	return heard


func send(stream: PackedByteArray) -> void:
	for at: int in range(0, stream.size(), PIECE_BYTES):
		if not _failed and _socket.get_ready_state() == WebSocketPeer.STATE_OPEN:
			_failed = _socket.send(stream.slice(at, at + PIECE_BYTES)) != OK


func is_broken() -> bool:
	return _failed or _socket.get_ready_state() == WebSocketPeer.STATE_CLOSED


## The status with which the server has closed it.
func close_status() -> int:
	return _socket.get_close_code() if _socket.get_ready_state() == WebSocketPeer.STATE_CLOSED else -1


## The bytes that wait for the network.
func backlog() -> int:
	return _socket.get_current_outbound_buffered_amount() if _socket.get_ready_state() == WebSocketPeer.STATE_OPEN else 0


func close(status: int) -> void:
	_socket.close(status)
