extends Node
## The addresses of the player's home, and the token that logs in there. Its children are the requests under way.

const Fetch := preload("fetch.gd")
const Grant := preload("grant.gd")
const Inquiry := preload("inquiry.gd")
const Watch := preload("watch.gd")

## The pause between questions about a session.
const ASK_GAP_MS := 500.0

## From the one that has answered last.
var urls: Array[String] = []
var login_token := ""
var tls: TLSOptions

## The question under way about a session.
var _inquiry: Inquiry
var _asked: Grant
var _ask_due := 0.0


## Makes a request that the caller must free.
func new_fetch() -> Fetch:
	var fetch := Fetch.new()
	if tls != null:
		fetch.set_tls_options(tls)
	add_child(fetch)
	return fetch


## Starts a POST. At one of the realm's servers, it ends unanswered as soon as that hangs while another answers.
func post(fetch: Fetch, url: String, path: String, body: String) -> void:
	fetch.start(Fetch.under(url, path), body)
	if urls.size() > 1 and url in urls:
		fetch.add_child(Watch.new(url, urls, tls))


## Notes that a server has answered.
func prefer(url: String) -> void:
	var first := maxi(urls.find(url), 0)
	urls.assign(urls.slice(first) + urls.slice(0, first))


## Call it in every frame while a session is silent. All servers are asked at once, since the session's own may hang.
func has_lost(session: Grant, now: float) -> bool:
	if session != _asked:
		stop_asking()
		_asked = session
	if _inquiry == null:
		if now >= _ask_due:
			_ask(session)
		return false
	var answers := _inquiry.answers()
	if not answers.is_empty() or _inquiry.is_over():
		_ask_due = now + ASK_GAP_MS
		stop_asking()
	for url: String in answers:
		prefer(url)
		return answers[url] == HTTPClient.RESPONSE_GONE
	return false


func stop_asking() -> void:
	if _inquiry != null:
		_inquiry.queue_free()
	_inquiry = null


func _ask(session: Grant) -> void:
	var query := JSON.stringify({"token": Marshalls.raw_to_base64(session.token), "node": session.node})
	_inquiry = Inquiry.new()
	add_child(_inquiry)
	_inquiry.ask([session.url] if session.on_mirror else [session.url] + urls, "session", query, tls)
