// Duel answers 5000 with its payload, shows everyone where a player aims with 5002, and makes them dash with 5003.
package main

import "github.com/hotbay-engine/hotbay/sdk"

func init() {
	sdk.Register("duel", "1.0.0", func(m *sdk.Module) {
		m.Handle(5000, func(_ *sdk.Tx, msg sdk.Message) error {
			if len(msg.Payload) == 0 {
				return sdk.Veto("say something")
			}
			msg.Reply(5001, msg.Payload)
			return nil
		})
		m.HandleLatest(5002, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Sender.SendLatestToView(5002, msg.Payload)
			return nil
		})
		m.Handle(5003, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Sender.Dash(0, 2, 20)
			return nil
		})
	})
}

func main() { sdk.Main() }
