// Module greeter is what the tests of the admin API and of the console operate on.
// Its greeting is a data file, so one build serves as several versions.
package main

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	greet uint16 = 5000 + iota
	greeted
	refuse
	crash
	spoil
	enter
	leave
	remember
	summon
	pass
	post
)

const markup = `<img src=x onerror="alert(1)">`

func init() {
	sdk.Register("greeter", markup, func(m *sdk.Module) {
		greeting, _ := m.File("greeting.txt")
		m.Declare(markup, sdk.Owner, sdk.Durable)
		m.Index(sdk.Index{Name: "marks", Attribute: markup, By: []string{sdk.ByValue}})
		m.Handle(greet, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Sender.SetInt("greetings", msg.Sender.Int("greetings")+1)
			m.Logf("greeted %s", msg.Payload)
			msg.Reply(greeted, []byte(cmp.Or(string(greeting), "hello")+" "+string(msg.Payload)))
			return nil
		})
		m.Handle(refuse, func(_ *sdk.Tx, msg sdk.Message) error { return errors.New("not " + string(msg.Payload)) })
		m.Handle(crash, func(_ *sdk.Tx, msg sdk.Message) error { panic(string(msg.Payload)) })
		m.Handle(spoil, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Sender.SetFloat("nan", math.NaN())
			msg.Sender.SetInt("huge", math.MaxInt64)
			msg.Sender.SetText("broken\xff", "\xfe")
			msg.Sender.SetText(markup, "\x1b[2J"+markup)
			return nil
		})
		m.Handle(enter, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.EnterInstance(sdk.Instance{Template: "cellar"}, msg.Sender.Player())
			return nil
		})
		m.Handle(leave, func(tx *sdk.Tx, _ sdk.Message) error {
			tx.CloseInstance()
			return nil
		})
		m.Handle(pass, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.Call(msg.Sender, remember, msg.Payload)
			return nil
		})
		// No module takes this post, so it waits.
		m.Handle(post, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.PostToPlayer(msg.Sender.Player(), 6000, msg.Payload)
			return nil
		})
		m.Listen(remember, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.Store().SetText("motto", string(msg.Payload))
			return nil
		})
		m.Handle(summon, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.Spawn(sdk.Spawn{Type: "sentry", Name: markup, At: sdk.Point{X: 2.5, Y: 2.5}, Behaviour: "sentry", AlwaysOn: true})
			tx.SetBlocked("", 0, 0, true)
			return nil
		})
		m.Behaviour("sentry", func(npc *sdk.Mind) {
			npc.SetState("watching")
			npc.SetNote("mood", "\xff")
			npc.Sleep(time.Hour)
		})
	})
}

func main() { sdk.Main() }
