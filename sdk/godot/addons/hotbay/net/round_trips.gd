extends RefCounted
## What a session's pongs tell of the round trip and the server's clock, in ms.

const Reader := preload("../wire/reader.gd")

const KEPT := 9

var count := 0
var median := 0.0
## The server's time since 1970 UTC, minus the client's clock.
var server_ahead := 0.0

var _latest := PackedFloat64Array()


func take(pong: Reader, now: float) -> void:
	var stamp := pong.uvarint() / 1000.0
	var held := pong.uvarint() / 1000.0
	var time := pong.uvarint() / 1000.0
	var trip := maxf(0, now - stamp - held)
	count += 1
	_latest.append(trip)
	if _latest.size() > KEPT:
		_latest.remove_at(0)
	var sorted := _latest.duplicate()
	sorted.sort()
	median = sorted[(sorted.size() - 1) >> 1]
	# A slow one says little of when it left.
	if trip <= median:
		server_ahead = time + trip / 2 - now
