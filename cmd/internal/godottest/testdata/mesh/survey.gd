extends RefCounted
## Prints what the navigation server connects on a baked mesh, in the form that package baketest describes.


## The map's only region must have the mesh, and both must be made without async iterations. With those, Godot loses
## a mesh that is set while it is building the region from the one before.
static func print_for(map: RID, mesh: NavigationMesh) -> void:
	NavigationServer3D.map_force_update(map)
	var vertices := mesh.get_vertices()
	var middles := PackedVector3Array()
	for index: int in mesh.get_polygon_count():
		var polygon := mesh.get_polygon(index)
		var middle := Vector3.ZERO
		for vertex: int in polygon:
			middle += vertices[vertex] / polygon.size()
		if NavigationServer3D.map_get_closest_point(map, middle).distance_to(middle) > 0.001:
			push_error("the navigation server has no ground at %s" % middle)
			return
		print("middle %f %f %f" % [middle.x, middle.y, middle.z])
		middles.append(middle)

	seed(1)
	var islands: Array[int] = []
	for index: int in middles.size():
		var known := false
		for first: int in islands:
			known = _ask(map, middles, first, index) or known
		if not known:
			islands.append(index)
		for _other: int in 5:
			_ask(map, middles, index, randi() % middles.size())


## A path to a point that cannot be reached ends as near to it as it can. One that arrives ends where a path from
## the point to itself does, which on a sliver is millimetres away from the point.
static func _ask(map: RID, middles: PackedVector3Array, from: int, to: int) -> bool:
	var path := NavigationServer3D.map_get_path(map, middles[from], middles[to], true)
	var arrival := NavigationServer3D.map_get_path(map, middles[to], middles[to], true)[-1]
	var connected := path[-1].is_equal_approx(arrival)
	print("pair %d %d %s" % [from, to, connected])
	return connected
