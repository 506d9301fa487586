extends HTTPRequest
## Makes one HTTP request at a time for JSON. Its owner looks at [member done] in every frame.

const JsonFields := preload("../wire/json_fields.gd")

const REQUEST_SECONDS := 30.0
## The largest answer, which is a large map's.
const MAX_ANSWER_BYTES := 64 << 20

var done := false
## The status, or 0 if no answer came.
var status := 0
## Empty unless the answer is a JSON object.
var json := {}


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
	cancel_request()
	status = 0
	json = {}
	var headers := PackedStringArray(["Content-Type: application/json"] if body else [])
	done = request(url, headers, HTTPClient.METHOD_POST if body else HTTPClient.METHOD_GET, body) != OK


func _complete(result: int, code: int, _headers: PackedStringArray, body: PackedByteArray) -> void:
	done = true
	if result == RESULT_SUCCESS:
		status = code
		json = JsonFields.parse(body)
