// Probe spawns the NPC that message 5000 names, as "BEHAVIOUR [COUNT] [dormant]".
// Its behaviours note what their calls return.
package main

import (
	cryptorand "crypto/rand"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("probe", "1.0.0", func(m *sdk.Module) {
		handlers(m)
		version, _ := m.File("version")
		for name, b := range behaviours {
			m.Behaviour(name, b)
		}
		m.Behaviour("roll", func(npc *sdk.Mind) {
			npc.SetNote("math", strconv.FormatUint(rand.Uint64(), 10))
			npc.SetNote("crypto", cryptorand.Text())
			npc.Sleep(time.Hour)
		})
		m.Behaviour("count", func(npc *sdk.Mind) {
			npc.SetNote("version", "v"+string(version))
			npc.Run(sdk.States{
				"first": func(*sdk.Mind) string { npc.SetTarget(npc.ID()); return "counting" },
				"counting": func(*sdk.Mind) string {
					for n, _ := strconv.Atoi(npc.Note("n")); ; npc.Yield() {
						n++
						npc.SetNote("n", strconv.Itoa(n))
						npc.Send(5005, version)
					}
				},
			}, "first")
		})
	})
}

func handlers(m *sdk.Module) {
	m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
		words := append(strings.Fields(string(msg.Payload)), "1", "")
		count, _ := strconv.Atoi(words[1])
		for range count {
			npc := tx.Spawn(sdk.Spawn{Type: words[0], Behaviour: words[0], Group: words[0], At: sdk.Point{X: 10.5, Y: 5.5}, AlwaysOn: words[2] != "dormant"})
			npc.SetInt("hp", 7)
		}
		return nil
	})
	m.Handle(5001, func(tx *sdk.Tx, msg sdk.Message) error {
		for _, npc := range tx.Find(sdk.Area{}, sdk.NPC, 0) {
			switch string(msg.Payload) {
			case "stop":
				npc.Stop()
			case "hurt":
				npc.SetInt("hp", 3)
			case "remove":
				npc.Remove()
			default:
				npc.Send(5002, msg.Payload)
			}
		}
		return nil
	})
	m.Handle(5003, func(*sdk.Tx, sdk.Message) error { return sdk.Veto("no") })
	m.Handle(5004, func(*sdk.Tx, sdk.Message) error { return nil })
	m.Handle(5005, func(_ *sdk.Tx, msg sdk.Message) error {
		if mine, _ := m.File("version"); string(mine) != string(msg.Payload) {
			m.Warnf("an old intent was obeyed")
		}
		return nil
	})
	m.Listen(5006, func(*sdk.Tx, sdk.Message) error { return nil })
	m.OnMove(func(_ *sdk.Tx, move sdk.MoveRequest) error {
		if move.To.X == 1 {
			return sdk.Veto("not there")
		}
		return nil
	})
}

func tell(npc *sdk.Mind, what ...any) {
	npc.SetNote("told", strings.TrimSpace(npc.Note("told")+" "+fmt.Sprintln(what...)))
}

func finish(npc *sdk.Mind) {
	npc.SetState("done")
	npc.Sleep(sdk.Forever)
}

var outcomes = [...]string{"arrived", "failed", "stopped", "timed-out", "interrupted"}

var behaviours = map[string]sdk.Behaviour{
	"walk": func(npc *sdk.Mind) {
		far := sdk.Point{X: 55.5, Y: 5.5}
		tell(npc, outcomes[npc.Move(sdk.Point{X: 12.5, Y: 5.5}, sdk.Forever)], npc.Position(), npc.Home())
		tell(npc, outcomes[npc.Move(sdk.Point{X: 30.5, Y: 18.5}, sdk.Forever)], outcomes[npc.Move(sdk.Point{X: 1, Y: 1}, sdk.Forever)])
		tell(npc, outcomes[npc.Move(far, time.Second)])
		npc.SetState("stop me")
		tell(npc, outcomes[npc.Move(far, sdk.Forever)])
		npc.SetState("hurt me")
		npc.InterruptIf(func() bool { return npc.Int("hp") < 7 })
		tell(npc, outcomes[npc.Move(far, sdk.Forever)], npc.Int("hp"))
		finish(npc)
	},
	"stalk": func(npc *sdk.Mind) {
		npc.Sense(sdk.Senses{Radius: 3, Attributes: []string{"coins"}})
		tell(npc, npc.Wait(sdk.Noticed, sdk.Forever) == sdk.Noticed)
		for other := range npc.Near() {
			tell(npc, other.Int("coins"))
			npc.SetTarget(other.ID)
		}
		npc.Sleep(5 * time.Second)
		target, _ := npc.Target()
		tell(npc, outcomes[npc.Follow(target.ID, 2, sdk.Forever)])
		target, _ = npc.Target()
		npc.Face(target.At)
		npc.Yield()
		tell(npc, math.Round(npc.Position().Distance(target.At)), npc.Ahead(2).Distance(target.At) < 0.5)
		npc.SetState("leave")
		npc.Receive(sdk.Forever)
		_, there := npc.Target()
		tell(npc, there, outcomes[npc.Follow(target.ID, 0, sdk.Forever)])
		finish(npc)
	},
	"talk": func(npc *sdk.Mind) {
		tell(npc, npc.Ask(5004, nil, time.Second), npc.Ask(5003, nil, time.Second), npc.Ask(5006, nil, time.Second))
		began := npc.Now()
		tell(npc, npc.Sleep(time.Second), npc.Until(npc.HasMail, 500*time.Millisecond), npc.Now().Sub(began))
		npc.TellGroup(5, 5002, []byte("psst"))
		letter, _ := npc.Receive(sdk.Forever)
		tell(npc, string(letter.Payload), letter.From != npc.ID())
		finish(npc)
	},
	"idle": func(npc *sdk.Mind) {
		for {
			npc.Move(npc.Home().OnCircle(2, npc.Rand().Float64()*6), sdk.Forever)
		}
	},
	"panic": func(*sdk.Mind) { panic("boom") },
	"spin": func(npc *sdk.Mind) {
		for npc.Sleep(time.Second); ; {
		}
	},
	"restless": func(npc *sdk.Mind) {
		npc.InterruptIf(func() bool { return npc.Sleep(time.Second) })
		npc.Sleep(sdk.Forever)
	},
	"postman": func(npc *sdk.Mind) {
		if npc.Note("told") == "" {
			tell(npc, "sent")
			npc.Tell(npc.ID(), 5002, []byte("late"))
			return
		}
		npc.Wait(sdk.Mailed, sdk.Forever)
		letter, _ := npc.Receive(0)
		tell(npc, string(letter.Payload))
		finish(npc)
	},
	"nan": func(npc *sdk.Mind) { npc.Move(sdk.Point{X: math.NaN()}, sdk.Forever) },
	"hoard": func(npc *sdk.Mind) {
		npc.SetNote("big", strings.Repeat("x", 5000))
		finish(npc)
	},
}

func main() { sdk.Main() }
