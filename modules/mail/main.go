// Mail carries letters with goods to any player, online or not. A letter travels
// as a post, which is saved with the transaction that takes the goods and is
// consumed exactly once, so no crash can lose it or deliver it twice.
package main

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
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
		sdk.Answer(m, s.send)
		sdk.Answer(m, collect)
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, p *messages.DeliverLetter) error {
			return s.deliver(tx, msg, p.GetLetter())
		})
		sdk.OnReturn(m, func(tx *sdk.Tx, msg sdk.Message, p *messages.DeliverLetter) error {
			return sendBack(tx, msg, p.GetLetter())
		})
		sdk.Handle(m, takeGift)
		s.upgrade(m)
	})
}

func (s settings) send(tx *sdk.Tx, msg sdk.Message, draft *messages.MailSend) (*messages.MailSent, error) {
	if utf8.RuneCountInString(draft.Text) > game.MaxLetter {
		return nil, sdk.VetoAs(messages.RefusalBadText, fmt.Sprintf("a letter can have at most %d characters", game.MaxLetter))
	}
	counts, today := messages.Player(msg.Sender).MailSent(), tx.Local().Format("2006-01-02")
	n := counts.Get(today)
	if n >= s.LettersPerDay {
		return nil, sdk.VetoAs(messages.RefusalTooManyLetters, fmt.Sprintf("you can send %d letters a day; try again tomorrow", s.LettersPerDay))
	}
	counts.Clear()
	counts.Set(today, n+1)

	from := msg.Sender.Info()
	l := &messages.Letter{
		ID: tx.NewID(), ToPlayer: draft.ToPlayer, From: from.Name, FromPlayer: uint64(from.Player),
		SentMs: tx.Now().UnixMilli(), Text: draft.Text, Goods: draft.Goods,
	}
	if l.ToPlayer == 0 {
		to, err := game.Find(tx, draft.To)
		if err != nil {
			return nil, err
		}
		l.To, l.ToPlayer = to.Name, to.Player
	}
	post(tx, l.ToPlayer, l)
	sdk.Call(tx, msg.Sender, (*messages.Take)(l.GetGoods()))
	return &messages.MailSent{Letter: l}, nil
}

func post(tx *sdk.Tx, to uint64, l *messages.Letter) {
	sdk.PostToPlayer(tx, sdk.PlayerID(to), &messages.DeliverLetter{Letter: l})
}

// deliver runs at the receiver. A letter that is with its writer is always taken, since it has nowhere else to go.
func (s settings) deliver(_ *sdk.Tx, msg sdk.Message, l *messages.Letter) error {
	if l.ID == 0 {
		return errors.New("DeliverLetter is the mail module's own; post GiveLetter")
	}
	if l.FromPlayer != uint64(msg.Subject.Player()) && messages.Player(msg.Subject).Mail().Len() >= s.Mailbox {
		return messages.RefusalMailboxFull
	}
	file(msg.Subject, l)
	return nil
}

// sendBack runs where a refused letter was posted.
func sendBack(tx *sdk.Tx, msg sdk.Message, l *messages.Letter) error {
	if l.Returned != "" {
		return sdk.Veto("its writer cannot take it either") // so it waits here
	}
	l.Returned = msg.Reason
	post(tx, l.FromPlayer, l)
	return nil
}

// takeGift takes a letter from another module. That has no writer to go back to, so a full mailbox does not refuse it.
func takeGift(tx *sdk.Tx, msg sdk.Message, gift *messages.GiveLetter) error {
	to := msg.Subject.Info()
	if to.Player == 0 {
		return fmt.Errorf("post GiveLetter to a player, not to a scene: it is from %q", gift.From)
	}
	if err := game.CheckGoods(gift.GetGoods()); err != nil {
		return err
	}
	file(msg.Subject, &messages.Letter{
		ID: tx.NewID(), To: to.Name, ToPlayer: uint64(to.Player), From: gift.From,
		SentMs: tx.Now().UnixMilli(), Text: gift.Text, Goods: gift.Goods,
	})
	return nil
}

func file(player sdk.Entity, l *messages.Letter) {
	messages.Player(player).Mail().Set(l.ID, l)
	sdk.Send(player, &messages.MailArrived{Letter: l})
}

// collect leaves the letter where it is if the bag is full, since Give's veto undoes the change too.
func collect(tx *sdk.Tx, msg sdk.Message, which *messages.MailCollect) (*messages.MailCollected, error) {
	box := messages.Player(msg.Sender).Mail()
	if !box.Has(which.ID) {
		return nil, messages.RefusalNoSuchLetter
	}
	l := box.Get(which.ID)
	if which.KeepText && l.Text != "" {
		emptied := *l
		emptied.Goods = nil
		box.Set(which.ID, &emptied)
	} else {
		box.Delete(which.ID)
	}
	sdk.Call(tx, msg.Sender, (*messages.Give)(l.GetGoods()))
	return &messages.MailCollected{Letter: l}, nil
}

func main() { sdk.Main() }
