// Patron makes the scene itself post goods. Message 5100 is "PLAYER GIVE".
package main

import (
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("patron", "1.0.0", func(m *sdk.Module) {
		m.Handle(5100, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.SetTimer(sdk.Timer{Name: "pay", At: tx.Now(), Payload: msg.Payload})
			return nil
		})
		m.OnTimer("pay", func(tx *sdk.Tx, t sdk.Timer) error {
			id, goods, _ := strings.Cut(string(t.Payload), " ")
			player, err := strconv.ParseUint(id, 10, 64)
			tx.PostToPlayer(sdk.PlayerID(player), (*messages.Give)(nil).MessageID(), []byte(goods))
			return err
		})
	})
}

func main() { sdk.Main() }
