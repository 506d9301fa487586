extends RefCounted
## Makes every login of a client: the first, those that follow a hand-over, and comebacks.

signal queued(place: int)

const Fetch := preload("fetch.gd")
const Grant := preload("grant.gd")
const JsonFields := preload("../wire/json_fields.gd")
const Realm := preload("realm.gd")

enum Leg { FIRST, FIRST_WAITING, MIRROR, HOME_BY_TOKEN, HOME_BY_LOGIN, COMEBACK }

## How long a mirror may keep the player out, how long home may, and the least pause when the server names none.
const MIRROR_MS := 10_000.0
const HOME_MS := 120_000.0
const RETRY_MS := 500.0
## The ends of a session that were nobody's wish.
const UNWISHED: Array[String] = ["timeout", "shutdown", "backlog", "rejoin"]

## Why the player cannot log in, once that is final.
var error: HotbayError
var build := 1
var comeback_ms := 0.0
## Whether the first login waits in a full realm's queue.
var may_queue := false

var _fetch: Fetch
var _realm: Realm
var _credentials: Dictionary
var _home_token := ""

var _leg := Leg.FIRST
var _urls: Array[String]
var _turn := 0
var _proof: Dictionary
## How long the leg may take. Time in a queue does not count.
var _patience_ms: float
var _deadline: float
## INF while a request is under way.
var _next_try := -INF
var _last_failure: HotbayError
## Why the session has ended that a comeback follows.
var _lost: HotbayError


## Starts the first login.
func _init(fetch: Fetch, realm: Realm, login: HotbayLogin) -> void:
	_fetch = fetch
	_realm = realm
	_credentials = login.to_dictionary()
	_begin(Leg.FIRST, realm.urls, _credentials, INF, 0)


func go_to_mirror(handover: Dictionary, now: float) -> void:
	_home_token = JsonFields.text(handover, "home_token")
	_begin(Leg.MIRROR, [JsonFields.text(handover, "url")], {"handover": JsonFields.text(handover, "token")}, MIRROR_MS, now)


func go_home(now: float) -> void:
	if _home_token:
		_begin(Leg.HOME_BY_TOKEN, _realm.urls, {"handover": _home_token}, HOME_MS, now)
	else:
		_begin(Leg.HOME_BY_LOGIN, _realm.urls, _lasting_proof(), HOME_MS, now)
	_home_token = ""


## Whether the client logs in again after a session at home has ended so.
func comes_back(code: String, reached: bool, now: float) -> bool:
	if comeback_ms <= 0 or _realm.login_token.is_empty():
		return false
	# A server that takes logins and no links is tried only until the comeback's time is up.
	if code == "timeout" and not reached:
		return now < _deadline if _leg == Leg.COMEBACK else _leg > Leg.FIRST_WAITING
	return code in UNWISHED or (code == "refused" and _leg == Leg.COMEBACK)


func come_back(why: HotbayError, reached: bool, now: float) -> void:
	var goes_on := _leg == Leg.COMEBACK and not reached
	_lost = why
	_begin(Leg.COMEBACK, _realm.urls, _lasting_proof(), _deadline - now if goes_on else comeback_ms, now)
	if why.code == "refused" or not reached:
		_next_try = now + 2 * RETRY_MS


## Gives the grant once it has come.
func poll(now: float) -> Grant:
	if _next_try == INF and _fetch.done:
		# A hand-over without a way home leads to another address of the same realm.
		var grant := Grant.new(_urls[_turn], _leg == Leg.MIRROR and not _home_token.is_empty(), _fetch.json)
		if _fetch.status == 200 and grant.is_whole():
			_realm.prefer(_urls[_turn])
			if grant.login_token:
				_realm.login_token = grant.login_token
			return grant
		_fail(_fetch.failure(_urls[_turn]), now)
	elif now >= _deadline:
		_give_up(_last_failure if _last_failure else HotbayError.new("unreachable", _urls[_turn] + " did not answer in time"), now)
	if error == null and now >= _next_try:
		_try(now)
	return null


func _begin(leg: Leg, urls: Array[String], proof: Dictionary, patience_ms: float, now: float) -> void:
	_leg = leg
	_urls = urls.duplicate()
	_turn = 0
	_proof = proof.duplicate()
	_patience_ms = patience_ms
	_deadline = now + patience_ms
	_next_try = -INF
	_last_failure = null


## The login token, or the first proof if the server gave none.
func _lasting_proof() -> Dictionary:
	_credentials.erase("register")
	return {"login_token": _realm.login_token} if _realm.login_token else _credentials


func _try(now: float) -> void:
	var url := _urls[_turn]
	if not Fetch.is_server_url(url):
		var reason := 'the server\'s URL is "%s", and must start with http:// or https://' % url
		_give_up(HotbayError.new("bad_url", reason), now)
		return
	_next_try = INF
	var fields := {"build": build, "url": url, "meshes": true, "remember": true}
	_fetch.timeout = Fetch.TOKEN_LOGIN_SECONDS if _proof.has("login_token") else Fetch.REQUEST_SECONDS
	_realm.post(_fetch, url, "login", JSON.stringify(_proof.merged(fields)))


func _fail(failure: HotbayError, now: float) -> void:
	if failure.code != "unreachable":
		_realm.prefer(_urls[_turn])
	# The first login waits only in a queue, or for a player who is on their way home from a match.
	var waits := may_queue if failure.queue_place > 0 else failure.code == "away" and _proof.has("login_token")
	if _leg == Leg.FIRST and waits:
		_begin(Leg.FIRST_WAITING, _realm.urls, _proof, HOME_MS, now)
	_last_failure = failure
	var patient := _leg != Leg.FIRST
	if patient and failure.queue_place > 0:
		_proof["queue_ticket"] = JsonFields.text(_fetch.json, "queue_ticket")
		_next_try = now + 1000 * failure.retry_after
		_deadline = _next_try + _patience_ms
		queued.emit(failure.queue_place)
	elif failure.code == "unreachable" and (patient or _turn + 1 < _urls.size()):
		_turn = (_turn + 1) % _urls.size()
		# A realm's clients must not all come at once.
		_next_try = now + (RETRY_MS * (1 + randf()) if _turn == 0 else 0.0)
	elif patient and failure.retry_after > 0 and failure.code != "banned":
		_turn = (_turn + 1) % _urls.size()
		_next_try = now + 1000 * failure.retry_after
	elif _leg == Leg.HOME_BY_TOKEN:
		go_home(now)
	else:
		_give_up(failure, now)


func _give_up(failure: HotbayError, now: float) -> void:
	if _leg == Leg.MIRROR:
		go_home(now)
	else:
		error = _lost if _leg == Leg.COMEBACK and failure.code == "unreachable" else failure
