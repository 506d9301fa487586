// Witness counts what players and scenes do in the nodes benchmark, in the very transactions that do it. So a count
// that differs from the bots' own shows a deed that was lost or doubled, or a scene that has run in two places.
package main

import (
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	ping   = 5010
	swear  = 5011
	travel = 5012
	pulse  = 5013
)

func init() {
	sdk.Register("witness", "1.0.0", func(m *sdk.Module) {
		m.Handle(ping, func(*sdk.Tx, sdk.Message) error { return nil })
		m.Handle(swear, answerWithCounts)
		m.Handle(travel, func(_ *sdk.Tx, msg sdk.Message) error {
			var to sdk.Place
			_, err := fmt.Sscan(string(msg.Payload), &to.Scene, &to.At.X, &to.At.Y)
			msg.Sender.Teleport(to)
			return err
		})
		for _, id := range []uint16{
			travel, (&messages.TradeConfirm{}).MessageID(), (&messages.MailSend{}).MessageID(), (&messages.MailCollect{}).MessageID(),
			(&messages.AuctionSell{}).MessageID(), (&messages.AuctionBid{}).MessageID(),
		} {
			m.Handle(id, func(_ *sdk.Tx, msg sdk.Message) error { count(msg.Sender, "deeds"); return nil }, sdk.Priority(-1))
		}
		m.OnStart(func(tx *sdk.Tx) error {
			tx.SetTimer(sdk.Timer{Name: "pulse", Every: time.Second})
			return nil
		})
		m.OnTimer("pulse", sendPulse)
		m.Listen(pulse, takePulse)
	})
}

type counters interface {
	Int(name string) int64
	SetInt(name string, n int64)
}

func count(c counters, name string) int64 {
	c.SetInt(name, c.Int(name)+1)
	return c.Int(name)
}

// answerWithCounts is a deed itself, and takes one of the scene's turns.
func answerWithCounts(tx *sdk.Tx, msg sdk.Message) error {
	deeds, turn := count(msg.Sender, "deeds"), count(tx.Store(), "turns")
	msg.Reply(swear, fmt.Append(nil, deeds, " ", tx.Scene().Name, " ", turn, " ", tx.Store().Int("odd pulses")))
	return nil
}

// sendPulse posts a scene's next number, which a second owner would post again.
func sendPulse(tx *sdk.Tx, _ sdk.Timer) error {
	tx.PostToScene("field0", pulse, fmt.Append(nil, tx.Scene().Name, " ", count(tx.Store(), "pulses")))
	return nil
}

func takePulse(tx *sdk.Tx, msg sdk.Message) error {
	var from string
	var number int64
	if _, err := fmt.Sscan(string(msg.Payload), &from, &number); err != nil {
		return err
	}
	if tx.Store().Int("pulse/"+from) != number-1 {
		count(tx.Store(), "odd pulses")
	}
	tx.Store().SetInt("pulse/"+from, number)
	return nil
}

func main() { sdk.Main() }
