class_name HotbayPlace
extends RefCounted
## The scene and the map that the player is in.

var scene: String
## The map's name; empty in a scene that has none.
var map: String
## Changes whenever the map does.
var map_version: String
## Ticks a second.
var tick_rate: int
## The map's size in cells.
var size: Vector2i
## The server's time when the player was told of the place, in seconds since 1970 UTC.
var unix_time: float
## Whether the map is a navigation mesh, whose size is then that of the box around it.
var is_mesh: bool
