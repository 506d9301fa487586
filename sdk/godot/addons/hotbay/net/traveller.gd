extends RefCounted
## Logs in: at first, where a hand-over leads, and at home again.

const Fetch := preload("fetch.gd")
const Grant := preload("grant.gd")
const JsonFields := preload("../wire/json_fields.gd")

enum Leg { FIRST, MIRROR, HOME_BY_TOKEN, HOME_BY_LOGIN }

## How long a mirror may keep the player out, how long home may, and the pause when the server names none.
const MIRROR_MS := 10_000.0
const HOME_MS := 120_000.0
const RETRY_MS := 500.0

## Why the player cannot log in, once that is final.
var error: HotbayError

var _fetch: Fetch
var _home_url: String
var _credentials: Dictionary
var _build: int
var _home_token := ""

var _leg := Leg.FIRST
var _url: String
var _proof: Dictionary
var _deadline := INF
## INF while a request is under way.
var _next_try := -INF
var _last_failure: HotbayError


## Starts the first login.
func _init(fetch: Fetch, url: String, login: HotbayLogin, build: int) -> void:
	_fetch = fetch
	_home_url = url
	_credentials = login.to_dictionary()
	_build = build
	_begin(Leg.FIRST, url, _credentials, INF)


func go_to_mirror(handover: Dictionary, now: float) -> void:
	_home_token = JsonFields.text(handover, "home_token")
	_begin(Leg.MIRROR, JsonFields.text(handover, "url"), {"handover": JsonFields.text(handover, "token")}, now + MIRROR_MS)


func go_home(now: float) -> void:
	if _home_token:
		_begin(Leg.HOME_BY_TOKEN, _home_url, {"handover": _home_token}, now + HOME_MS)
	else:
		_log_in_again(now + HOME_MS)
	_home_token = ""


## Gives the grant once it has come.
func poll(now: float) -> Grant:
	if _next_try == INF and _fetch.done:
		var grant := Grant.new(_url, _leg == Leg.MIRROR, _fetch.json)
		if _fetch.status == 200 and grant.is_whole():
			return grant
		_fail(_failure(), now)
	elif now >= _deadline:
		_give_up(_last_failure if _last_failure else HotbayError.new("unreachable", _url + " did not answer in time"), now)
	if error == null and now >= _next_try:
		_try(now)
	return null


func _begin(leg: Leg, url: String, proof: Dictionary, deadline: float) -> void:
	_leg = leg
	_url = url
	_proof = proof
	_deadline = deadline
	_next_try = -INF
	_last_failure = null


func _log_in_again(deadline: float) -> void:
	_credentials.erase("register")
	_begin(Leg.HOME_BY_LOGIN, _home_url, _credentials, deadline)


func _try(now: float) -> void:
	if not Fetch.is_server_url(_url):
		var reason := 'the server\'s URL is "%s", and must start with http:// or https://' % _url
		_give_up(HotbayError.new("bad_url", reason), now)
		return
	_next_try = INF
	_fetch.start(Fetch.under(_url, "login"), JSON.stringify(_proof.merged({"build": _build, "url": _url, "meshes": true})))


func _failure() -> HotbayError:
	if _fetch.status == 0:
		return HotbayError.new("unreachable", _url + " cannot be reached; is the server running there?")
	var code := JsonFields.text(_fetch.json, "code")
	if _fetch.status == 200 or code.is_empty():
		var reason := "%s answers a login with status %d and no session; give the server's --http address"
		return HotbayError.new("unreachable", reason % [_url, _fetch.status])
	var refusal := HotbayError.new(code, JsonFields.text(_fetch.json, "message"))
	refusal.retry_after = JsonFields.number(_fetch.json, "retry_after_ms") / 1000
	return refusal


func _fail(failure: HotbayError, now: float) -> void:
	var wait_ms := RETRY_MS if failure.code == "unreachable" else failure.retry_after * 1000
	if _leg != Leg.FIRST and wait_ms > 0:
		_next_try = now + wait_ms
		_last_failure = failure
	elif _leg == Leg.HOME_BY_TOKEN:
		_log_in_again(_deadline)
	else:
		_give_up(failure, now)


func _give_up(failure: HotbayError, now: float) -> void:
	if _leg == Leg.MIRROR:
		go_home(now)
	else:
		error = failure
