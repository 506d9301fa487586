extends Node3D
## Draws a player or a sheep where the client says that it is.

## How far a jump rises above the straight line of its link.
const JUMP := 1.5
const OWN := Color("1d5fbf")
const OTHERS := Color("bf5f1d")
const WOOL := Color("f4f1e8")

var _entity: HotbayEntity
var _world: HotbayWorld
var _label := Label3D.new()


func _init(entity: HotbayEntity, world: HotbayWorld) -> void:
	_entity = entity
	_world = world
	var shape := CapsuleMesh.new()
	shape.radius = 0.35
	var paint := StandardMaterial3D.new()
	var body := MeshInstance3D.new()
	if entity.kind == HotbayEntity.Kind.PLAYER:
		shape.height = 1.7
		body.position.y = 0.75
		paint.albedo_color = OWN if entity == world.player else OTHERS
	else:
		shape.height = 1.0
		body.position.y = 0.3
		body.rotation.z = PI / 2
		paint.albedo_color = WOOL
	shape.material = paint
	body.mesh = shape
	add_child(body)

	_label.position.y = 2.3
	_label.pixel_size = 0.025
	_label.billboard = BaseMaterial3D.BILLBOARD_ENABLED
	add_child(_label)


func _process(_delta: float) -> void:
	var pose := _entity.pose
	position = pose.position_3d + Vector3.UP * _lift(pose)
	rotation.y = -pose.facing
	if _entity.kind == HotbayEntity.Kind.PLAYER:
		_label.text = "%s (%d)" % [_entity.name, MessagesAttributes.PlayerAttrs.new(_entity.attributes).crossings]


## The server moves an entity along a link in a straight line, and leaves the arc to the client.
func _lift(pose: HotbayPose) -> float:
	if _world.map == null or pose.link == 0 or pose.link > _world.map.links.size():
		return 0.0
	var link := _world.map.links[pose.link - 1]
	var share := clampf(link.from.distance_to(pose.position_3d) / maxf(link.from.distance_to(link.to), 0.01), 0.0, 1.0)
	return JUMP * 4.0 * share * (1.0 - share)
