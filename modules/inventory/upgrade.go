package main

import (
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// The IDs under which Hotbay 1.0's sample game posted goods as JSON.
const jsonGive, jsonTake = 1150, 1151

// upgrade takes such posts, which may wait with an offline player for any time.
// A game that has never run those modules can do without this file.
func (s settings) upgrade(m *sdk.Module) {
	byJSON := func(sign int64) sdk.Handler {
		return func(tx *sdk.Tx, msg sdk.Message) error {
			goods, err := typed.FromJSON[messages.Goods](msg.Payload)
			if err != nil && len(msg.Payload) > 0 {
				return err
			}
			return s.change(tx, msg.Subject, &goods, sign)
		}
	}
	m.Listen(jsonGive, byJSON(+1), sdk.OnMirror())
	m.Listen(jsonTake, byJSON(-1), sdk.OnMirror())
}
