extends SceneTree
## Bakes, saves and surveys the mesh template's level without its stairs and its ramp, which leaves only the jump
## between its floors.

const Survey := preload("survey.gd")


func _initialize() -> void:
	_bake.call_deferred()


func _bake() -> void:
	var scene: PackedScene = load("res://level.tscn")
	var level := scene.instantiate()
	level.get_node("Region/Land/Stairs").free()
	level.get_node("Region/Land/Ramp").free()
	var region: NavigationRegion3D = level.get_node("Region")
	NavigationServer3D.region_set_use_async_iterations(region.get_rid(), false)
	NavigationServer3D.map_set_use_async_iterations(root.world_3d.navigation_map, false)
	root.add_child(level)
	await process_frame
	region.bake_navigation_mesh(false)
	Survey.print_for(region.get_navigation_map(), region.navigation_mesh)
	quit(ResourceSaver.save(region.navigation_mesh, "res://level.tres"))
