// Mail carries letters with goods to any player, online or not. A letter travels
// as a post, which is saved with the transaction that takes the goods and is
// consumed exactly once, so no crash can lose it or deliver it twice.
package main

import (
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/names"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// sent is a player's map from today's date to the letters that they have sent.
const sent = "mail_sent"

// The World scene keeps a letter that even its sender cannot take in a timer "held:ID", which posts it again.
const (
	held      = "held"
	heldPause = time.Minute
)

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
		typed.Listen(m, game.RouteLetter, s.route)
		typed.Listen(m, game.DeliverLetter, func(tx *sdk.Tx, msg sdk.Message, l game.Letter) error {
			if l.ID == 0 {
				return errors.New("DeliverLetter is the mail module's own; post game.GiveLetter")
			}
			if !msg.Returned || l.Returned == "" || msg.Subject.ID() != 0 {
				return s.deliver(tx, msg, l)
			}
			m.Warnf("letter %d cannot go back to player %d; trying again in %v", l.ID, l.FromPlayer, heldPause)
			tx.SetTimer(sdk.Timer{Name: fmt.Sprintf("%s:%d", held, l.ID), Every: heldPause, Saved: true, Payload: msg.Payload})
			return nil
		})
		m.OnTimer(held, postAgain)
		takeGifts(m)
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

// route runs in the World scene, and then at the sender if that has refused the letter.
func (s settings) route(tx *sdk.Tx, msg sdk.Message, l game.Letter) error {
	if msg.Returned {
		l.Returned = "nobody has that name, or it cannot be looked up just now"
		return s.put(msg.Subject, l)
	}
	to, found := names.Find(tx, l.To)
	if !found {
		return sdk.Veto("nobody has that name")
	}
	l.To, l.ToPlayer = to.Name, to.Player
	tx.PostToPlayer(sdk.PlayerID(to.Player), game.DeliverLetter, typed.Encode(l))
	return nil
}

// deliver runs at the receiver. A veto sends a post back to whoever posted it, and
// one that has nowhere to go back to waits, and is tried again from time to time.
func (s settings) deliver(tx *sdk.Tx, msg sdk.Message, l game.Letter) error {
	if msg.Returned && l.Returned == "" {
		l.Returned = "the receiver's mailbox is full, or there is no such player"
	}
	// A letter on its way back passes through the World scene if it went that way. The sender
	// then posts it to themself, so that a full mailbox makes it wait instead of bouncing again.
	if l.Returned != "" && (msg.Subject.ID() == 0 || msg.FromPlayer == 0) {
		tx.PostToPlayer(sdk.PlayerID(l.FromPlayer), game.DeliverLetter, typed.Encode(l))
		return nil
	}
	return s.put(msg.Subject, l)
}

// postAgain cancels its timer itself, so that the timer repeats if this transaction fails.
func postAgain(tx *sdk.Tx, t sdk.Timer) error {
	l, err := typed.Decode[game.Letter](t.Payload)
	tx.CancelTimer(t.Owner, t.Name)
	tx.PostToPlayer(sdk.PlayerID(l.FromPlayer), game.DeliverLetter, t.Payload)
	return err
}

func (s settings) put(player sdk.Entity, l game.Letter) error {
	if len(player.Map(game.Mailbox).Entries()) >= s.Mailbox {
		return sdk.Veto("the mailbox is full")
	}
	file(player, l)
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
