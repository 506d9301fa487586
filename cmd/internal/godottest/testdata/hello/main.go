// Hello is the next version of the empty template's module, for a swap.
package main

import (
	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold/templates/empty/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("hello", "2.0.0", func(m *sdk.Module) {
		sdk.Answer(m, func(_ *sdk.Tx, msg sdk.Message, greet *messages.Greet) (*messages.Greeting, error) {
			player := messages.Player(msg.Sender)
			player.SetGreetings(player.Greetings() + 1)
			return &messages.Greeting{Text: greet.Words + " again"}, nil
		})
	})
}

func main() { sdk.Main() }
