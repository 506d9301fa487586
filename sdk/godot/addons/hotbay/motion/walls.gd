extends RefCounted
## The player's map, with what modules have changed.

const Floors := preload("floors.gd")

const TOUCH := 1e-9

## Null until it has come.
var map: HotbayMap
var changed: Dictionary[Vector2i, bool] = {}


func is_mesh() -> bool:
	return map != null and map._mesh != null


## Walks from a point, along a unit vector, to the first wall or the limit. On a mesh, the height picks the floor.
func trace(x: float, y: float, height: float, dx: float, dy: float, limit: float) -> Floors.End:
	if is_mesh():
		return Floors.trace(map._mesh, changed, Floors.End.new(x, y, height), dx, dy, limit)
	var end := Floors.End.new(x, y, 0)
	end.advance(dx, dy, cast(x, y, dx, dy, limit))
	return end


## As [method trace], for a walk that has been found free.
func along(x: float, y: float, height: float, dx: float, dy: float, run: float) -> Floors.End:
	if is_mesh() and run > 0:
		return trace(x, y, height, dx, dy, run)
	return Floors.End.new(x + dx * run, y + dy * run, height)


func blocks(cell: Vector2i) -> bool:
	if changed.has(cell):
		return changed[cell]
	return map == null or map.is_blocked(cell)


## The distance from a point, along a unit vector, to the first touch of a blocked cell, or the limit if that is less.
func cast(x: float, y: float, dx: float, dy: float, limit: float) -> float:
	var columns := 1
	var rows := 1
	var distance := 0.0
	while distance < limit:
		if _touches(x + dx * distance, y + dy * distance):
			return distance
		var across := _border(x, dx, columns)
		var down := _border(y, dy, rows)
		distance = minf(across, down)
		if across <= down:
			columns += 1
		else:
			rows += 1
	return limit


## The distance at which one axis meets its nth border.
static func _border(from: float, direction: float, n: int) -> float:
	if direction == 0:
		return INF
	return ((floorf(from) + n if direction > 0 else ceilf(from) - n) - from) / direction


## A cell is a closed square, so a point on a border touches the cells on both sides.
func _touches(x: float, y: float) -> bool:
	for row: int in range(floori(y - TOUCH), floori(y + TOUCH) + 1):
		for column: int in range(floori(x - TOUCH), floori(x + TOUCH) + 1):
			if blocks(Vector2i(column, row)):
				return true
	return false
