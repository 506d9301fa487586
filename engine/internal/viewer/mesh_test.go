package viewer

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/space/spacetest"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

type meshWalk struct {
	Name                string
	TickRate            int `json:"tick_rate"`
	Speed, X, Y, Height float64
	Blocked             []int
	Inputs              []motion.Input
	Positions           []meshPose
}

type meshPose struct {
	Entity, Link       int
	Tick, X, Y, Height float64
	Moving             bool
}

func (want meshPose) isAt(p motion.Place, within float64) bool {
	return motion.Distance(p.Point, motion.Point{X: want.X, Y: want.Y}) <= within && math.Abs(p.Height-want.Height) <= within
}

func TestAMeshIsServedWalkedAndToldAsTheVectorsSay(t *testing.T) {
	var vectors struct {
		Map   json.RawMessage
		Walks []meshWalk
		View  struct {
			Hex   string
			Poses []meshPose
		}
	}
	text, err := os.ReadFile("../../../docs/mesh-vectors.json")
	if err == nil {
		err = json.Unmarshal(text, &vectors)
	}
	if err != nil || len(vectors.Walks) == 0 {
		t.Fatal("no vectors:", err)
	}
	yard := spacetest.Mesh(t, "testdata/yard.obj")
	if got := string(encode("yard", yard)); got != string(vectors.Map) {
		t.Errorf("the map is served as %s", got)
	}
	mesh, _ := motion.NewMesh(yard.Mesh.Data())
	for _, walk := range vectors.Walks {
		floors := motion.Floors{Mesh: mesh, Blocked: func(polygon int) bool { return len(walk.Blocked) > 0 && polygon == walk.Blocked[0] }}
		start, served := motion.Walker{At: motion.Point{X: walk.X, Y: walk.Y}, Height: walk.Height, Speed: walk.Speed}, serve(yard, walk)
		for _, want := range walk.Positions {
			got := start.Ahead(floors, walk.Inputs, want.Tick, walk.TickRate)
			if !want.isAt(motion.Place{Point: got.At, Height: got.Height}, 1e-6) || got.Moving() != want.Moving {
				t.Errorf("%s: a client predicts %+v, want %+v", walk.Name, got, want)
			}
			if at, whole := served[want.Tick]; whole && !want.isAt(at, 1e-4) {
				t.Errorf("%s: the server has %+v, want %+v", walk.Name, at, want)
			}
		}
	}

	frame, _ := hex.DecodeString(vectors.View.Hex)
	var view protocol.ViewReader
	courses := map[int]motion.Course{}
	for tick, r := view.Start(frame), &view.Record; view.Next(); {
		if r.Kind == protocol.RecordStand || r.Kind == protocol.RecordPath || r.Kind == protocol.RecordSteer {
			courses[int(r.Slot)+1] = motion.Course{
				Tick: tick, From: motion.Point{X: r.X, Y: r.Y}, Height: r.Height, Speed: 5, Path: r.Points, Legs: r.Legs,
				Steered: r.Kind == protocol.RecordSteer, Heading: r.Heading, Slope: r.Slope,
			}
			r.Points, r.Legs = nil, nil
		}
	}
	for _, want := range vectors.View.Poses {
		c := courses[want.Entity]
		if got := c.At(want.Tick, 20); !want.isAt(got.Place, 1e-6) || got.Link != want.Link || view.Err() != nil {
			t.Errorf("got %+v and %v, want %+v", got, view.Err(), want)
		}
	}
}

// serve gives the places at which a space has the walker, by tick.
func serve(terrain *space.Terrain, walk meshWalk) map[float64]motion.Place {
	f, places := spacetest.On(terrain, walk.TickRate), map[float64]motion.Place{}
	slot := f.AddAt(abi.Player, walk.X, walk.Y, walk.Height)
	f.SetSpeed(slot, walk.Speed)
	for _, polygon := range walk.Blocked {
		f.SetBlocked(f.Map(""), true, ground.Door{X: polygon})
	}
	kinds := map[motion.InputKind]abi.MoveKind{motion.Steer: abi.MoveSteer, motion.Stop: abi.MoveStop, motion.Move: abi.MoveTo}
	for tick := range uint64(walk.Positions[len(walk.Positions)-1].Tick) + 1 {
		f.Advance()
		for _, in := range walk.Inputs {
			if in.Due == tick && in.Kind == motion.Dash {
				f.Dash(slot, in.Angle, in.Distance, in.Speed)
			} else if in.Due == tick {
				f.Obey(slot, space.Move{Kind: kinds[in.Kind], To: maps.Point(in.To), Height: in.Height, Angle: in.Heading.Angle()})
			}
		}
		f.Commit(0)
		f.Search()
		places[float64(tick)] = f.Body(slot).Place().Wire()
	}
	return places
}
