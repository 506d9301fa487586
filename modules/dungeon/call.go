package main

import (
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/parties"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// callPatience is how long a party's call stands.
const callPatience = 30 * time.Second

// lead takes a player in, and asks the rest of their party whether they want to come.
func lead(tx *sdk.Tx, player sdk.Entity, template string) {
	tx.EnterInstance(parties.Instance(player, template), player.Player())
	for _, member := range parties.Online(parties.Of(player)) {
		if member != player.Player() {
			sdk.NotifyPlayer(tx, member, &messages.DungeonCall{By: player.Name(), Template: template})
		}
	}
}

func takeCalls(m *sdk.Module) {
	sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, call *messages.DungeonCall) error {
		if tx.Scene().Template != call.Template {
			messages.Player(msg.Subject).SetDungeonCall(call.Template)
			tx.SetTimer(sdk.Timer{Name: "call", Owner: msg.Subject, After: callPatience})
			sdk.Send(msg.Subject, call)
		}
		return nil
	})
	m.OnTimer("call", func(_ *sdk.Tx, t sdk.Timer) error {
		messages.Player(t.Owner).DeleteDungeonCall()
		return nil
	})
	sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, _ *messages.DungeonFollow) error {
		player := messages.Player(msg.Sender)
		if !player.HasDungeonCall() || player.Party() == 0 {
			return messages.RefusalNotCalled
		}
		tx.EnterInstance(parties.Instance(msg.Sender, player.DungeonCall()), msg.Sender.Player())
		player.DeleteDungeonCall()
		return nil
	})
}
