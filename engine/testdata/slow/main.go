//go:build !wasip1

// Slow has a service that never answers, counts the ends of its requests in the town, and can keep a scene busy.
package main

import (
	"context"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/sdk"
)

const ask, countEnds, goToCave, beBusy, enterInstance, ended, done = 5010, 5011, 5012, 5013, 5014, 5015, 5016

func init() {
	sdk.Register("slow", "1.0.0", func(m *sdk.Module) {
		m.Service("never", func(ctx context.Context, _ sdk.PlayerID, _ []byte) ([]byte, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		})
		m.Handle(ask, request)
		m.OnReply("never", func(tx *sdk.Tx, reply sdk.Reply) error {
			time.Sleep(200 * time.Microsecond) // so that 256 make a tick late
			tx.PostToScene("town", ended, reply.Note)
			return nil
		})
		m.Listen(ended, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.Store().SetInt("ended/"+string(msg.Payload), 1)
			tx.Store().SetInt("ends", tx.Store().Int("ends")+1)
			return nil
		})
		m.Handle(countEnds, func(tx *sdk.Tx, msg sdk.Message) error {
			msg.Reply(done, fmt.Appendf(nil, "%d requests, %d ends", len(tx.Store().Prefix("ended/", 1000)), tx.Store().Int("ends")))
			return nil
		})

		m.Handle(goToCave, func(_ *sdk.Tx, msg sdk.Message) error { msg.Sender.Teleport(sdk.Place{Map: "cave"}); return nil })
		m.Handle(enterInstance, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.EnterInstance(sdk.Instance{Template: "room"}, msg.Sender.Player())
			return nil
		})
		m.OnSceneEnter(func(tx *sdk.Tx, player sdk.Entity) error {
			if tx.Scene().Name != "town" {
				player.Send(done, nil)
			}
			return nil
		})
		m.Handle(beBusy, func(tx *sdk.Tx, _ sdk.Message) error {
			tx.SetTimer(sdk.Timer{Name: "work", Every: time.Millisecond})
			return nil
		})
		ticks := 0
		m.OnTimer("work", func(tx *sdk.Tx, _ sdk.Timer) error {
			time.Sleep(75 * time.Millisecond)
			ticks++
			if ticks == 35 {
				tx.SendToScene("", done, nil)
			}
			return nil
		})
	})
}

// request takes a count and an owner.
func request(tx *sdk.Tx, msg sdk.Message) error {
	var n int
	var owner string
	_, err := fmt.Sscan(string(msg.Payload), &n, &owner)
	for i := range n {
		r := sdk.Request{Service: "never", Timeout: time.Minute, Note: fmt.Append(nil, owner, i)}
		if owner == "player" {
			r.Owner = msg.Sender
		}
		tx.Request(r)
	}
	msg.Reply(done, nil)
	return err
}

func main() { sdk.Main() }
