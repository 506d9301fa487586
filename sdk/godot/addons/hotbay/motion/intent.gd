extends RefCounted
## An input: a frame of the client's that will change its player's course at the tick [member due].

enum Kind { STEER, STOP, MOVE, DASH }

var kind: Kind
var due: int
## The frame's number, and the time at which it counts as ignored.
var number: int
var expires_ms: float
## Of a steer.
var heading: int
## Of a move.
var to: Vector2
var height: float
## Of a dash.
var angle: float
var distance: float
var speed: float


func _init(of_kind: Kind) -> void:
	kind = of_kind
