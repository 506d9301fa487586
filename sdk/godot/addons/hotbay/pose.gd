class_name HotbayPose
extends RefCounted
## Where an entity is at one moment.

## In cells. A cell's centre is at +0.5, and y grows downwards.
var position: Vector2
## Radians from +x towards +y, from 0 to TAU, as [member Node2D.rotation] takes them.
var facing: float
var moving: bool
## On a navigation mesh, that of its feet. The position's x and y are then the editor's X and Z.
var height: float
## Which of [member HotbayMap.links] it is taking, counted from 1; or 0.
var link: int
## The position and the height, as [member Node3D.position] takes them.
var position_3d: Vector3:
	get:
		return Vector3(position.x, height, position.y)


func _init(at := Vector2.ZERO, radians := 0.0, under_way := false, at_height := 0.0, on_link := 0) -> void:
	position = at
	facing = radians
	moving = under_way
	height = at_height
	link = on_link
