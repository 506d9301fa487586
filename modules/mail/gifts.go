package main

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// Whoever a gift has come back to keeps it in a timer "gift:ID", which posts it again.
const gift = "gift"

// takeGifts takes letters from other modules. They have no sender to go back to, so a full mailbox does not refuse them.
func takeGifts(m *sdk.Module) {
	typed.Listen(m, game.GiveLetter, func(tx *sdk.Tx, msg sdk.Message, l game.Letter) error {
		if msg.Returned && msg.FromPlayer != 0 {
			m.Warnf("player %d does not exist or could not take the letter %s; trying again in %v", msg.FromPlayer, msg.Payload, heldPause)
			l.ToPlayer = uint64(msg.FromPlayer)
			tx.SetTimer(sdk.Timer{Name: fmt.Sprintf("%s:%d", gift, tx.NewID()), Owner: msg.Subject, Every: heldPause, Saved: true, Payload: typed.Encode(l)})
			return nil
		}
		to := msg.Subject.Info()
		if to.Player == 0 || msg.Returned {
			return fmt.Errorf("post GiveLetter to a player, not to a scene: %s", msg.Payload)
		}
		if err := l.Goods.Check(); err != nil {
			return err
		}
		file(msg.Subject, game.Letter{
			ID: tx.NewID(), To: to.Name, ToPlayer: uint64(to.Player), From: l.From, SentMS: tx.Now().UnixMilli(), Text: l.Text, Goods: l.Goods,
		})
		return nil
	})
	m.OnTimer(gift, func(tx *sdk.Tx, t sdk.Timer) error {
		l, err := typed.Decode[game.Letter](t.Payload)
		tx.CancelTimer(t.Owner, t.Name)
		tx.PostToPlayer(sdk.PlayerID(l.ToPlayer), game.GiveLetter, t.Payload)
		return err
	})
}
