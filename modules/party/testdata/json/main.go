// Json saves a party as Hotbay 1.0's sample game did. Message 5000 is "ID PLAYER ROSTER", once for each member.
package main

import (
	"strings"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("party", "0.9.0", func(m *sdk.Module) {
		m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.NotifyScene("world", 5001, msg.Payload)
			return nil
		})
		m.Listen(5001, func(tx *sdk.Tx, msg sdk.Message) error {
			words := strings.SplitN(string(msg.Payload), " ", 3)
			tx.Store().SetText("party/of/"+words[1], words[0])
			tx.Store().SetBytes("party/roster/"+words[0], []byte(words[2]))
			return nil
		})
	})
}

func main() { sdk.Main() }
