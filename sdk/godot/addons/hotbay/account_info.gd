class_name HotbayAccountInfo
extends RefCounted
## How a call of [HotbayAccount] has ended, and for most of them, the account afterwards.

const JsonFields := preload("wire/json_fields.gd")

## Null if it succeeded.
var error: HotbayError
var id := 0
var is_guest := false
var credentials: Array[Credential] = []
## The names of its players, by ID.
var players: Dictionary[int, String] = {}
## The whole answer. After an export, it is the text of a JSON file with all that the realm keeps.
var text := ""


func _read(json: Dictionary) -> void:
	id = JsonFields.id(json, "id")
	is_guest = is_same(json.get("guest"), true)
	for each: Dictionary in JsonFields.objects(json, "credentials"):
		var credential := Credential.new()
		credential.id = JsonFields.text(each, "id")
		credential.kind = JsonFields.text(each, "kind")
		credential.name = JsonFields.text(each, "name")
		credentials.append(credential)
	for each: Dictionary in JsonFields.objects(json, "players"):
		players[JsonFields.id(each, "id")] = JsonFields.text(each, "name")


## One way to log in.
class Credential:
	var id: String
	## One of guest, password, device and jwt, or "jwt:" and the name of an issuer.
	var kind: String
	## The name to log in with, or a token's subject.
	var name: String
