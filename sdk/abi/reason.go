package abi

import (
	"strconv"
	"strings"
)

const codeOpens, codeCloses = "[code ", "] "

// JoinReason puts a game's code in front of a veto's reason, unless that is 0. As a part of the
// text, the code goes wherever the reason does: to clients, NPCs, returned posts, traces and journals.
func JoinReason(code uint32, reason string) string {
	if code == 0 {
		return reason
	}
	return codeOpens + strconv.FormatUint(uint64(code), 10) + codeCloses + reason
}

// SplitReason undoes JoinReason. A reason without a code has the code 0.
func SplitReason(text string) (code uint32, reason string) {
	rest, opened := strings.CutPrefix(text, codeOpens)
	digits, reason, closed := strings.Cut(rest, codeCloses)
	if !opened || !closed {
		return 0, text
	}
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return 0, text
	}
	return uint32(n), reason
}
