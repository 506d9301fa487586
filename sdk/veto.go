package sdk

import (
	"errors"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Refusal is a value of a schema's enum of refusals. Returned as an error, it is a
// Veto with the reason that the schema gives it, and with a code that a client can translate.
type Refusal interface {
	error
	RefusalCode() uint32
}

type vetoError struct {
	code   uint32
	reason string
}

func (v vetoError) Error() string       { return v.reason }
func (v vetoError) RefusalCode() uint32 { return v.code }

// Is lets errors.Is tell a veto by its code.
func (v vetoError) Is(target error) bool {
	other, ok := target.(Refusal)
	return ok && v.code != 0 && v.code == other.RefusalCode()
}

// Veto is the error for a message that the game's rules do not allow. Like any
// error it undoes the transaction, but its text goes to the sender and it is not
// logged. A timer or an event has no sender, so there nobody learns of it.
// If another error wraps it, only its own text is sent.
func Veto(reason string) error { return vetoError{0, reason} }

// VetoAs is a Veto with a refusal's code and a reason of its own.
func VetoAs(code Refusal, reason string) error { return vetoError{code.RefusalCode(), reason} }

func readVeto(text string) vetoError {
	code, reason := abi.SplitReason(text)
	return vetoError{code, reason}
}

// failure gives the text that the engine is told of an error, and whether that is a veto.
func failure(err error) (text string, vetoed bool) {
	// What is wrapped around a veto is not for players.
	if veto, ok := errors.AsType[Refusal](err); ok {
		return abi.JoinReason(veto.RefusalCode(), veto.Error()), true
	}
	return err.Error(), false
}
