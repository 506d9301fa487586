extends RefCounted
## Makes the errors of messages that had no effect.

const Reader := preload("reader.gd")

## By their numbers.
const CODES: Array[String] = [
	"other", "unknown", "forbidden", "by_module", "fault", "unavailable", "rate", "store", "home_only", "no_path",
	"leaving",
]
## A veto's code stands in front of its reason, between these.
const CODE_OPENS := "[code "
const CODE_CLOSES := "] "


static func of(code: String, reason: String) -> HotbayError:
	var error := HotbayError.new(code, reason)
	error.refused = true
	return error


## Reads the rest of a refused frame, after its number and its ID.
static func read(body: Reader) -> HotbayError:
	var number := body.u8()
	var error := of(CODES[number if number < CODES.size() else 0], Reader.to_text(body.rest()))
	var parts := error.reason.trim_prefix(CODE_OPENS).split(CODE_CLOSES, true, 1)
	if not error.reason.begins_with(CODE_OPENS) or parts.size() < 2:
		return error
	var digits := parts[0]
	if digits and digits.length() <= 10 and digits.lstrip("0123456789").is_empty() and digits.to_int() < 1 << 31:
		error.game_code = digits.to_int()
		error.reason = parts[1]
	return error
