extends Node
## What every test has: checks, waits, players, and the rig, which is a real server behind a relay.

const PATIENCE_MS := 40_000

var docs: String
var rig_url: String
var checks := 0
var failures := 0


func check(holds: bool, what: String) -> void:
	checks += 1
	if not holds:
		failures += 1
		push_error("not so: " + what)


func equal(got: Variant, want: Variant) -> void:
	var numbers := (got is int or got is float) and (want is int or want is float)
	var same: bool = (numbers or typeof(got) == typeof(want) or want == null) and got == want
	check(same, "%s is %s" % [got, want])


func near(got: float, want: float, within := 1e-3) -> void:
	check(absf(got - want) <= within, "%s is near %s" % [got, want])


## Waits for a condition. After one failure a test waits no more.
func until(done: Callable) -> void:
	var deadline := Time.get_ticks_msec() + PATIENCE_MS
	while not done.call() and failures == 0 and Time.get_ticks_msec() < deadline:
		await get_tree().process_frame
	var come: bool = done.call()
	check(come, "what the test waits for has come")


func rig(path: String) -> String:
	var http := HTTPRequest.new()
	add_child(http)
	http.request(rig_url + path)
	var outcome: Array = await http.request_completed
	http.queue_free()
	equal(outcome[1], 200)
	var body: PackedByteArray = outcome[3]
	return body.get_string_from_utf8()


func new_name() -> String:
	return "gd%d" % Time.get_ticks_usec()


func new_player() -> Player:
	var player := Player.new()
	add_child(player)
	return player


## The path is "/url", "/spare", "/bridge", or "/relay" for a fresh relay on which "/down" and "/up" then act.
func join(path := "/url", comeback_seconds := 300.0) -> Player:
	var player := new_player()
	player.comeback_seconds = comeback_seconds
	var url := await rig(path)
	equal(await player.log_in(url, HotbayLogin.guest(new_name())), null)
	return player


## A client that notes what happens to it, and whose clock a test can step.
class Player:
	extends HotbayClient

	var skipped_ms := 0.0
	var story: Array[String] = []
	var echoes: Array[String] = []
	var refusals: Array[String] = []
	var ending: HotbayError

	func _init() -> void:
		super()
		build = 7
		state_changed.connect(func(next: State) -> void: story.append(State.find_key(next)))
		status_changed.connect(func(status: String, _activity: String, _code: String) -> void: story.append(status))
		world.joined.connect(func(place: HotbayPlace) -> void: story.append("joined " + place.map))
		world.refreshed.connect(func(place: HotbayPlace) -> void: story.append("refreshed " + place.map))
		closed.connect(func(error: HotbayError) -> void: ending = error)
		refused.connect(func(error: HotbayError, id: int, number: int) -> void:
			refusals.append("%d %d %s" % [number, id, error.code]))
		on(Probe.EchoedMsg).connect(func(echoed: Probe.EchoedMsg) -> void: echoes.append(echoed.text))

	static func echo(text: String) -> Probe.EchoMsg:
		var message := Probe.EchoMsg.new()
		message.text = text
		return message

	## Gives the echo of a request, or the code of its error.
	func ask(text: String, timeout := INF) -> String:
		var answer := await request(echo(text), timeout)
		var echoed: Probe.EchoedMsg = answer.message
		return answer.error.code if answer.error else echoed.text

	## As [method ask], for a caller that does not wait.
	func ask_into(outcomes: Array[String], text: String, timeout := INF) -> void:
		outcomes.append(await ask(text, timeout))

	## Steps the clock, which shortens the timeouts, and reports whether the client is in a state.
	func hurries_to(wanted: State) -> bool:
		if state != wanted:
			skipped_ms += 100
		return state == wanted

	func _now_ms() -> float:
		return super() + skipped_ms
