class_name HotbayLogin
extends RefCounted
## The proof of who logs in.

## Which of the account's players to play; empty for the latest.
var player := ""

var _proof: Dictionary


func _init(proof: Dictionary) -> void:
	_proof = proof


## A name alone, if the realm takes guests.
static func guest(name: String) -> HotbayLogin:
	return HotbayLogin.new({"guest": name})


static func password(name: String, secret: String) -> HotbayLogin:
	return HotbayLogin.new({"name": name, "password": secret})


## Makes the account, and logs in to it.
static func register(name: String, secret: String) -> HotbayLogin:
	return HotbayLogin.new({"name": name, "password": secret, "register": true})


## A secret that the device keeps.
static func device(secret: String) -> HotbayLogin:
	return HotbayLogin.new({"device": secret})


## A token of the studio's own login service.
static func jwt(signed: String) -> HotbayLogin:
	return HotbayLogin.new({"jwt": signed})


## The [member HotbayClient.login_token] of an earlier login.
static func token(login_token: String) -> HotbayLogin:
	return HotbayLogin.new({"login_token": login_token})


## The keys of a login request.
func to_dictionary() -> Dictionary:
	return _proof.merged({"player": player} if player else {})
