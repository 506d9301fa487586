class_name HotbayMap
extends RefCounted
## A map as its file has it. [method HotbayWorld.is_blocked] also knows what modules have changed since.

const JsonFields := preload("wire/json_fields.gd")
const Triangles := preload("motion/triangles.gd")

var name: String
## In cells.
var size: Vector2i
## A cell's width in the units of the map's editor, such as pixels.
var cell_size: float
var zones: Array[Zone] = []
## A navigation mesh's jumps and ladders.
var links: Array[Link] = []

## Null for a grid.
var _mesh: Triangles
var _blocked: PackedByteArray
var _heights: PackedFloat32Array


## Reads the answer of GET /maps/NAME, and gives null if it is no map.
static func from_json(json: Dictionary) -> HotbayMap:
	var map := HotbayMap.new()
	map.name = JsonFields.text(json, "name")
	map.size = Vector2i(int(JsonFields.number(json, "width")), int(JsonFields.number(json, "height")))
	map.cell_size = JsonFields.number(json, "cell_size")
	map._blocked = JsonFields.base64(json, "blocked")
	map._heights = PackedFloat32Array(JsonFields.list(json, "heights"))
	for zone: Variant in JsonFields.list(json, "zones"):
		if zone is Dictionary:
			var fields: Dictionary = zone
			map.zones.append(Zone.new(fields))
	for link: Variant in JsonFields.list(json, "links"):
		if link is Dictionary:
			var fields: Dictionary = link
			map.links.append(Link.new(fields))
	if json.get("mesh") is Dictionary:
		var mesh: Dictionary = json["mesh"]
		map._mesh = Triangles.new()
		return map if map._mesh.read(mesh) else null
	var cells := map.size.x * map.size.y
	var whole := 8 * map._blocked.size() >= cells and map._heights.size() in [0, cells]
	return map if whole and map.size.x > 0 and map.size.y > 0 else null


## Every cell outside the map is blocked.
func is_blocked(cell: Vector2i) -> bool:
	var i := _index(cell)
	return i < 0 or (_blocked[i >> 3] >> (i & 7)) & 1 == 1


## The ground's height at a cell; 0 if the map has none there.
func height_at(cell: Vector2i) -> float:
	var i := _index(cell)
	return _heights[i] if i >= 0 and i < _heights.size() else 0.0


## The corners of a navigation mesh's triangles, three by three, as [ConcavePolygonShape3D] takes them; empty for a grid.
func faces() -> PackedVector3Array:
	return _mesh.faces() if _mesh != null else PackedVector3Array()


func _index(cell: Vector2i) -> int:
	if _mesh != null:
		return -1
	return cell.y * size.x + cell.x if cell.x >= 0 and cell.y >= 0 and cell.x < size.x and cell.y < size.y else -1


## A way between two points of a mesh that is not walked, such as a jump or a ladder.
class Link:
	## The number that its designer gave it.
	var id: int
	var name: String
	var area: int
	var from: Vector3
	var to: Vector3

	func _init(json: Dictionary) -> void:
		id = int(JsonFields.number(json, "id"))
		name = JsonFields.text(json, "name")
		area = int(JsonFields.number(json, "area"))
		from = _end(JsonFields.list(json, "from"))
		to = _end(JsonFields.list(json, "to"))

	static func _end(numbers: Array) -> Vector3:
		var at := PackedFloat32Array(numbers)
		return Vector3(at[0], at[2], at[1]) if at.size() == 3 else Vector3.ZERO


## A named area, in cells.
class Zone:
	var name: String
	## The game's word for what it is, such as "warp".
	var kind: String
	## "rectangle", "ellipse", "point", "polygon" or "polyline".
	var shape: String
	var bounds: Rect2
	## On a mesh, the heights between which it lies.
	var bottom: float
	var top: float
	## The corners of a polygon or a polyline.
	var points: PackedVector2Array

	func _init(json: Dictionary) -> void:
		name = JsonFields.text(json, "name")
		kind = JsonFields.text(json, "kind")
		shape = JsonFields.text(json, "shape")
		bounds.position = Vector2(JsonFields.number(json, "x"), JsonFields.number(json, "y"))
		bounds.size = Vector2(JsonFields.number(json, "width"), JsonFields.number(json, "height"))
		bottom = JsonFields.number(json, "bottom")
		top = JsonFields.number(json, "top")
		for point: Variant in JsonFields.list(json, "points"):
			match point:
				[var x, var y] when x is float and y is float:
					var pair := PackedFloat32Array([x, y])
					points.append(Vector2(pair[0], pair[1]))
