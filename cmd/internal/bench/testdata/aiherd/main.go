// Aiherd fills a map with NPCs that never go dormant. Half of them patrol, and half
// chase whoever is nearest. Each is woken about twice a second.
package main

import (
	"math"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

type settings struct {
	Count, Side int
	Behaviour   string
	// A patrol goes round a square whose corners are Round cells from home, and gives each side Leg seconds.
	Round, Leg float64
}

func init() {
	sdk.Register("aiherd", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{Round: 1.1, Leg: 1})
		m.OnStart(func(tx *sdk.Tx) error {
			tx.SetTimer(sdk.Timer{Name: "spawn"})
			return nil
		})
		m.OnTimer("spawn", func(tx *sdk.Tx, t sdk.Timer) error {
			done, _ := strconv.Atoi(string(t.Payload))
			for end := min(done+500, s.Count); done < end; done++ {
				at := sdk.Point{X: 1 + tx.Rand().Float64()*float64(s.Side-2), Y: 1 + tx.Rand().Float64()*float64(s.Side-2)}
				tx.Spawn(sdk.Spawn{Type: [...]string{"sheep", "wolf"}[done%2], At: at, Speed: 4, Behaviour: s.Behaviour, AlwaysOn: true}).SetInt("hp", 10)
			}
			if done < s.Count {
				tx.SetTimer(sdk.Timer{Name: "spawn", Payload: []byte(strconv.Itoa(done))})
			}
			return nil
		})
		m.Behaviour("herd", func(npc *sdk.Mind) {
			if npc.Type() == "wolf" {
				s.chase(npc)
			}
			for corner := npc.Rand().IntN(4); ; corner++ {
				s.patrol(npc, corner)
			}
		})
	})
}

func (s settings) patrol(npc *sdk.Mind, corner int) {
	if npc.Move(npc.Home().OnCircle(s.Round, float64(corner)*math.Pi/2), time.Duration(s.Leg*float64(time.Second))) == sdk.Failed {
		npc.Sleep(500 * time.Millisecond)
	}
}

// chase runs at a sheep, and picks another when it has caught that.
func (s settings) chase(npc *sdk.Mind) {
	npc.Sense(sdk.Senses{Radius: 8, Kinds: sdk.NPC, Limit: 4, Attributes: []string{"hp"}})
	var caught sdk.EntityID
	for corner := 0; ; corner++ {
		var prey sdk.EntityID
		for other := range npc.Near() {
			if other.ID != caught && other.Type() == "sheep" && other.Int("hp") > 0 && other.At.Distance(npc.Position()) > 2 {
				prey = other.ID
				break
			}
		}
		if npc.SetTarget(prey); prey == 0 {
			s.patrol(npc, corner)
		} else if npc.Follow(prey, 1, 500*time.Millisecond) != sdk.TimedOut {
			caught = prey
		}
	}
}

func main() { sdk.Main() }
