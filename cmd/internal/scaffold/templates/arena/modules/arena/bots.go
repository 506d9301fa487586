package main

import (
	"math"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold/templates/arena/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// addBots brings the number of bots up to want. Those from before a swap are still there.
func addBots(tx *sdk.Tx, want int) {
	for n := len(tx.Find(sdk.Area{}, sdk.NPC, 0)); n < want; n++ {
		enter(tx.Spawn(sdk.Spawn{Type: "bot", Name: "Bot " + strconv.Itoa(n+1), Behaviour: "bot", Speed: 3.5}))
	}
}

// fight circles the nearest fighter who is up, and shoots at them with a shaky hand.
func fight(bot *sdk.Mind) {
	bot.Sense(sdk.Senses{Radius: 64, Kinds: sdk.Player | sdk.NPC, Attributes: []string{messages.FighterHealthAttr}})
	for {
		goal := bot.Position()
		for other := range bot.Near() {
			if messages.FighterOf(other).Health() == 0 {
				continue
			}
			shake := 0.12 * bot.Rand().NormFloat64()
			if bot.Position().Distance(other.At) < rules.Range {
				sdk.Act(bot, &messages.Shoot{Angle: bot.Position().AngleTo(other.At) + shake})
			}
			goal = other.At.OnCircle(6, other.At.AngleTo(bot.Position())+math.Pi/4+4*shake)
			break
		}
		if bot.Move(goal, 700*time.Millisecond) != sdk.TimedOut {
			bot.Sleep(400 * time.Millisecond)
		}
	}
}
