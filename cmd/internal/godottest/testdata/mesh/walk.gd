extends SceneTree
## Plays the mesh template's own scene by its mouse and keys, against the server whose URL is the argument.

const Main := preload("res://main.gd")

var _main: Main
var _world: HotbayWorld
var _highest := 0.0


func _initialize() -> void:
	Engine.max_fps = 60
	_play.call_deferred()


func _play() -> void:
	root.size = Vector2i(1152, 648)
	var scene: PackedScene = load("res://main.tscn")
	_main = scene.instantiate()
	_main.url = OS.get_cmdline_user_args()[0]
	root.add_child(_main)
	var client: HotbayClient = _main.get_node("%Client")
	_world = client.world
	await _until("it predicts", func() -> bool: return _world.player != null and _world.predicting)

	Input.action_press("ui_up")
	await _until("it has steered under the bridge", func() -> bool: return _at().z < -8.0 and _at().y < 1.0)
	Input.action_release("ui_up")
	await _until("it stands", func() -> bool: return not _world.player.pose.moving and _crossings() == 0)

	await _click(Vector3(-13, 3, 0))
	await _click(Vector3(4, 3, -4))
	await _until("it has crossed once", func() -> bool: return _crossings() == 1)

	_highest = 0.0
	await _click(Vector3(4, 0, 4))
	await _until("it has jumped", func() -> bool: return _highest > 3.2)

	var space_bar := InputEventAction.new()
	space_bar.action = "ui_accept"
	space_bar.pressed = true
	root.push_input(space_bar)
	await _until("the sheep have come", func() -> bool:
		return _main.figures.values().filter(func(figure: Node3D) -> bool: return figure.position.distance_to(_at()) < 3.0).size() == 13)
	await client.close()
	print("has walked it all")
	quit()


func _at() -> Vector3:
	return _main.figures[_world.player.id].position


func _crossings() -> int:
	return MessagesAttributes.PlayerAttrs.new(_world.player.attributes).crossings


## A sheep may have taken the very place.
func _click(point: Vector3) -> void:
	var click := InputEventMouseButton.new()
	click.button_index = MOUSE_BUTTON_LEFT
	click.pressed = true
	click.position = root.get_camera_3d().unproject_position(point)
	root.push_input(click)
	await _until("it is at %s" % point, func() -> bool:
		_highest = maxf(_highest, _at().y)
		return _at().distance_to(point) < 1.5 and not _world.player.pose.moving)


func _until(what: String, holds: Callable) -> void:
	var deadline := Time.get_ticks_msec() + 60_000
	while not holds.call():
		if Time.get_ticks_msec() > deadline:
			push_error("gave up waiting until " + what)
			quit(1)
		await process_frame
	print(what)
