// Command transfer is a whole cross-realm game in one module: a duel with an entry
// fee, potions that are used up, and rewards that each have a name. Payloads are plain text.
package main

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	signUp = 5000 + iota // the activity, then the IDs of the rest of a party
	cancel
	act    // answered with the match's number, or 0 at home, and the tick's time
	strike // with a name for its reward, which the answer repeats after the match's number
	leave
	audit  // answered with gold, potions, and each reward with the times that it was paid
	set    // an attribute and a number
	survey // answered with the sender's attributes, and each member's name, realm, team and wounds

	pay = 5100

	stock = 1000
)

func init() {
	sdk.Register("transfer", "1.0.0", func(m *sdk.Module) {
		m.Declare("bag", sdk.Owner, sdk.Durable)
		if bytes.Contains(m.Settings(), []byte("newer")) {
			m.Migrate(1, func(*sdk.Tx, sdk.Entity) error { return nil }, nil)
		}
		m.Rule("duel", sdk.Rule{Play: func(r *sdk.Round) error {
			for i := 0; i+1 < len(r.Tickets); i += 2 {
				r.Match([]byte("pair"), []*sdk.Ticket{&r.Tickets[i]}, []*sdk.Ticket{&r.Tickets[i+1]})
			}
			return nil
		}})
		atHome(m)
		onMirror(m)
	})
}

func atHome(m *sdk.Module) {
	m.OnConnect(func(_ *sdk.Tx, p sdk.Entity, first bool) error {
		if first {
			p.SetInt("gold", stock)
			p.SetInt("level", 7)
			p.Map("bag").SetInt("potion", stock)
			p.Map("bag").SetInt("sword", 1)
		}
		return nil
	})
	m.Handle(signUp, func(tx *sdk.Tx, msg sdk.Message) error {
		words := strings.Fields(string(msg.Payload))
		s := sdk.SignUp{Activity: words[0], Template: "arena", Members: []sdk.SignUpMember{{Player: msg.Sender.Player()}}}
		for _, word := range words[1:] {
			id, _ := strconv.ParseUint(word, 10, 64)
			s.Members = append(s.Members, sdk.SignUpMember{Player: sdk.PlayerID(id)})
		}
		tx.FileTicket(s)
		return nil
	})
	m.Handle(cancel, func(tx *sdk.Tx, msg sdk.Message) error {
		tx.CancelTicket(msg.Sender.Player())
		return nil
	})
	m.Handle(set, func(_ *sdk.Tx, msg sdk.Message) error {
		name, number, _ := strings.Cut(string(msg.Payload), " ")
		n, err := strconv.ParseInt(number, 10, 64)
		msg.Sender.SetInt(name, n)
		return err
	})
	// A player who is grounded on leaving passes the trial, and fails the lending itself.
	m.OnDisconnect(func(_ *sdk.Tx, p sdk.Entity) error {
		if p.Int("fickle") != 0 {
			p.SetInt("grounded", 1)
		}
		return nil
	})
	m.OnLend(func(_ *sdk.Tx, p sdk.Entity, _ string) error {
		p.SetInt("gold", p.Int("gold")-1)
		p.SetInt("pass", p.Int("pass")+1)
		if p.Int("grounded") != 0 {
			return sdk.Veto("grounded")
		}
		return nil
	})
	m.Listen(pay, func(_ *sdk.Tx, msg sdk.Message) error {
		rewards, name := msg.Subject.Map("rewards"), string(msg.Payload)
		rewards.SetInt(name, rewards.Int(name)+1)
		return nil
	})
	m.Handle(audit, func(_ *sdk.Tx, msg sdk.Message) error {
		p := msg.Sender
		text := fmt.Appendf(nil, "%d %d", p.Int("gold"), p.Map("bag").Int("potion"))
		for _, reward := range p.Map("rewards").Entries() {
			text = fmt.Appendf(text, " %s=%d", reward.Key, reward.Int())
		}
		msg.Reply(audit, text)
		return nil
	})
}

func onMirror(m *sdk.Module) {
	m.Handle(act, func(tx *sdk.Tx, msg sdk.Message) error {
		match, away := tx.Match()
		if away {
			// The log also has the acts whose answers never leave the mirror.
			m.Logf("player %d acts in %d at %d", msg.Sender.Player(), match.Number, tx.Now().UnixMilli())
		}
		msg.Reply(act, fmt.Appendf(nil, "%d %d", match.Number, tx.Now().UnixMilli()))
		return nil
	}, sdk.OnMirror())
	m.Handle(strike, func(tx *sdk.Tx, msg sdk.Message) error {
		match, away := tx.Match()
		p, bag := msg.Sender, msg.Sender.Map("bag")
		if !away || bag.Int("potion") < 1 {
			return sdk.Veto("it takes a potion, in a match")
		}
		bag.SetInt("potion", bag.Int("potion")-1)
		own, _ := match.Member(p.Player())
		for _, member := range match.Members {
			if foe, here := tx.Player(member.Player); here && member.Team != own.Team {
				foe.SetInt("wounds", foe.Int("wounds")+1)
			}
		}
		reward := fmt.Appendf(nil, "%d/%s", match.Number, msg.Payload)
		tx.PostToPlayer(p.Player(), pay, reward)
		msg.Reply(strike, reward)
		return nil
	}, sdk.OnMirror())
	m.Handle(leave, func(_ *sdk.Tx, msg sdk.Message) error {
		msg.Sender.LeaveInstance()
		return nil
	}, sdk.OnMirror())
	m.Handle(survey, func(tx *sdk.Tx, msg sdk.Message) error {
		p, bag := msg.Sender, msg.Sender.Map("bag")
		match, _ := tx.Match()
		text := fmt.Appendf(nil, "gold=%d level=%d pass=%d potion=%d sword=%d data=%s",
			p.Int("gold"), p.Int("level"), p.Int("pass"), bag.Int("potion"), bag.Int("sword"), match.Data)
		for _, member := range match.Members {
			if e, here := tx.Player(member.Player); here {
				text = fmt.Appendf(text, " %s@%s:team%d:wounds%d", e.Name(), e.Info().Realm, member.Team, e.Int("wounds"))
			}
		}
		msg.Reply(survey, text)
		return nil
	}, sdk.OnMirror())
}

func main() { sdk.Main() }
