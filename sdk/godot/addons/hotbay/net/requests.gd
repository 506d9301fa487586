extends RefCounted
## One session's open requests, by the numbers of their frames.

var _open: Dictionary[int, Request] = {}


## Waits until the request of a number has ended.
func wait(number: int, id: int, deadline: float) -> Signal:
	var request := Request.new()
	request.id = id
	request.deadline = deadline
	_open[number] = request
	return request.ended


## Ends a request, which runs the code that awaits it, and reports whether any did.
func settle(number: int, answer: HotbayAnswer) -> bool:
	if not _open.has(number):
		return false
	var request := _open[number]
	_open.erase(number)
	request.ended.emit(answer)
	return true


func expire(now: float) -> void:
	for number: int in _open.keys():
		if _open.has(number) and now >= _open[number].deadline:
			_fail(number, "timeout", "message %d has no answer yet; it may still take effect")


func end_session() -> void:
	for number: int in _open.keys():
		_fail(number, "unanswered", "the session ended before message %d was answered; it may have taken effect")


func _fail(number: int, code: String, reason: String) -> void:
	settle(number, HotbayAnswer.new(HotbayError.new(code, reason % _open[number].id)))


class Request:
	signal ended(answer: HotbayAnswer)

	var id: int
	var deadline: float
