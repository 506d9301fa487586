extends Node3D
## Logs in as a guest, gives everyone in view a figure, and walks the player by the mouse and the arrow keys.

const Figure := preload("figure.gd")

@export var url := "http://127.0.0.1:7700"

## By the IDs of their entities.
var figures: Dictionary[int, Figure] = {}

var _steering := Vector2.ZERO

@onready var _client: HotbayClient = %Client
@onready var _camera: Camera3D = %Camera
@onready var _output: Label = %Output


func _ready() -> void:
	_client.world.entity_entered.connect(_add_figure)
	_client.world.entity_left.connect(_remove_figure)
	_client.closed.connect(func(error: HotbayError) -> void: _output.text = str(error))
	var failure := await _client.log_in(url, HotbayLogin.guest("guest%d" % randi_range(1, 999_999)))
	if failure == null:
		_output.text = "Click, or use the arrow keys, to walk. Press the space bar to whistle."


func _process(_delta: float) -> void:
	# The camera looks along -Z, so the screen's right and down are the plan's X and Z.
	var way := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	if way == _steering or _client.state != HotbayClient.State.PLAYING:
		return
	_steering = way
	if way == Vector2.ZERO:
		_client.stop()
	else:
		_client.steer(way.angle())


func _unhandled_input(event: InputEvent) -> void:
	if _client.state != HotbayClient.State.PLAYING:
		return
	var click := event as InputEventMouseButton
	if click and click.pressed and click.button_index == MOUSE_BUTTON_LEFT:
		_walk_to(click.position)
	elif event.is_action_pressed("ui_accept"):
		_client.send(Messages.WhistleMsg.new())


## The height of what is clicked tells the bridge from the road under it.
func _walk_to(on_screen: Vector2) -> void:
	var from := _camera.project_ray_origin(on_screen)
	var ray := PhysicsRayQueryParameters3D.create(from, from + _camera.project_ray_normal(on_screen) * _camera.far)
	var hit := get_world_3d().direct_space_state.intersect_ray(ray)
	if hit:
		var point: Vector3 = hit["position"]
		_client.move_3d(point)


func _add_figure(entity: HotbayEntity) -> void:
	figures[entity.id] = Figure.new(entity, _client.world)
	add_child(figures[entity.id])


func _remove_figure(entity: HotbayEntity) -> void:
	figures[entity.id].queue_free()
	figures.erase(entity.id)
