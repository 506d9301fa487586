extends RefCounted
## The ground of a navigation mesh, which finds the triangles near a point.
## It reckons in floats, since a Vector2's 32 bits would round otherwise than the server does.

const JsonFields := preload("../wire/json_fields.gd")

## A point counts as on a triangle within so far of it on the plan.
const MAX_ASIDE := 1.0 / 8
const MAX_BUCKETS := 256

## Of each vertex.
var xs: PackedFloat64Array
var ys: PackedFloat64Array
## Seven for each triangle: its vertices, the triangle beyond the edge from each to the next or -1, and its polygon.
var numbers: PackedInt32Array

var _heights: PackedFloat64Array
## Four for each finer triangle: its vertices and its polygon. And where each polygon's are among them.
var _details: PackedInt32Array
var _details_of: Dictionary[int, PackedInt32Array] = {}
## The box around the ground is cut into buckets, each with the triangles near it.
var _box: Rect2
var _side: int
var _buckets: Array[PackedInt32Array] = []


## Takes the "mesh" of a map's JSON, and reports whether that is whole.
func read(json: Dictionary) -> bool:
	var vertices := PackedFloat64Array(JsonFields.list(json, "vertices"))
	for i: int in range(0, vertices.size() - 2, 3):
		xs.append(vertices[i])
		ys.append(vertices[i + 1])
		_heights.append(vertices[i + 2])
	numbers = PackedInt32Array(JsonFields.list(json, "triangles"))
	_details = PackedInt32Array(JsonFields.list(json, "details"))
	if numbers.is_empty() or not _is_whole(numbers, 7) or not _is_whole(_details, 4):
		return false
	for i: int in range(0, _details.size(), 4):
		if not _details_of.has(_details[i + 3]):
			_details_of[_details[i + 3]] = PackedInt32Array()
		_details_of[_details[i + 3]].append(i)
	_fill_buckets()
	return true


func count() -> int:
	return floori(numbers.size() / 7.0)


func faces() -> PackedVector3Array:
	var corners := PackedVector3Array()
	for i: int in numbers.size():
		if i % 7 < 3:
			corners.append(Vector3(xs[numbers[i]], _heights[numbers[i]], ys[numbers[i]]))
	return corners


func near(x: float, y: float) -> PackedInt32Array:
	var bucket := _bucket(Vector2(x, y))
	return _buckets[bucket.y * _side + bucket.x]


## That of a triangle's polygon.
func height(triangle: int, x: float, y: float) -> float:
	var best := _height_in(numbers, 7 * triangle, x, y)[0]
	var deepest := -INF
	for detail: int in _details_of.get(numbers[7 * triangle + 6], []):
		var found := _height_in(_details, detail, x, y)
		if found[1] > deepest:
			best = found[0]
			deepest = found[1]
		if deepest >= 0:
			break
	return best


func _is_whole(list: PackedInt32Array, group: int) -> bool:
	for i: int in list.size():
		if i % group < 3 and (list[i] < 0 or list[i] >= xs.size()):
			return false
	return list.size() % group == 0


func _box_of(triangle: int) -> Rect2:
	var box := Rect2(xs[numbers[7 * triangle]], ys[numbers[7 * triangle]], 0, 0)
	for vertex: int in numbers.slice(7 * triangle + 1, 7 * triangle + 3):
		box = box.expand(Vector2(xs[vertex], ys[vertex]))
	# The second margin is for the rounding of a Rect2.
	return box.grow(2 * MAX_ASIDE)


func _fill_buckets() -> void:
	var boxes: Array[Rect2] = []
	_box = _box_of(0)
	for triangle: int in count():
		boxes.append(_box_of(triangle))
		_box = _box.merge(boxes[-1])
	_side = mini(floori(sqrt(count())), MAX_BUCKETS)
	for i: int in _side * _side:
		_buckets.append(PackedInt32Array())
	for triangle: int in count():
		var first := _bucket(boxes[triangle].position)
		var last := _bucket(boxes[triangle].end)
		for row: int in range(first.y, last.y + 1):
			for column: int in range(first.x, last.x + 1):
				_buckets[row * _side + column].append(triangle)


func _bucket(point: Vector2) -> Vector2i:
	return Vector2i(((point - _box.position) / _box.size * _side).clampf(0, _side - 1))


## A triangle's height at a point, and how deep that lies in it, which is negative outside.
func _height_in(list: PackedInt32Array, at: int, x: float, y: float) -> PackedFloat64Array:
	var a := list[at]
	var b := list[at + 1]
	var c := list[at + 2]
	var u := (xs[b] - x) * (ys[c] - y) - (ys[b] - y) * (xs[c] - x)
	var v := (xs[c] - x) * (ys[a] - y) - (ys[c] - y) * (xs[a] - x)
	var w := (xs[a] - x) * (ys[b] - y) - (ys[a] - y) * (xs[b] - x)
	var area := u + v + w
	if area == 0:
		return [_heights[a], -INF]
	var depth := minf(u / area, minf(v / area, w / area))
	u = maxf(u / area, 0)
	v = maxf(v / area, 0)
	w = maxf(w / area, 0)
	return [_heights[a] + (v * (_heights[b] - _heights[a]) + w * (_heights[c] - _heights[a])) / (u + v + w), depth]
