// Counter answers each message with the next number of a durable count.
package main

import (
	"strconv"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("counter", "1.0.0", func(m *sdk.Module) {
		m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
			n := msg.Sender.Int("clicks") + 1
			msg.Sender.SetInt("clicks", n)
			msg.Reply(5001, strconv.AppendInt(nil, n, 10))
			return nil
		})
	})
}

func main() { sdk.Main() }
