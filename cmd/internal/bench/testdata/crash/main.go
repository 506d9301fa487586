// Crash lets the bots of the crash benchmark make their first items, change scenes, and wait for their posts.
package main

import (
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	mint   = 5000
	minted = 5001
	travel = 5002
	flush  = 5003
	// A flush goes to the World scene and back under these IDs.
	out, back = 5004, 5005
)

func init() {
	sdk.Register("crash", "1.0.0", func(m *sdk.Module) {
		m.Handle(mint, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.Call(msg.Sender, (&messages.Give{}).MessageID(), msg.Payload)
			msg.Reply(minted, nil)
			return nil
		})
		m.Declare("flushed", sdk.Owner, sdk.Durable)
		m.Handle(flush, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.PostToScene("world", out, msg.Payload)
			return nil
		})
		m.Listen(out, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.PostToPlayer(msg.FromPlayer, back, msg.Payload)
			return nil
		})
		m.Listen(back, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Subject.SetText("flushed", string(msg.Payload))
			return nil
		})
		m.Handle(travel, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Sender.Teleport(sdk.Place{Scene: string(msg.Payload)})
			return nil
		})
	})
}

func main() { sdk.Main() }
