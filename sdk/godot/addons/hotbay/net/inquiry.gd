extends Node
## Asks several servers at once what a server answers at once unless it hangs. Its children are the requests.

const Fetch := preload("fetch.gd")

const SECONDS := 2.0

var _questions: Dictionary[String, Fetch] = {}


## Starts a POST to each server, or a GET if the body is empty.
func ask(urls: Array, path: String, body: String, tls: TLSOptions) -> void:
	for url: String in urls:
		if _questions.has(url):
			continue
		var fetch := Fetch.new()
		fetch.timeout = SECONDS
		if tls != null:
			fetch.set_tls_options(tls)
		add_child(fetch)
		fetch.start(Fetch.under(url, path), body)
		_questions[url] = fetch


## The status of each server that has answered so far.
func answers() -> Dictionary[String, int]:
	var statuses: Dictionary[String, int] = {}
	for url: String in _questions:
		var fetch := _questions[url]
		if fetch.status > 0 and fetch.status < 500:
			statuses[url] = fetch.status
	return statuses


func is_over() -> bool:
	return _questions.values().all(func(fetch: Fetch) -> bool: return fetch.done)
