extends SceneTree
## Compiles every snippet. Godot prints the mistakes.


func _init() -> void:
	for file: String in DirAccess.get_files_at("res://"):
		if file.begins_with("page_") and file.ends_with(".gd"):
			load("res://" + file)
