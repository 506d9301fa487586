// Instances lets the benchmark's players into the instance that they name, and out again.
package main

import "github.com/hotbay-engine/hotbay/sdk"

func init() {
	sdk.Register("instances", "1.0.0", func(m *sdk.Module) {
		m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.EnterInstance(sdk.Instance{Template: "hunt", Key: string(msg.Payload)}, msg.Sender.Player())
			return nil
		})
		m.Handle(5001, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Sender.LeaveInstance()
			return nil
		})
	})
}

func main() { sdk.Main() }
