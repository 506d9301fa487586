// Json saves mail as Hotbay 1.0's sample game did. Message 5100 is "KEY LETTER" for the sender's
// mailbox, and 5101 is "ID PLAYER LETTER" for a post, which goes to the World scene if PLAYER is 0.
package main

import (
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("mail", "0.9.0", func(m *sdk.Module) {
		m.Handle(5100, func(_ *sdk.Tx, msg sdk.Message) error {
			key, letter, _ := strings.Cut(string(msg.Payload), " ")
			msg.Sender.Map("mail").SetText(key, letter)
			return nil
		})
		m.Handle(5101, func(tx *sdk.Tx, msg sdk.Message) error {
			words := strings.SplitN(string(msg.Payload), " ", 3)
			id, _ := strconv.ParseUint(words[0], 10, 16)
			if player, _ := strconv.ParseUint(words[1], 10, 64); player != 0 {
				tx.PostToPlayer(sdk.PlayerID(player), uint16(id), []byte(words[2]))
			} else {
				tx.PostToScene("world", uint16(id), []byte(words[2]))
			}
			return nil
		})
		// A post that nobody takes comes back, and waits with its writer.
		for id := uint16(1450); id <= 1451; id++ {
			m.OnReturn(id, func(*sdk.Tx, sdk.Message) error { return sdk.Veto("not yet") })
		}
	})
}

func main() { sdk.Main() }
