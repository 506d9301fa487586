// Monster is a behaviour of five states. modules/lua/data/monster.lua is the same in Lua.
package main

import (
	"math"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/stored"
)

// Distances, in cells.
const (
	sight   = 6
	earshot = 12
	beat    = 3  // from home to its patrol points
	leash   = 16 // from home to where it gives up
)

func init() {
	sdk.Register("monster", "1.0.0", func(m *sdk.Module) {
		m.Behaviour(game.Monster, func(npc *sdk.Mind) {
			npc.Sense(sdk.Senses{Radius: sight, Attributes: []string{messages.FighterHealthAttr}})
			npc.Run(sdk.States{"patrol": patrol, "chase": chase, "attack": attack, "home": goHome, "help": help}, "patrol")
		})
	})
}

// patrol walks between four points around its home, until there is someone to fight.
func patrol(npc *sdk.Mind) string {
	npc.InterruptIf(func() bool { return npc.HasMail() || prey(npc) != 0 })
	for corner := npc.Rand().IntN(4); ; corner++ {
		npc.Move(npc.Home().OnCircle(beat, float64(corner)*math.Pi/2), 10*time.Second)
		npc.Sleep(time.Second + time.Duration(npc.Rand().IntN(1000))*time.Millisecond)
		enemy := prey(npc)
		letter, _ := npc.Receive(0)
		if hit, is := sdk.Decode[messages.Struck](letter.ID, letter.Payload); is {
			enemy = sdk.EntityID(hit.Attacker)
		} else if call, is := sdk.Decode[messages.Help](letter.ID, letter.Payload); is && enemy == 0 {
			npc.SetTarget(sdk.EntityID(call.Enemy))
			return "help"
		}
		if enemy != 0 {
			npc.SetTarget(enemy)
			sdk.TellGroup(npc, earshot, &messages.Help{Enemy: uint64(enemy)})
			return "chase"
		}
	}
}

// prey is the nearest living player in sight, or 0. A monster that cannot fight has none.
func prey(npc *sdk.Mind) sdk.EntityID {
	for other := range npc.Near() {
		if alive(other) && alive(npc) {
			return other.ID
		}
	}
	return 0
}

func alive(who stored.Source) bool { return messages.FighterOf(who).Health() > 0 }

// help runs towards a neighbour's enemy until that is in sight.
func help(npc *sdk.Mind) string { return pursue(npc, sight, "chase") }

func chase(npc *sdk.Mind) string { return pursue(npc, messages.FighterOf(npc).Reach()*0.8, "attack") }

func pursue(npc *sdk.Mind, within float64, next string) string {
	for {
		target, there := npc.Target()
		if !there || !alive(target) || npc.Position().Distance(npc.Home()) > leash {
			return "home"
		}
		switch npc.Follow(target.ID, within, time.Second) {
		case sdk.Arrived:
			return next
		case sdk.Failed:
			return "home"
		}
	}
}

func attack(npc *sdk.Mind) string {
	for {
		target, there := npc.Target()
		if !there || !alive(target) {
			return "home"
		}
		npc.Face(target.At)
		if err := sdk.Ask(npc, &messages.Attack{Target: uint64(target.ID)}, time.Second); err == nil {
			npc.Sleep(time.Duration(messages.FighterOf(npc).CooldownMs()) * time.Millisecond)
		} else if npc.Position().Distance(target.At) > messages.FighterOf(npc).Reach() {
			return "chase"
		} else if npc.Follow(target.ID, 0.5, time.Second) == sdk.Failed { // a corner may be in the way
			return "home"
		} else {
			npc.Sleep(250 * time.Millisecond)
		}
	}
}

// goHome lets nothing distract it, and forgets the calls that came during the fight.
func goHome(npc *sdk.Mind) string {
	npc.SetTarget(0)
	npc.Move(npc.Home(), 30*time.Second)
	npc.Sleep(time.Second)
	for npc.HasMail() {
		npc.Receive(0)
	}
	return "patrol"
}

func main() { sdk.Main() }
