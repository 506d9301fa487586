extends RefCounted
## A player's way through a realm, from the login to the end: one session after another, at home and on mirrors.

## A frame of the server's is for the game. Its reader is past what the session has read.
signal frame_received(type: int, body: Reader)
signal session_started
## A frame that an ended session never acknowledged, and that nobody awaits.
signal abandoned(error: HotbayError, id: int, number: int)

const Grant := preload("grant.gd")
const Outbox := preload("outbox.gd")
const Reader := preload("../wire/reader.gd")
const Realm := preload("realm.gd")
const Requests := preload("requests.gd")
const Session := preload("session.gd")
const Traveller := preload("traveller.gd")

## How long a goodbye waits for the server's last answers.
const GOODBYE_MS := 5000.0

## Null while the player logs in or travels.
var session: Session
var outbox := Outbox.new()
var requests := Requests.new()
## Why it has ended; null until then.
var ending: HotbayError
var leaving := false
## Whether a session has ended, and another has had to follow.
var has_travelled := false

var _traveller: Traveller
var _realm: Realm
var _goodbye_due := INF


func _init(traveller: Traveller, realm: Realm) -> void:
	_traveller = traveller
	_realm = realm


## Any signal, and any request that ends, runs the game's code, which may end the connection.
func poll(now: float) -> void:
	if session == null:
		_log_in(now)
	var current := session
	if current != null:
		current.receive(now)
		while current.next(now):
			frame_received.emit(current.type, current.body)
		current.watch(now)
		if not current.is_in_doubt(now):
			_realm.stop_asking()
		elif _realm.has_lost(current.grant, now):
			current.lose()
		if current.ending != null and ending == null:
			_follow(current, now)
	requests.expire(now)
	if now >= _goodbye_due:
		end(HotbayError.new("bye"))


## Delivers what was sent, and then ends.
func leave(now: float) -> void:
	if not leaving:
		leaving = true
		_goodbye_due = now + GOODBYE_MS
		if session != null:
			session.leave()


func end(why: HotbayError) -> void:
	if ending != null:
		return
	ending = HotbayError.new("bye") if leaving else why
	var counted := session != null and session.counted
	if session != null:
		session.end(why)
	_abandon(counted)


func _log_in(now: float) -> void:
	var grant := _traveller.poll(now)
	if ending != null:
		return
	if grant != null:
		_open(grant, now)
		session_started.emit()
	elif _traveller.error != null:
		end(_traveller.error)


func _open(grant: Grant, now: float) -> void:
	session = Session.new(grant, outbox, _realm.tls, now)
	if leaving:
		session.leave()


## Goes where the end of a session leads.
func _follow(over: Session, now: float) -> void:
	if over.next_grant != null:
		_open(over.next_grant, now)
		session.moved = true
		return
	var code := over.ending.code
	var never_came_up := code == "timeout" and not over.is_reached()
	# A hand-over stands even if the close that follows it never arrives.
	var handed_over := not over.handover.is_empty() and (code == "handover" or code == "timeout")
	var homeward := over.grant.on_mirror or code == "handover"
	if leaving or not (handed_over or homeward or _traveller.comes_back(code, over.is_reached(), now)):
		end(HotbayError.new("unreachable", over.ending.reason) if never_came_up else over.ending)
		return
	session = null
	has_travelled = true
	if handed_over:
		_traveller.go_to_mirror(over.handover, now)
	elif homeward:
		_traveller.go_home(now)
	else:
		_traveller.come_back(over.ending, over.is_reached(), now)
	# What was sent on the way to a server that never answered is still for the next session.
	if not never_came_up:
		_abandon(over.counted)


## Ends all that waits for a session. The numbers start afresh first, since the game may send again at once.
func _abandon(certain: bool) -> void:
	var unsent := outbox
	var open := requests
	outbox = Outbox.new()
	requests = Requests.new()
	for i: int in unsent.ids.size():
		var number := unsent.acknowledged + 1 + i
		var error := HotbayError.new("leaving", "the session ended before the server acknowledged the message")
		error.refused = certain
		if not open.settle(number, HotbayAnswer.new(error)):
			abandoned.emit(error, unsent.ids[i], number)
	open.end_session()
