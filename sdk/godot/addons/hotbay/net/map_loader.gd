extends RefCounted
## Fetches the map that the world lacks, until it has come.

const Fetch := preload("fetch.gd")

const RETRY_MS := 2000.0

var _fetch: Fetch
var _url := ""
## INF while a request is under way.
var _next_try := 0.0


func _init(fetch: Fetch) -> void:
	_fetch = fetch


## Gives the map once it has come. The place is null while none is wanted.
func poll(server: String, place: HotbayPlace, now: float) -> HotbayMap:
	var url := ""
	if place != null:
		url = Fetch.under(server, "maps/%s?v=%s" % [place.map.uri_encode(), place.map_version.uri_encode()])
	if url != _url:
		_url = url
		_next_try = now
	if url.is_empty():
		return null
	if now >= _next_try:
		_next_try = INF
		_fetch.start(url)
	elif _next_try == INF and _fetch.done:
		_next_try = now + RETRY_MS
		return HotbayMap.from_json(_fetch.json) if _fetch.status == 200 else null
	return null
