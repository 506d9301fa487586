extends Node2D
## Draws the map and everyone in view, and walks the player by the mouse and the arrow keys.

## Pixels along a cell's side.
const CELL := 32.0
const GROUND := Color("cfe3bd")
const WALL := Color("5b6b55")
const PLAYER := Color("1d5fbf")
const OTHERS := Color("333333")

@export var client: HotbayClient

var _steering := Vector2.ZERO


func _process(_delta: float) -> void:
	var way := Vector2.ZERO
	if get_viewport().gui_get_focus_owner() == null:
		way = Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	if way != _steering and client.state == HotbayClient.State.PLAYING:
		_steering = way
		if way == Vector2.ZERO:
			client.stop()
		else:
			client.steer(way.angle())
	queue_redraw()


func _unhandled_input(event: InputEvent) -> void:
	var click := make_input_local(event) as InputEventMouseButton
	if click and click.pressed and click.button_index == MOUSE_BUTTON_LEFT and client.state == HotbayClient.State.PLAYING:
		get_viewport().gui_release_focus()
		client.move(click.position / CELL)


func _draw() -> void:
	var world := client.world
	if world.map == null:
		return
	draw_rect(Rect2(Vector2.ZERO, world.map.size * CELL), GROUND)
	for y: int in world.map.size.y:
		for x: int in world.map.size.x:
			if world.is_blocked(Vector2i(x, y)):
				draw_rect(Rect2(x * CELL, y * CELL, CELL, CELL), WALL)
	for entity: HotbayEntity in world.entities.values():
		var at := entity.position * CELL
		var color := PLAYER if entity == world.player else OTHERS
		draw_circle(at, CELL / 3, color)
		var above := at + Vector2(-100, -CELL / 2)
		draw_string(ThemeDB.fallback_font, above, _label(entity), HORIZONTAL_ALIGNMENT_CENTER, 200, 16, color)


func _label(entity: HotbayEntity) -> String:
	if entity.kind != HotbayEntity.Kind.PLAYER:
		return entity.type
	return "%s (%d)" % [entity.name, MessagesAttributes.PlayerAttrs.new(entity.attributes).greetings]
