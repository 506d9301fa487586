// The module of the benchmarks that need a handler: 5000 is echoed, and 5002 also counts in a lazily saved attribute.
package main

import "github.com/hotbay-engine/hotbay/sdk"

func init() {
	sdk.Register("echo", "1.0.0", func(m *sdk.Module) {
		m.Declare("actions", sdk.Owner, sdk.Lazy)
		m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
			msg.Reply(5001, msg.Payload)
			return nil
		})
		m.Handle(5002, func(tx *sdk.Tx, msg sdk.Message) error {
			msg.Sender.SetInt("actions", msg.Sender.Int("actions")+1)
			msg.Reply(5001, msg.Payload)
			return nil
		})
	})
}

func main() { sdk.Main() }
