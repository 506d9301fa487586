extends "suite.gd"
## The tests' project makes Godot's warnings errors, so a script that has one does not load.


func test_every_script_passes_godots_check() -> void:
	_load_all("res://addons")
	_load_all("res://game")


func _load_all(folder: String) -> void:
	for file: String in DirAccess.get_files_at(folder):
		if file.ends_with(".gd"):
			var script: GDScript = load(folder.path_join(file))
			check(script != null and script.can_instantiate(), file + " compiles")
	for inner: String in DirAccess.get_directories_at(folder):
		_load_all(folder.path_join(inner))
