package main

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// rosterOfJSON reads a roster that Hotbay 1.0's sample game saved. The next save makes it protobuf.
// It needs only the numbers, which spares the module a JSON parser: a quote within a name has a backslash before it.
func rosterOfJSON(saved []byte) (party *messages.Roster, isJSON bool) {
	if !bytes.HasPrefix(saved, []byte("{")) {
		return nil, false
	}
	party = &messages.Roster{}
	for _, field := range strings.FieldsFunc(string(saved), func(r rune) bool { return strings.ContainsRune("{},", r) }) {
		key, digits, _ := strings.Cut(field, ":")
		n, _ := strconv.ParseUint(digits, 10, 64)
		switch key {
		case `"id"`:
			party.ID = n
		case `"leader"`:
			party.Leader = n
		case `"player"`:
			party.Members = append(party.Members, &messages.Person{Player: n})
		}
	}
	return party, true
}

// forgetJSON drops a player's copy of their roster. The World scene sends a new one when they log in.
func forgetJSON(_ *sdk.Tx, player sdk.Entity) error {
	if player.ID() != 0 {
		show(messages.Player(player), &messages.Roster{})
	}
	return nil
}
