class_name HotbayPose
extends RefCounted
## Where an entity is at one moment.

## In cells. A cell's centre is at +0.5, and y grows downwards.
var position: Vector2
## Radians from +x towards +y, from 0 to TAU, as [member Node2D.rotation] takes them.
var facing: float
var moving: bool


func _init(at := Vector2.ZERO, radians := 0.0, under_way := false) -> void:
	position = at
	facing = radians
	moving = under_way
