// Mail carries letters with goods to any player, online or not. A letter travels
// as a post, which is saved with the transaction that takes the goods and is
// consumed exactly once, so no crash can lose it or deliver it twice.
package main

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/names"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// sent is a player's map from today's date to the letters that they have sent.
const sent = "mail_sent"

type settings struct {
	// Mailbox is how many letters a player can hold.
	Mailbox int `json:"mailbox"`
	// LettersPerDay bounds what one player can pile up for another who is offline.
	LettersPerDay int64 `json:"letters_per_day"`
}

func init() {
	sdk.Register("mail", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{Mailbox: 30, LettersPerDay: 100})
		if s.Mailbox < 1 || s.LettersPerDay < 1 {
			m.Refuse(fmt.Errorf("mailbox and letters_per_day in hotbay.toml must be at least 1, not %d and %d", s.Mailbox, s.LettersPerDay))
		}
		m.Declare(game.Mailbox, sdk.Owner, sdk.Durable)
		typed.Handle(m, game.MailSend, s.send)
		typed.Handle(m, game.MailCollect, collect)
		typed.Listen(m, game.RouteLetter, route)
		typed.Listen(m, game.DeliverLetter, s.deliver)
		typed.OnReturn(m, game.RouteLetter, sendBack)
		typed.OnReturn(m, game.DeliverLetter, sendBack)
		typed.Listen(m, game.GiveLetter, takeGift)
	})
}

func (s settings) send(tx *sdk.Tx, msg sdk.Message, l game.Letter) error {
	if utf8.RuneCountInString(l.Text) > game.MaxLetter {
		return sdk.Veto(fmt.Sprintf("a letter can have at most %d characters", game.MaxLetter))
	}
	counts, today := msg.Sender.Map(sent), tx.Local().Format("2006-01-02")
	n := counts.Int(today)
	if n >= s.LettersPerDay {
		return sdk.Veto(fmt.Sprintf("you can send %d letters a day; try again tomorrow", s.LettersPerDay))
	}
	counts.Clear()
	counts.SetInt(today, n+1)

	from := msg.Sender.Info()
	l.ID, l.From, l.FromPlayer, l.SentMS, l.Returned = tx.NewID(), from.Name, uint64(from.Player), tx.Now().UnixMilli(), ""
	if l.ToPlayer != 0 {
		l.To = ""
		tx.PostToPlayer(sdk.PlayerID(l.ToPlayer), game.DeliverLetter, typed.Encode(l))
	} else if err := names.Check(tx, l.To); err != nil {
		return err
	} else {
		tx.PostToScene(game.World, game.RouteLetter, typed.Encode(l))
	}
	tx.Call(msg.Sender, game.Take, typed.Encode(l.Goods))
	msg.Reply(game.MailSent, typed.Encode(l))
	return nil
}

// route runs in the World scene.
func route(tx *sdk.Tx, _ sdk.Message, l game.Letter) error {
	to, found := names.Find(tx, l.To)
	if !found {
		return sdk.Veto("nobody has that name")
	}
	l.To, l.ToPlayer = to.Name, to.Player
	tx.PostToPlayer(sdk.PlayerID(to.Player), game.DeliverLetter, typed.Encode(l))
	return nil
}

// deliver runs at the receiver. A letter that has come back is always taken, since it has nowhere else to go.
func (s settings) deliver(_ *sdk.Tx, msg sdk.Message, l game.Letter) error {
	if l.ID == 0 {
		return errors.New("DeliverLetter is the mail module's own; post game.GiveLetter")
	}
	if l.Returned == "" && len(msg.Subject.Map(game.Mailbox).Entries()) >= s.Mailbox {
		return sdk.Veto("the receiver's mailbox is full")
	}
	file(msg.Subject, l)
	return nil
}

// sendBack runs where a refused letter was posted: at its writer, or in the World scene.
func sendBack(tx *sdk.Tx, msg sdk.Message, l game.Letter) error {
	if l.Returned != "" {
		return sdk.Veto("its writer cannot take it either") // so it waits here
	}
	l.Returned = msg.Reason
	tx.PostToPlayer(sdk.PlayerID(l.FromPlayer), game.DeliverLetter, typed.Encode(l))
	return nil
}

// takeGift takes a letter from another module. That has no writer to go back to, so a full mailbox does not refuse it.
func takeGift(tx *sdk.Tx, msg sdk.Message, l game.Letter) error {
	to := msg.Subject.Info()
	if to.Player == 0 {
		return fmt.Errorf("post GiveLetter to a player, not to a scene: %s", msg.Payload)
	}
	if err := l.Goods.Check(); err != nil {
		return err
	}
	file(msg.Subject, game.Letter{
		ID: tx.NewID(), To: to.Name, ToPlayer: uint64(to.Player), From: l.From, SentMS: tx.Now().UnixMilli(), Text: l.Text, Goods: l.Goods,
	})
	return nil
}

func file(player sdk.Entity, l game.Letter) {
	text := typed.Encode(l)
	player.Map(game.Mailbox).SetText(strconv.FormatUint(l.ID, 10), string(text))
	player.Send(game.MailArrived, text)
}

// collect leaves the letter where it is if the bag is full, since Give's veto undoes the deletion too.
func collect(tx *sdk.Tx, msg sdk.Message, which game.Letter) error {
	box, key := msg.Sender.Map(game.Mailbox), strconv.FormatUint(which.ID, 10)
	saved := box.Bytes(key)
	if saved == nil {
		return sdk.Veto("there is no such letter in your mailbox")
	}
	l, err := typed.Decode[game.Letter](saved)
	if err != nil {
		return err
	}
	box.Delete(key)
	tx.Call(msg.Sender, game.Give, typed.Encode(l.Goods))
	msg.Reply(game.MailCollected, saved)
	return nil
}

func main() { sdk.Main() }
