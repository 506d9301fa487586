// Acquaint saves other players' names in every kind of place, and sells gold.
package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/sdk"
)

const meet, look, purchase, parcel = 5000, 5001, 5010, 5011

func init() {
	sdk.Register("acquaint", "1.0.0", func(m *sdk.Module) {
		// The payload is another player's ID and name.
		m.Handle(meet, func(tx *sdk.Tx, msg sdk.Message) error {
			id, name, _ := strings.Cut(string(msg.Payload), " ")
			other, err := strconv.ParseUint(id, 10, 64)
			me, card := msg.Sender, fmt.Sprintf(`{"id":%s,"name":%q}`, id, name)
			me.Map("friends").SetText(id, name)
			me.OfAccount().SetText("rival", card)
			tx.Store().SetText("last", card)
			tx.SetTimer(sdk.Timer{Owner: me, Name: "remind", After: time.Hour, Saved: true, Payload: []byte(card)})
			tx.Record(me, "met", card)
			tx.PostToPlayer(sdk.PlayerID(other), parcel, []byte(card))
			club := tx.SavedGroup("club")
			club.Add(sdk.PlayerID(other))
			club.Add(me.Player())
			club.SetText("member/"+id, name)
			msg.Reply(meet, nil)
			return err
		})
		m.Handle(look, func(tx *sdk.Tx, msg sdk.Message) error {
			e := msg.Sender
			msg.Reply(look, fmt.Appendf(nil, "%d gold, %d in the scene, %d members, %d returned",
				e.Int("gold"), tx.Store().Int("gold"), len(tx.SavedGroup("club").Members()), e.Int("returned")))
			return nil
		})
		m.Listen(purchase, func(tx *sdk.Tx, msg sdk.Message) error {
			n, err := strconv.ParseInt(string(msg.Payload), 10, 64)
			if msg.Subject.Exists() && msg.Subject.Player() != 0 {
				msg.Subject.SetInt("gold", msg.Subject.Int("gold")+n)
			} else {
				tx.Store().SetInt("gold", tx.Store().Int("gold")+n)
			}
			return err
		})
		m.Listen(parcel, func(*sdk.Tx, sdk.Message) error { return nil })
		m.OnReturn(parcel, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Subject.SetInt("returned", msg.Subject.Int("returned")+1)
			return nil
		})
		m.OnTimer("remind", func(*sdk.Tx, sdk.Timer) error { return nil })
	})
}

func main() { sdk.Main() }
