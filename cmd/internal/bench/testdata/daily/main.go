// The game of docs/live-game.md. Its tests make the bad version by changing the bytes of its label.
package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/sdk"
)

var version = "daily-1.0.0"

const (
	claim, craft, give, look       = 5000, 5001, 5002, 5003
	correction, apology, unwelcome = 5010, 5011, 5012
)

func init() {
	sdk.Register("daily", version[len("daily-"):], func(m *sdk.Module) {
		m.Declare("gold", sdk.Owner, sdk.Durable)
		m.Handle(claim, func(tx *sdk.Tx, msg sdk.Message) error {
			// 100 in version 1.0.0, and 200 in 1.1.0.
			reward := 100 * int64(version[len(version)-3]-'0'+1)
			add(msg.Sender, "gold", reward)
			msg.Sender.OfAccount().SetInt("claims", msg.Sender.OfAccount().Int("claims")+1)
			tx.Count("rewards", 1)
			tx.Gauge("reward", float64(reward))
			return nil
		})
		m.Handle(craft, func(tx *sdk.Tx, msg sdk.Message) error {
			wait, err := time.ParseDuration(string(msg.Payload))
			add(msg.Sender, "gold", -30)
			tx.SetTimer(sdk.Timer{Owner: msg.Sender, Name: "craft", After: wait, Saved: true})
			tx.Record(msg.Sender, "craft", "sword")
			return err
		})
		m.OnTimer("craft", func(_ *sdk.Tx, fired sdk.Timer) error {
			add(fired.Owner, "swords", 1)
			return nil
		})
		m.Handle(give, func(tx *sdk.Tx, msg sdk.Message) error {
			to, err := strconv.ParseUint(string(msg.Payload), 10, 64)
			other, _ := tx.Player(sdk.PlayerID(to))
			add(msg.Sender, "gold", -10)
			add(other, "gold", 10)
			return err
		})
		m.Handle(look, func(tx *sdk.Tx, msg sdk.Message) error {
			e := msg.Sender
			msg.Reply(look, fmt.Appendf(nil, "%d gold, %d swords, %d apologies, in %s", e.Int("gold"), e.Int("swords"), e.Int("apologies"), tx.Scene().Name))
			return nil
		})
		m.Listen(correction, func(_ *sdk.Tx, msg sdk.Message) error {
			paid, err := strconv.ParseInt(string(msg.Payload), 10, 64)
			add(msg.Subject, "gold", -paid/2)
			return err
		})
		m.Listen(apology, func(_ *sdk.Tx, msg sdk.Message) error {
			add(msg.Subject, "apologies", 1)
			return nil
		})
		m.Listen(unwelcome, func(*sdk.Tx, sdk.Message) error { return sdk.Veto("not now") })
		m.Command(sdk.Command{Name: "gift", Help: "Give a player a gold coin", Parameters: []sdk.Parameter{{Name: "luck", Type: "int"}}}, gift)
	})
}

func gift(_ *sdk.Tx, order sdk.Order) ([]byte, error) {
	if !order.Player.Exists() {
		return nil, sdk.Veto("name a player")
	}
	add(order.Player, "gold", 1)
	return fmt.Appendf(nil, `{"by":%q,"with":%s}`, order.Operator, order.Arguments), nil
}

func add(e sdk.Entity, name string, n int64) { e.SetInt(name, e.Int(name)+n) }

func main() { sdk.Main() }
