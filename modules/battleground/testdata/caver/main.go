// Caver takes whoever sends 5000 into an instance of the template "cave". On a mirror, 5001 posts a coin to the player whose ID it has in digits.
package main

import (
	"strconv"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("caver", "1.0.0", func(m *sdk.Module) {
		m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.EnterInstance(sdk.Instance{Template: "cave"}, msg.Sender.Player())
			return nil
		})
		m.Handle(5001, func(tx *sdk.Tx, msg sdk.Message) error {
			to, err := strconv.ParseUint(string(msg.Payload), 10, 64)
			sdk.PostToPlayer(tx, sdk.PlayerID(to), &messages.Give{Gold: 1})
			return err
		}, sdk.OnMirror())
	})
}

func main() { sdk.Main() }
