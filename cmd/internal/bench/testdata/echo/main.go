// The module of the benchmarks that need a handler: 5000 is echoed, 5002 also counts
// in a lazily saved attribute, 5006 in a durable one, and 5004 first loops as often as its second u64 says.
package main

import (
	"encoding/binary"

	"github.com/hotbay-engine/hotbay/sdk"
)

var toil uint64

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
		m.Handle(5006, func(tx *sdk.Tx, msg sdk.Message) error {
			msg.Sender.SetInt("gold", msg.Sender.Int("gold")+1)
			msg.Reply(5001, msg.Payload)
			return nil
		})
		m.Handle(5004, func(tx *sdk.Tx, msg sdk.Message) error {
			for range binary.LittleEndian.Uint64(msg.Payload[8:]) {
				toil = toil*6364136223846793005 + 1
			}
			msg.Reply(5001, msg.Payload)
			return nil
		})
	})
}

func main() { sdk.Main() }
