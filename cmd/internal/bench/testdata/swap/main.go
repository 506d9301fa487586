// The swap benchmark's module counts a player's messages, and answers each with
// its payload, the count and the build that handled it.
package main

import (
	"encoding/binary"

	"github.com/hotbay-engine/hotbay/sdk"
)

// build is overwritten in the built file, to make new code without a compiler.
var build = "build-00000000"

func init() {
	sdk.Register("numbers", "1.0.0", func(m *sdk.Module) {
		m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
			n := msg.Sender.Int("count") + 1
			msg.Sender.SetInt("count", n)
			reply := binary.LittleEndian.AppendUint64(append([]byte(nil), msg.Payload...), uint64(n))
			msg.Reply(5001, append(reply, build...))
			return nil
		})
	})
}

func main() { sdk.Main() }
