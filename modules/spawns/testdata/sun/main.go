// Sun sets the phase to the payload of message 5000.
package main

import (
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("sun", "1.0.0", func(m *sdk.Module) {
		m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.Store().SetText(game.Phase, string(msg.Payload))
			sdk.Announce(tx, sdk.Entity{}, &messages.PhaseChanged{Phase: string(msg.Payload)})
			return nil
		})
	})
}

func main() { sdk.Main() }
