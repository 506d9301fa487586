extends Node
## Gives its parent, a request, up when the server hangs while another answers. A server that is only slow with the
## request, as when it hashes many passwords, still says at once which logins it takes.

const Fetch := preload("fetch.gd")
const Inquiry := preload("inquiry.gd")

## The pause before each check.
const GAP_MS := 500

var _url: String
var _urls: Array[String]
var _tls: TLSOptions
var _inquiry: Inquiry
var _due := Time.get_ticks_msec() + GAP_MS

@onready var _fetch: Fetch = get_parent()


func _init(url: String, urls: Array[String], tls: TLSOptions) -> void:
	_url = url
	_urls = urls.duplicate()
	_tls = tls


func _ready() -> void:
	_fetch.ended.connect(queue_free)
	if _fetch.done:
		queue_free()


func _process(_delta: float) -> void:
	if is_queued_for_deletion() or Time.get_ticks_msec() < _due:
		return
	if _inquiry == null:
		_inquiry = Inquiry.new()
		add_child(_inquiry)
		_inquiry.ask(_urls, "login", "", _tls)
	elif _inquiry.is_over():
		var answers := _inquiry.answers()
		_inquiry.queue_free()
		_inquiry = null
		_due = Time.get_ticks_msec() + GAP_MS
		if not answers.is_empty() and not answers.has(_url):
			_fetch.give_up()
