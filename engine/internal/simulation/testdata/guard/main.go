// The guard is the second subscriber of every order, so its veto or fault must undo the ledger's work.
package main

import (
	"github.com/hotbay-engine/hotbay/engine/internal/simulation/testdata/game"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("guard", "1", func(m *sdk.Module) {
		file, _ := m.File("version")
		v := game.Decode[game.Version](file)
		m.Declare("gold", sdk.Owner, sdk.Durable)
		m.Handle(game.OrderID, func(tx *sdk.Tx, msg sdk.Message) error {
			o := game.Decode[game.Order](msg.Payload)
			switch o.Doom {
			case "veto":
				return sdk.Veto("doomed")
			case "guard-panic":
				panic("doomed")
			}
			tx.Call(msg.Sender, game.ReceiptID, game.Encode(game.Answer{Serial: o.Serial, Guard: v.Number, Verb: o.Verb, Doom: o.Doom}))
			return nil
		}, sdk.Priority(-1))
	})
}

func main() { sdk.Main() }
