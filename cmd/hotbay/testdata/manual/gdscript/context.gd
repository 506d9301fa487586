extends Node
## The names that the manual's snippets take for granted.

var client: HotbayClient
var greet: Messages.GreetMsg
var url: String
var saved_token: String
