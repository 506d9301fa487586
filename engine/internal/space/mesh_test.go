package space_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/space/spacetest"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

func place(x, y, height float64) space.Place {
	return space.Place{Point: maps.Point{X: x, Y: y}, Height: height}
}

func gap(a, b space.Place) float64 {
	return math.Hypot(space.Distance(a.Point, b.Point), a.Height-b.Height)
}

func moveTo(f *spacetest.Field, slot entity.Slot, to space.Place) {
	f.Obey(slot, space.Move{Kind: abi.MoveTo, To: to.Point, Height: to.Height})
	f.Commit(0)
}

// hills writes a mesh of rolling ground with holes, whose first corner is at an offset.
func hills(t *testing.T, offset float64) *space.Terrain {
	const side = 12
	var obj strings.Builder
	random := rand.New(rand.NewPCG(2, 3))
	for i := range (side + 1) * (side + 1) {
		x, z := float64(i%(side+1))*3+random.Float64(), float64(i/(side+1))*3+random.Float64()
		fmt.Fprintln(&obj, "v", offset+x, 2*math.Sin(x/5)+math.Cos(z/3), offset+z)
	}
	for i := range side * side {
		if v := i/side*(side+1) + i%side + 1; random.IntN(6) > 0 {
			fmt.Fprintln(&obj, "f", v, v+1, v+side+2)
			fmt.Fprintln(&obj, "f", v, v+side+2, v+side+1)
		}
	}
	path := filepath.Join(t.TempDir(), "hills.obj")
	if err := os.WriteFile(path, []byte(obj.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	return spacetest.Mesh(t, path)
}

// told is a body's course after it has crossed the wire.
func told(t *testing.T, b *space.Body, tick int) motion.Course {
	frame := protocol.AppendMeshPath([]byte{0}, 0, b.Place().Wire(), b.Path, b.Legs)
	if b.Gait == space.Steering {
		frame = protocol.AppendMeshSteer([]byte{0}, 0, b.Place().Wire(), b.Heading, b.Slope)
	}
	var view protocol.ViewReader
	if view.Start(frame); !view.Next() {
		t.Fatal(view.Err())
	}
	r := view.Record
	return motion.Course{
		Tick: uint64(tick), From: motion.Point{X: r.X, Y: r.Y}, Height: r.Height, Speed: b.Pace(),
		Steered: r.Kind == protocol.RecordSteer, Heading: r.Heading, Slope: r.Slope, Path: r.Points, Legs: r.Legs,
	}
}

func TestWhateverIsAskedAWalkerKeepsToItsFloorAndClientsKnowWhere(t *testing.T) {
	terrains := map[string]*space.Terrain{"bridge": spacetest.Bridge(t), "hills": hills(t, 0), "far hills": hills(t, -16_000)}
	for _, file := range []string{"all_tiles_navmesh.bin", "dungeon_all_tiles_navmesh.bin", "offmeshcons.bin"} {
		path := filepath.Join("../../../../shared/data/navmesh/detour", file)
		if _, err := os.Stat(path); err == nil {
			terrains[file] = spacetest.Mesh(t, path)
		}
	}
	for name, terrain := range terrains {
		t.Run(name, func(t *testing.T) { roam(t, terrain) })
	}
}

func roam(t *testing.T, terrain *space.Terrain) {
	f, random := spacetest.On(terrain, 20), rand.New(rand.NewPCG(1, 1))
	slot, m := f.Add(abi.Player, 0, 0), f.Map("")
	b, walked := f.Body(slot), 0.0
	var course motion.Course
	for tick := range 20_000 {
		before, linked := b.Place(), len(b.Legs) > 0 && b.Legs[0].Link != 0
		f.Advance()
		switch anywhere := func(low, size int) float64 { return float64(low) + random.Float64()*float64(size) }; random.IntN(120) {
		case 0:
			moveTo(f, slot, place(anywhere(m.Low.X, m.Size.X), anywhere(m.Low.Y, m.Size.Y), anywhere(-2, 12)))
		case 1, 2:
			f.Obey(slot, space.Move{Kind: abi.MoveSteer, Angle: random.Float64() * 7})
		case 3:
			if len(b.Legs) == 0 || b.Legs[0].Link == 0 {
				f.Dash(slot, random.Float64()*7, 3, 10)
			}
		}
		f.Commit(0)
		f.Search()
		if f.News(slot)&space.NewCourse != 0 {
			course = told(t, b, tick)
		}
		f.ClearNews()
		walked += space.Distance(before.Point, b.Pos)
		drawn := course.At(float64(tick), 20)
		if linked = linked || len(b.Legs) > 0 && b.Legs[0].Link != 0; linked {
			continue
		}
		if floor, ok := m.Live.Nearest(b.Place(), 0); !ok || gap(floor, b.Place()) > 0.05 && !onStep(m, b.Place()) {
			t.Fatalf("tick %d: it is at %v, and the ground at %v", tick, b.Place(), floor)
		}
		if space.Distance(before.Point, b.Pos) > 0.51 || math.Abs(before.Height-b.Height) > 2 {
			t.Fatalf("tick %d: it has jumped from %v to %v", tick, before, b.Place())
		}
		// A path's rounded corners make it a little longer or shorter, so a client may be just before a step or behind it.
		if space.Distance(maps.Point(drawn.Point), b.Pos) > 0.1 || b.Gait != space.Walking && b.Gait != space.Pushed && math.Abs(drawn.Height-b.Height) > 0.05 {
			t.Fatalf("tick %d: it is at %v, and is drawn at %v", tick, b.Place(), drawn.Place)
		}
	}
	if walked < 2000 {
		t.Errorf("it has walked only %v", walked)
	}
}

// onStep reports a place that is about as high as the ground just beside it.
func onStep(m *space.Map, p space.Place) bool {
	for i := range 16 {
		way := space.Towards(float64(i) * math.Pi / 8)
		if floor, _ := m.Live.Nearest(place(p.X+way.X/16, p.Y+way.Y/16, p.Height), 0); math.Abs(floor.Height-p.Height) < 0.1 {
			return true
		}
	}
	return false
}

func TestALinkIsTakenToItsEndWhateverIsAskedMeanwhile(t *testing.T) {
	for ask, want := range map[abi.MoveKind]space.Place{abi.MoveStop: place(0, -8, 0), abi.MoveSteer: place(23.875, -2, 0), abi.MoveTo: place(5, 5, 0)} {
		f := spacetest.On(spacetest.Bridge(t), 20)
		slot := f.AddAt(abi.Player, 0, -11, 4)
		moveTo(f, slot, place(0, -5, 0))
		for b := f.Body(slot); b.Height > 3; f.Advance() {
			f.Search()
		}
		f.Obey(slot, space.Move{Kind: ask, To: maps.Point{X: 5, Y: 5}, Angle: math.Atan2(6.5, 20)})
		f.Commit(0)
		for range 300 {
			before := f.Body(slot).Place()
			f.Search()
			f.Advance()
			if at := f.Body(slot).Place(); gap(before, at) > 0.26 {
				t.Fatalf("after move %d it has jumped from %v to %v", ask, before, at)
			}
		}
		if at := f.Body(slot).Place(); at.Height != 0 || math.Abs(at.X-want.X) > 0.2 || ask != abi.MoveSteer && gap(at, want) > 0.01 {
			t.Errorf("after move %d it is at %v, want %v", ask, at, want)
		}
	}
}

func TestAMeshThatIsSwappedKeepsItsShutDoorsAndItsWalkers(t *testing.T) {
	f := spacetest.On(spacetest.Bridge(t), 20)
	slot := f.AddAt(abi.Player, 0, 0, 4)
	doors, _ := f.Map("").DoorsIn(0)
	f.SetBlocked(f.Map(""), true, doors...)
	moveTo(f, slot, place(10, 0, 0))
	run(t, f, 10)
	data, err := f.Map("").MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	next, err := space.UnmarshalTerrain(data)
	if err != nil {
		t.Fatal(err)
	}
	cfg := space.Config{Terrains: []*space.Terrain{next}, TickRate: 20, ViewRadius: 10, Speed: 5, PathBudget: 100}
	f.Reshape(cfg)
	f.Commit(0)
	if got := f.Map("").Doors(); len(got) == 0 || fmt.Sprint(got) != fmt.Sprint(doors) || f.Body(slot).Height != 4 {
		t.Fatalf("the doors are %v, want %v; the walker is at %v", got, doors, f.Body(slot).Place())
	}
	for range 200 {
		f.Search()
		f.Advance()
	}
	if at := f.Body(slot).Place(); at != place(10, 0, 0) {
		t.Errorf("it is at %v", at)
	}

	f.Put(slot, f.Map(""), place(1, 5, 4))
	f.Push(slot, 1, 3, 5)
	f.Commit(0)
	grid, _ := maps.NewGrid(8, 8, nil)
	cfg.Terrains[0], _ = space.NewTerrain(&maps.Map{Name: next.Name, Grid: grid})
	f.Reshape(cfg)
	f.Commit(0)
	run(t, f, 5)
	if at := f.Body(slot).Place(); at != place(1, 5, 0) {
		t.Errorf("on a grid it is at %v", at)
	}
}
