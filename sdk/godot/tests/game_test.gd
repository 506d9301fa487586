extends "suite.gd"
## The project's own scene, against the module of the empty template.

const Main := preload("../game/main.gd")


func test_the_project_plays_the_empty_template() -> void:
	var main: Main = preload("../game/main.tscn").instantiate()
	main.url = await rig("/url")
	var client: HotbayClient = main.get_node("%Client")
	client.build = 7
	add_child(main)
	await until(func() -> bool: return client.world.predicting)

	main._button.pressed.emit()
	await until(func() -> bool: return main._output.text == "Hello to you too, " + client.player_name)
	await until(func() -> bool: return MessagesAttributes.PlayerAttrs.new(client.world.player.attributes).greetings == 1)
	main._words.text = ""
	main._button.pressed.emit()
	await until(func() -> bool: return main._output.text == "say something")

	var click := InputEventMouseButton.new()
	click.button_index = MOUSE_BUTTON_LEFT
	click.pressed = true
	click.position = Vector2(7.5, 7.5) * 32
	get_viewport().push_input(click, true)
	await until(func() -> bool: return client.world.player.pose_at(client.world.tick).position == Vector2(7.5, 7.5))
	Input.action_press("ui_right")
	await until(func() -> bool: return client.world.player.pose_at(client.world.tick).position.x > 8.5)
	Input.action_release("ui_right")
	await until(func() -> bool: return not client.world.player.pose.moving)
