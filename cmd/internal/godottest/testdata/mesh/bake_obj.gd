extends SceneTree
## Bakes, saves and surveys the model level.obj, at Godot's default settings.

const Survey := preload("survey.gd")


func _initialize() -> void:
	_bake.call_deferred()


func _bake() -> void:
	var model := MeshInstance3D.new()
	model.mesh = load("res://level.obj")
	var region := NavigationRegion3D.new()
	region.navigation_mesh = NavigationMesh.new()
	region.add_child(model)
	NavigationServer3D.region_set_use_async_iterations(region.get_rid(), false)
	NavigationServer3D.map_set_use_async_iterations(root.world_3d.navigation_map, false)
	root.add_child(region)
	region.bake_navigation_mesh(false)
	Survey.print_for(region.get_navigation_map(), region.navigation_mesh)
	quit(ResourceSaver.save(region.navigation_mesh, "res://level.tres"))
