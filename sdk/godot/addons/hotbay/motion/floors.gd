extends RefCounted
## Straight walks on a navigation mesh with its doors, as docs/motion.md states them.

const Frames := preload("../wire/frames.gd")
const Triangles := preload("triangles.gd")

## A point counts as on a triangle within so far of its height.
const MAX_RISE := 1.0
## One that is so near an edge, or beyond it, is nudged towards the triangle's middle.
const ON_EDGE := 1e-7
const NUDGE := 1e-4


## Walks along a unit vector to the first wall or the limit. The doors are the polygons that modules have changed.
static func trace(
	mesh: Triangles, doors: Dictionary[Vector2i, bool], from: End, dx: float, dy: float, limit: float
) -> End:
	var end := _locate(mesh, doors, from)
	if end == null:
		return from
	var run := 0.0
	for step: int in mesh.count():
		var exit := -1
		var least := limit
		for i: int in 3:
			var a := mesh.numbers[7 * end.triangle + i]
			var b := mesh.numbers[7 * end.triangle + (i + 1) % 3]
			var edge_x := mesh.xs[b] - mesh.xs[a]
			var edge_y := mesh.ys[b] - mesh.ys[a]
			var outward := dx * edge_y - dy * edge_x
			var depth := edge_x * (end.y - mesh.ys[a]) - edge_y * (end.x - mesh.xs[a])
			if outward > 0 and depth / outward < least:
				exit = i
				least = depth / outward
				end.wall_x = edge_x
				end.wall_y = edge_y
		run = maxf(run, least)
		if exit < 0 or _is_shut(mesh, doors, mesh.numbers[7 * end.triangle + 3 + exit]):
			break
		end.triangle = mesh.numbers[7 * end.triangle + 3 + exit]
	end.advance(dx, dy, run)
	end.height = mesh.height(end.triangle, end.x, end.y)
	return end


static func _is_shut(mesh: Triangles, doors: Dictionary[Vector2i, bool], triangle: int) -> bool:
	return triangle < 0 or triangle >= mesh.count() or doors.get(Vector2i(mesh.numbers[7 * triangle + 6], 0), false)


## The place in the open triangle that a point is on, or null.
static func _locate(mesh: Triangles, doors: Dictionary[Vector2i, bool], point: End) -> End:
	var best: End = null
	var least := INF
	for triangle: int in mesh.near(point.x, point.y):
		var at := _nearest(mesh, triangle, point)
		if at == null or _is_shut(mesh, doors, triangle):
			continue
		var aside := at.distance_to(point.x, point.y)
		var rise := absf(mesh.height(triangle, at.x, at.y) - point.height)
		if aside <= Triangles.MAX_ASIDE and rise <= MAX_RISE and 2 * aside + rise < least:
			best = at
			best.triangle = triangle
			least = 2 * aside + rise
	return best


## The point of a triangle that is nearest to another, kept off its edges; null if it is plainly too far.
static func _nearest(mesh: Triangles, triangle: int, point: End) -> End:
	var best: End = null
	var sum_x := 0.0
	var sum_y := 0.0
	for i: int in 3:
		var a := mesh.numbers[7 * triangle + i]
		var b := mesh.numbers[7 * triangle + (i + 1) % 3]
		var dx := mesh.xs[b] - mesh.xs[a]
		var dy := mesh.ys[b] - mesh.ys[a]
		var length := sqrt(dx * dx + dy * dy)
		var depth := (dx * (point.y - mesh.ys[a]) - dy * (point.x - mesh.xs[a])) / length
		if depth < -Triangles.MAX_ASIDE:
			return null
		sum_x += mesh.xs[a]
		sum_y += mesh.ys[a]
		if depth < ON_EDGE:
			var on_edge := End.new(mesh.xs[a], mesh.ys[a], 0)
			var run := (dx * (point.x - on_edge.x) + dy * (point.y - on_edge.y)) / length
			on_edge.advance(dx / length, dy / length, clampf(run, 0, length))
			if best == null or on_edge.distance_to(point.x, point.y) < best.distance_to(point.x, point.y):
				best = on_edge
	if best == null:
		return End.new(point.x, point.y, 0)
	var room := best.distance_to(sum_x / 3, sum_y / 3)
	best.advance((sum_x / 3 - best.x) / room, (sum_y / 3 - best.y) / room, minf(NUDGE, room))
	return best


## Where a straight walk ends.
class End:
	var x: float
	var y: float
	var height: float
	var run: float
	## On a mesh: the triangle that it is in, and the direction of the edge that has stopped it.
	var triangle: int
	var wall_x: float
	var wall_y: float

	func _init(at_x: float, at_y: float, at_height: float) -> void:
		x = at_x
		y = at_y
		height = at_height

	func advance(dx: float, dy: float, distance: float) -> void:
		x += dx * distance
		y += dy * distance
		run = distance

	func distance_to(to_x: float, to_y: float) -> float:
		return sqrt((to_x - x) * (to_x - x) + (to_y - y) * (to_y - y))

	## The heading that follows the wall to the side that a direction leans to, and does not lead into it.
	func along_wall(dx: float, dy: float) -> int:
		const SLACK := 1e-6
		var turn := atan2(wall_y, wall_x) / Frames.RADIANS_PER_HEADING
		return (ceili(turn - SLACK) if wall_x * dx + wall_y * dy >= 0 else floori(turn + 128 + SLACK)) & 0xff
