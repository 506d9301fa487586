// Crash lets the bots of the crash benchmark make their first items and change scenes.
package main

import (
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	mint   = 5000
	minted = 5001
	travel = 5002
)

func init() {
	sdk.Register("crash", "1.0.0", func(m *sdk.Module) {
		m.Handle(mint, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.Call(msg.Sender, (&messages.Give{}).MessageID(), msg.Payload)
			msg.Reply(minted, nil)
			return nil
		})
		m.Handle(travel, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Sender.Teleport(sdk.Place{Scene: string(msg.Payload)})
			return nil
		})
	})
}

func main() { sdk.Main() }
