package space_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/space/spacetest"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

func TestTheServerWalksAsClientsPredict(t *testing.T) {
	var vectors struct {
		Map   []string
		Walks []struct {
			Name        string
			TickRate    int `json:"tick_rate"`
			Speed, X, Y float64
			Inputs      []motion.Input
			Positions   []struct {
				Tick, X, Y float64
				Moving     bool
			}
		}
	}
	text, err := os.ReadFile("../../../docs/motion-vectors.json")
	if err == nil {
		err = json.Unmarshal(text, &vectors)
	}
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, walk := range vectors.Walks {
		f := spacetest.NewAt(t, walk.TickRate, max(len(vectors.Map), len(vectors.Map[0])), func(x, y int) bool {
			return y >= len(vectors.Map) || x >= len(vectors.Map[y]) || vectors.Map[y][x] == '#'
		})
		slot := f.Add(abi.Player, walk.X, walk.Y)
		f.SetSpeed(slot, walk.Speed)
		f.Commit(0)
		for tick := uint64(0); tick <= uint64(walk.Positions[len(walk.Positions)-1].Tick); tick++ {
			f.Advance()
			for _, in := range walk.Inputs {
				if in.Due != tick || in.Kind == motion.Move && !f.Body(slot).Takes(abi.MoveTo) {
					continue
				}
				switch in.Kind {
				case motion.Steer:
					f.Obey(slot, space.Move{Kind: abi.MoveSteer, Angle: in.Heading.Angle()})
				case motion.Stop:
					f.Obey(slot, space.Move{Kind: abi.MoveStop})
				case motion.Move:
					f.Obey(slot, space.Move{Kind: abi.MoveTo, To: maps.Point(in.To)})
				case motion.Dash:
					f.Dash(slot, in.Angle, in.Distance, in.Speed)
				}
				f.Commit(0)
			}
			f.Search()
			for _, want := range walk.Positions {
				if b := f.Body(slot); want.Tick == float64(tick) {
					checked++
					if space.Distance(b.Pos, maps.Point{X: want.X, Y: want.Y}) > 1e-6 {
						t.Errorf("%s: at %v, want %+v", walk.Name, b.Pos, want)
					}
				}
			}
		}
	}
	if checked < len(vectors.Walks) || checked == 0 {
		t.Errorf("only %d positions were checked", checked)
	}
}
