// Stall sells at a price from its settings. Tests make its other versions by changing the bytes of its label.
// One that ends in 6 panics in every sale, and one that ends in 7 in every tick.
package main

import (
	"fmt"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

var label = "stall-1.0.0"

const buy = 5000

type settings struct {
	Price int64 `json:"price"`
}

func init() {
	version := strings.TrimPrefix(label, "stall-")
	sdk.Register("stall", version, func(m *sdk.Module) {
		price := typed.Settings(m, settings{}).Price
		m.Declare("bought", sdk.Owner, sdk.Durable)
		if strings.HasSuffix(version, "7") {
			m.OnTick(func(*sdk.Tx) error { panic("the till is jammed") })
		}
		m.Handle(buy, func(tx *sdk.Tx, msg sdk.Message) error {
			bought := msg.Sender.Int("bought") + 1
			msg.Sender.SetInt("bought", bought)
			if strings.HasSuffix(version, "6") {
				panic("the till is jammed")
			}
			msg.Reply(buy, fmt.Appendf(nil, "%d %s sells for %d in %s", bought, version, price, tx.Scene().Name))
			return nil
		})
	})
}

func main() { sdk.Main() }
