extends HTTPRequest
## Makes one HTTP request at a time for JSON. Its owner looks at [member done] in every frame.

## The request has been answered, has failed or was given up.
signal ended

const JsonFields := preload("../wire/json_fields.gd")

const REQUEST_SECONDS := 30.0
## A login by token hashes no password, and a load balancer may have given it to a paused node.
const TOKEN_LOGIN_SECONDS := 8.0
## The largest answer, which is a large map's.
const MAX_ANSWER_BYTES := 64 << 20

var done := false
## The status, or 0 if no answer came.
var status := 0
## Empty unless the answer is a JSON object.
var json := {}
var bytes := PackedByteArray()


func _init() -> void:
	timeout = REQUEST_SECONDS
	body_size_limit = MAX_ANSWER_BYTES
	download_chunk_size = 1 << 20
	# A login's secrets go only where the game has said.
	max_redirects = 0
	# A browser unpacks answers by itself.
	accept_gzip = not OS.has_feature("web")
	request_completed.connect(_complete)


## The URL of a path under a server's, which may itself have a path.
static func under(server: String, path: String) -> String:
	return server.rstrip("/") + "/" + path


static func is_server_url(url: String) -> bool:
	return url.begins_with("http://") or url.begins_with("https://")


## Gives up any earlier request, and starts a POST, or a GET if the body is empty.
func start(url: String, body := "") -> void:
	give_up()
	status = 0
	json = {}
	bytes = []
	var headers := PackedStringArray(["Content-Type: application/json"] if body else [])
	done = request(url, headers, HTTPClient.METHOD_POST if body else HTTPClient.METHOD_GET, body) != OK


## Ends the request under way, if there is one, with no answer.
func give_up() -> void:
	cancel_request()
	done = true
	ended.emit()


## Why a login or a request about an account has brought nothing of use from a server.
func failure(server: String) -> HotbayError:
	if status == 0:
		return HotbayError.new("unreachable", server + " cannot be reached; is the server running there?")
	var code := JsonFields.text(json, "code")
	if status == 200 or code.is_empty():
		var reason := "%s answers with status %d, and not as a Hotbay server does; give the server's --http address"
		return HotbayError.new("unreachable", reason % [server, status])
	var refusal := HotbayError.new(code, JsonFields.text(json, "message"))
	refusal.retry_after = JsonFields.number(json, "retry_after_ms") / 1000
	refusal.queue_place = int(JsonFields.number(json, "queue_place"))
	return refusal


func _complete(result: int, code: int, _headers: PackedStringArray, body: PackedByteArray) -> void:
	done = true
	if result == RESULT_SUCCESS:
		status = code
		bytes = body
		json = JsonFields.parse(body)
	ended.emit()
