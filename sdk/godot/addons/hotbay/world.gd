class_name HotbayWorld
extends RefCounted
## What the player sees, as it is to be drawn: the player is predicted, and others are behind by as much as the link
## jitters. It stands still while the link is down. Signals come when a whole frame of the server's has been applied.

## The player is in a new place. Before it every entity leaves, and after it each one in view enters.
signal joined(place: HotbayPlace)
## As [signal joined], for the same place after an outage or a change of its map.
signal refreshed(place: HotbayPlace)
## [member map] has come, or a new version of it.
signal map_loaded(map: HotbayMap)
## Also the player's own. It has its motion and its attributes already.
signal entity_entered(entity: HotbayEntity)
signal entity_left(entity: HotbayEntity)
## A change of course, with the number of the move, steer or stop that it obeys, or 0.
signal entity_moved(entity: HotbayEntity, number: int)
## An attribute was set or deleted. The key is empty unless it is one entry of a map attribute.
signal attribute_changed(entity: HotbayEntity, name: String, key: String)
## A module has blocked or freed a cell. On a mesh, x is a polygon and y is 0.
signal cell_changed(cell: Vector2i, blocked: bool)

const Intent := preload("motion/intent.gd")
const Prediction := preload("motion/prediction.gd")
const Screen := preload("motion/screen.gd")
const ViewReader := preload("wire/view_reader.gd")

## Null before the first [signal joined].
var place: HotbayPlace
## The player's own entity; null before the first [signal joined].
var player: HotbayEntity
## All in view by ID, the player too.
var entities: Dictionary[int, HotbayEntity] = {}
## The place's map; null until it has been fetched. When it changes, this is the old version until the new one has come.
var map: HotbayMap
## The scene's tick, with a fraction.
var tick: float:
	get:
		return _screen.tick
## The seconds by which others are drawn behind [member tick]; at most 0.1.
var delay: float:
	get:
		return _screen.clock.delay_ms() / 1000 if _screen.predicts else 0.0
## Whether the player is being predicted, which starts when the map has come.
var predicting: bool:
	get:
		return _screen.prediction.is_active()

var _screen := Screen.new()
var _slots: Dictionary[int, HotbayEntity] = {}
var _own_slot := 0
## Whether this session has had a reset record.
var _joined := false
## Of the frame that is being applied: its signals, and the entities that it has brought.
var _news: Array[Callable] = []
var _newcomers: Dictionary[int, bool] = {}


## Whether a cell is blocked, with what modules have changed. Until the map has come, all others are.
func is_blocked(cell: Vector2i) -> bool:
	if map != null and not _screen.walls.changed.has(cell):
		return map.is_blocked(cell)
	return _screen.walls.blocks(cell)


## The player's groups, by name. A change comes as [signal attribute_changed] of the player, with a name that
## starts with [constant HotbayGroup.ATTRIBUTE_PREFIX].
func groups() -> Array[HotbayGroup]:
	var all: Array[HotbayGroup] = []
	if player == null:
		return all
	for attribute in player.attributes:
		if attribute.begins_with(HotbayGroup.ATTRIBUTE_PREFIX) and player.attributes[attribute] is Dictionary:
			var told: Dictionary = player.attributes[attribute]
			all.append(HotbayGroup.new(attribute, told))
	all.sort_custom(HotbayGroup._is_before)
	return all


func _start_session(predicts: bool) -> void:
	_joined = false
	_screen.predicts = predicts


func _advance(now: float) -> void:
	if _joined:
		_screen.advance(now)


## The place whose map has yet to be fetched, or null.
func _unmapped() -> HotbayPlace:
	return place if _joined and place.map and _screen.walls.map == null else null


func _set_map(fetched: HotbayMap, now: float) -> void:
	map = fetched
	_screen.set_map(fetched, now)
	map_loaded.emit(fetched)


## As Screen.describe, and empty while the player is on no map.
func _describe(input: Intent, now: float) -> PackedByteArray:
	return _screen.describe(input, now) if _joined and place.map else PackedByteArray()


## Applies a view frame and emits its signals, or returns why it is malformed.
func _apply(body: PackedByteArray, now: float) -> String:
	var record := ViewReader.new(body)
	var seen: Dictionary[ViewReader.Kind, bool] = {}
	var placed := false
	var drawn := _screen.prediction.drawn_at(now)
	# The course has held until now, among the doors as they were.
	_screen.prediction.hold_until(record.tick)
	while record.next():
		seen[record.kind] = true
		if not _joined and record.kind != ViewReader.Kind.RESET:
			return "the view does not start with a reset record"
		placed = placed or (record.kind == ViewReader.Kind.OWN and record.own.flags & ViewReader.Own.PLACED != 0)
		_obey(record)
	if seen.has(ViewReader.Kind.RESET):
		_screen.clock.start(now, record.tick)
	elif not seen.has(ViewReader.Kind.STEP):
		_screen.clock.follow(now, record.tick)
	if placed or seen.has(ViewReader.Kind.RESET):
		drawn = Prediction.NOWHERE
		_screen.forget_shown()
	_screen.prediction.blend_from(drawn, now)
	_advance(now)

	var news := _news
	_news = []
	_newcomers.clear()
	for emit: Callable in news:
		emit.call()
	return record.error


func _obey(record: ViewReader) -> void:
	match record.kind:
		ViewReader.Kind.RESET:
			_reset(record.place, record.slot)
		ViewReader.Kind.ENTER:
			_enter(HotbayEntity.new(record.identity, _screen), record.slot)
		ViewReader.Kind.LEAVE:
			_leave(record.slot)
		ViewReader.Kind.CELL:
			_screen.walls.changed[record.cell] = record.blocked
			_news.append(cell_changed.emit.bind(record.cell, record.blocked))
		ViewReader.Kind.OWN:
			if player != null and _screen.predicts:
				_screen.prediction.confirm(player._track.latest, record.own)
		_:
			if _slots.has(record.slot):
				_change(_slots[record.slot], record)


func _reset(next: HotbayPlace, own_slot: int) -> void:
	for slot: int in _slots.keys():
		_leave(slot)
	var same_map := _joined and place.map == next.map
	if not same_map:
		map = null
	if not same_map or place.map_version != next.map_version:
		_screen.walls.map = null
	_screen.walls.changed.clear()
	_screen.prediction.reset()
	_screen.clock.rate = next.tick_rate
	_news.append((refreshed if same_map and place.scene == next.scene else joined).emit.bind(next))
	place = next
	_own_slot = own_slot
	_joined = true


func _enter(entity: HotbayEntity, slot: int) -> void:
	_leave(slot)
	_slots[slot] = entity
	_newcomers[slot] = true
	entities[entity.id] = entity
	if slot == _own_slot:
		player = entity
		_screen.own_track = entity._track
	_news.append(entity_entered.emit.bind(entity))


func _leave(slot: int) -> void:
	if not _slots.has(slot):
		return
	var entity := _slots[slot]
	_slots.erase(slot)
	# It may have entered again, in another slot.
	if entities.get(entity.id) == entity:
		entities.erase(entity.id)
	if entity == player:
		player = null
		_screen.own_track = null
	_news.append(entity_left.emit.bind(entity))


func _change(entity: HotbayEntity, record: ViewReader) -> void:
	var known := not _newcomers.has(record.slot)
	match record.kind:
		ViewReader.Kind.GAIT:
			entity._track.set_gait(record)
		ViewReader.Kind.BODY:
			entity.radius = record.radius
		ViewReader.Kind.REQUEST:
			entity._track.request = record.number
		ViewReader.Kind.ATTR:
			entity._set_attribute(record.name, record.key, record.value)
			if known:
				_news.append(attribute_changed.emit.bind(entity, record.name, record.key))
		ViewReader.Kind.STAND, ViewReader.Kind.PATH, ViewReader.Kind.STEER:
			entity._track.set_motion(record, place.tick_rate)
			if known or entity._track.request != 0:
				_news.append(entity_moved.emit.bind(entity, entity._track.request))
			entity._track.request = 0
