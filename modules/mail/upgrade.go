package main

import (
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// The IDs under which Hotbay 1.0's sample game posted letters as JSON.
const jsonRoute, jsonDeliver, jsonGive = 1450, 1451, 1452

// upgradeBatch is how many letters one call converts, which keeps a mailbox of any size within a call's fuel.
const upgradeBatch = 30

// upgrade opens the mailboxes and the waiting posts that were saved as JSON.
// A game that has never run those modules can do without this file.
func (s settings) upgrade(m *sdk.Module) {
	m.Migrate(1, convertMailbox, nil)
	m.OnTimer("upgrade", func(tx *sdk.Tx, t sdk.Timer) error { return convertMailbox(tx, t.Owner) })

	m.Listen(jsonRoute, byJSON(route))
	m.Listen(jsonDeliver, byJSON(s.deliver))
	m.OnReturn(jsonRoute, byJSON(sendBack))
	m.OnReturn(jsonDeliver, byJSON(sendBack))
	m.Listen(jsonGive, byJSON(func(tx *sdk.Tx, msg sdk.Message, l *messages.Letter) error {
		return takeGift(tx, msg, &messages.GiveLetter{From: l.From, Text: l.Text, Goods: l.Goods})
	}))
}

// route takes a letter that was on its way to the World scene, to be addressed there.
func route(tx *sdk.Tx, _ sdk.Message, l *messages.Letter) error {
	to, err := game.Find(tx, l.To)
	if err != nil {
		return err
	}
	l.To, l.ToPlayer = to.Name, to.Player
	post(tx, to.Player, l)
	return nil
}

func byJSON(h func(*sdk.Tx, sdk.Message, *messages.Letter) error) sdk.Handler {
	return func(tx *sdk.Tx, msg sdk.Message) error {
		l, err := typed.FromJSON[messages.Letter](msg.Payload)
		if err != nil {
			return err
		}
		return h(tx, msg, &l)
	}
}

// convertMailbox tells the two forms apart by the first byte, which in a Letter's protobuf is never a brace.
func convertMailbox(tx *sdk.Tx, player sdk.Entity) error {
	if player.ID() == 0 {
		return nil
	}
	box, converted := player.Map(messages.PlayerMailAttr), 0
	for _, entry := range box.Entries() {
		if !strings.HasPrefix(entry.Text(), "{") {
			continue
		}
		if converted == upgradeBatch {
			tx.SetTimer(sdk.Timer{Name: "upgrade", Owner: player, At: tx.Now(), Saved: true})
			break
		}
		l, err := typed.FromJSON[messages.Letter]([]byte(entry.Text()))
		if err != nil {
			l.Text = strings.ToValidUTF8(entry.Text(), "?") // an operator's slip must not keep the player out
		}
		l.ID, _ = strconv.ParseUint(entry.Key, 10, 64)
		box.SetBytes(entry.Key, sdk.Marshal(&l))
		converted++
	}
	return nil
}
