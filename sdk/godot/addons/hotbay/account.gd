class_name HotbayAccount
extends RefCounted
## The calls about the account of a client that has logged in. Await each of them.
##
## A current password is needed only if the account has one.

const Reader := preload("wire/reader.gd")
const Realm := preload("net/realm.gd")

var _realm: Realm


func _init(realm: Realm) -> void:
	_realm = realm


## Lists the credentials and the players.
func show() -> HotbayAccountInfo:
	return await _ask("show", {})


## Adds a password, a device or a token's subject as a way to log in. A guest becomes an account by that.
func link(credential: HotbayLogin, current_password := "") -> HotbayAccountInfo:
	return await _ask("link", credential.to_dictionary().merged({"current_password": current_password}))


## Removes a credential by its ID.
func unlink(credential: String, current_password := "") -> HotbayAccountInfo:
	return await _ask("unlink", {"credential": credential, "current_password": current_password})


## Also revokes the login tokens of all other clients.
func change_password(current_password: String, password: String) -> HotbayAccountInfo:
	return await _ask("password", {"password": password, "current_password": current_password})


## Gives the player another name, under which the client then comes back.
func rename(name: String) -> HotbayAccountInfo:
	return await _ask("rename", {"name": name})


## Gives all that the realm keeps of the account as [member HotbayAccountInfo.text].
func export_all() -> HotbayAccountInfo:
	return await _ask("export", {})


## Revokes the client's login token, or all those of the account. The client must still be closed.
func log_out(everywhere := false) -> HotbayAccountInfo:
	return await _ask("logout", {"everywhere": everywhere})


## Deletes the account with all its players, for good. The session then ends.
func delete(current_password := "") -> HotbayAccountInfo:
	return await _ask("delete", {"current_password": current_password})


func _ask(action: String, fields: Dictionary) -> HotbayAccountInfo:
	var info := HotbayAccountInfo.new()
	info.error = HotbayError.new("bad_call", "this needs a client that has logged in, and that stays in the tree")
	if not _is_usable():
		return info
	var body := JSON.stringify(fields.merged({"login_token": _realm.login_token}))
	for url: String in _realm.urls.duplicate():
		var fetch := _realm.new_fetch()
		_realm.post(fetch, url, "account/" + action, body)
		while _is_usable() and not fetch.done:
			await _realm.get_tree().process_frame
		if not _is_usable():
			return info
		fetch.queue_free()
		info.error = null if fetch.status == 200 else fetch.failure(url)
		if info.error == null:
			info.text = Reader.to_text(fetch.bytes)
			info._read(fetch.json)
			if action in ["logout", "delete"]:
				_realm.login_token = ""
		if info.error == null or info.error.code != "unreachable":
			_realm.prefer(url)
			break
	return info


func _is_usable() -> bool:
	return is_instance_valid(_realm) and _realm.is_inside_tree()
