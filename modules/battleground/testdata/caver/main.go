// Caver takes whoever sends 5000 into an instance of the template "cave". On a mirror, 5001 posts a Person a coin.
package main

import (
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

func init() {
	sdk.Register("caver", "1.0.0", func(m *sdk.Module) {
		m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.EnterInstance(sdk.Instance{Template: "cave"}, msg.Sender.Player())
			return nil
		})
		typed.Handle(m, 5001, func(tx *sdk.Tx, _ sdk.Message, to game.Person) error {
			tx.PostToPlayer(sdk.PlayerID(to.Player), game.Give, typed.Encode(game.Goods{Gold: 1}))
			return nil
		}, sdk.OnMirror())
	})
}

func main() { sdk.Main() }
