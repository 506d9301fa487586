extends Node
## Logs in as a guest, and greets the server when the button is pressed.

@export var url := "http://127.0.0.1:7700"

@onready var _client: HotbayClient = %Client
@onready var _words: LineEdit = %Words
@onready var _button: Button = %Greet
@onready var _output: Label = %Output


func _ready() -> void:
	_button.pressed.connect(_greet)
	_words.text_submitted.connect(_greet.unbind(1))
	_client.closed.connect(func(error: HotbayError) -> void: _output.text = str(error))
	var failure := await _client.log_in(url, HotbayLogin.guest("guest%d" % randi_range(1, 999_999)))
	if failure == null:
		_output.text = "Click, or use the arrow keys, to walk."


func _greet() -> void:
	_words.release_focus()
	var greet := Messages.GreetMsg.new()
	greet.words = _words.text
	var answer := await _client.request(greet)
	if answer.error:
		_output.text = answer.error.reason
		return
	var greeting: Messages.GreetingMsg = answer.message
	_output.text = greeting.text
