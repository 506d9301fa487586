extends SceneTree
## Bakes and saves the mesh template's level without its stairs and its ramp, which leaves only the jump between its floors.
## It then prints whether Godot finds a way between pairs of points.


func _initialize() -> void:
	_bake.call_deferred()


func _bake() -> void:
	var scene: PackedScene = load("res://level.tscn")
	var level := scene.instantiate()
	level.get_node("Region/Land/Stairs").free()
	level.get_node("Region/Land/Ramp").free()
	var region: NavigationRegion3D = level.get_node("Region")
	# In the background, the navigation server may miss a mesh that comes while it is taking over the last.
	NavigationServer3D.region_set_use_async_iterations(region.get_rid(), false)
	NavigationServer3D.map_set_use_async_iterations(root.world_3d.navigation_map, false)
	root.add_child(level)
	await process_frame
	region.bake_navigation_mesh(false)
	var mesh := region.navigation_mesh
	if ResourceSaver.save(mesh, "res://level.tres") != OK:
		quit(1)

	# Only the new mesh has ground where the stairs were.
	var map := region.get_navigation_map()
	var foot := Vector3(-13, 0, 5)
	while NavigationServer3D.map_get_iteration_id(map) == 0 or NavigationServer3D.map_get_closest_point(map, foot).distance_to(foot) > 0.5:
		NavigationServer3D.region_set_navigation_mesh(region.get_rid(), mesh)
		await create_timer(0.2).timeout
	seed(1)
	for _pair: int in 300:
		var from := _middle(mesh)
		var to := _middle(mesh)
		var path := NavigationServer3D.map_get_path(map, from, to, true)
		print("pair %f %f %f %f %f %f %s" % [from.x, from.y, from.z, to.x, to.y, to.z, path[-1].distance_to(to) < 0.05])
	quit()


## That of a random polygon.
func _middle(mesh: NavigationMesh) -> Vector3:
	var polygon := mesh.get_polygon(randi() % mesh.get_polygon_count())
	var sum := Vector3.ZERO
	for vertex: int in polygon:
		sum += mesh.get_vertices()[vertex]
	return sum / polygon.size()
