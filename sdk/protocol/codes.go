package protocol

// Refusal is the stable code of why a client's frame had no effect.
type Refusal uint8

// The refusals.
const (
	RefusedUnknown     Refusal = 1  // no module takes this ID
	RefusedForbidden   Refusal = 2  // clients may not send this ID
	RefusedByModule    Refusal = 3  // a handler vetoed it or returned an error
	RefusedFault       Refusal = 4  // a handler crashed or ran away
	RefusedUnavailable Refusal = 5  // a module is quarantined, or cannot read the player's data
	RefusedRate        Refusal = 6  // too many messages, or too many that made a module fault
	RefusedStore       Refusal = 7  // it changes something durable while the store is down
	RefusedHomeOnly    Refusal = 8  // it does not work on a mirror
	RefusedNoPath      Refusal = 9  // the destination cannot be reached
	RefusedLeaving     Refusal = 10 // the session ended before its turn
)

// CloseCode is the stable code of why a session ended.
type CloseCode uint8

// The close codes.
const (
	CloseBye      CloseCode = 1  // the client left
	CloseTimeout  CloseCode = 2  // silent for longer than the resume window
	CloseReplaced CloseCode = 3  // the account logged in again
	CloseBacklog  CloseCode = 4  // the client did not take what was sent
	CloseKicked   CloseCode = 5  // by an operator or a module
	CloseShutdown CloseCode = 6  // the server is stopping
	CloseProtocol CloseCode = 7  // the peer broke the protocol, or flooded
	CloseRefused  CloseCode = 8  // the realm could not take the player in
	CloseHandover CloseCode = 9  // go to the mirror that FrameHandover named
	CloseReturn   CloseCode = 10 // the stay on a mirror is over: go home
	CloseBanned   CloseCode = 11 // the account or its address is banned
	CloseRejoin   CloseCode = 12 // the player's name or account has changed: log in again
)

var closeNames = [...]string{"", "bye", "timeout", "replaced", "backlog", "kicked", "shutdown", "protocol", "refused", "handover", "return", "banned", "rejoin"}

// String is the code's name in docs/protocol.md.
func (c CloseCode) String() string { return nameOf(closeNames[:], int(c)) }

var refusalNames = [...]string{"", "unknown", "forbidden", "by_module", "fault", "unavailable", "rate", "store", "home_only", "no_path", "leaving"}

// String is the code's name in docs/protocol.md.
func (r Refusal) String() string { return nameOf(refusalNames[:], int(r)) }

func nameOf(names []string, code int) string {
	if code == 0 || code >= len(names) {
		return "other"
	}
	return names[code]
}
