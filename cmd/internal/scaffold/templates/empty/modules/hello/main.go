// Module hello answers a greeting, and counts each player's.
package main

import (
	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold/templates/empty/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("hello", "1.0.0", func(m *sdk.Module) {
		sdk.Answer(m, greet)
	})
}

func greet(tx *sdk.Tx, msg sdk.Message, greet *messages.Greet) (*messages.Greeting, error) {
	if greet.Words == "" {
		return nil, messages.RefusalNoWords
	}
	// The engine keeps attributes, so the count outlives a swap and a restart.
	player := messages.Player(msg.Sender)
	player.SetGreetings(player.Greetings() + 1)
	return &messages.Greeting{Text: greet.Words + " to you too, " + msg.Sender.Name()}, nil
}

func main() { sdk.Main() }
