// Module hello does what the empty template's does, with raw bytes.
package main

import "github.com/hotbay-engine/hotbay/sdk"

func init() {
	sdk.Register("hello", "1.0.0", func(m *sdk.Module) {
		m.Declare("greetings", sdk.Public, sdk.Durable)
		m.Handle(1000, func(_ *sdk.Tx, msg sdk.Message) error {
			if len(msg.Payload) == 0 {
				return sdk.Veto("say something")
			}
			msg.Sender.SetInt("greetings", msg.Sender.Int("greetings")+1)
			msg.Reply(1001, []byte(string(msg.Payload)+" to you too, "+msg.Sender.Name()))
			return nil
		})
	})
}

func main() { sdk.Main() }
