package mesh

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestPathsAreTheShortestAtAnyAngle(t *testing.T) {
	var f Finder
	for seed := range uint64(60) {
		seed += 380 // 403 has a sliver at a T-junction
		random := rand.New(rand.NewPCG(seed, 0))
		w := randomWorld(random)
		// Some worlds are turned and far from zero, so that no T-junction is exact.
		sin, cos, origin, tolerance := 0.0, 1.0, 0.0, 1e-6
		if seed%2 == 1 {
			sin, cos = math.Sincos(random.Float64())
			origin, tolerance = -16000*float64(seed%4/2), 0.001
		}
		place := func(x, z float64) Point { return Point{origin + x*cos - z*sin, x / 4, x*sin + z*cos - origin} }
		m := mustLoad(t, "w.obj", w.obj(random, place))

		// The same world as a whole floor whose walls are doors.
		var (
			floors strings.Builder
			walls  []int
		)
		for i := range worldSide * worldSide {
			x, z := float64(i/worldSide), float64(i%worldSide)
			floors.WriteString(objFace(place(x, z), place(x+1, z), place(x+1, z+1), place(x, z+1)))
			if !w.open(int(x), int(z)) {
				walls = append(walls, i)
			}
		}
		doors := mustLoad(t, "w.obj", floors.String())
		doors.Block(true, walls...)

		for range 20 {
			a, b := w.randomPoint(random), w.randomPoint(random)
			want := w.shortest(a, b)
			for i, m := range []*Mesh{m, unlabelled(m), doors} {
				from, _ := f.Nearest(m, place(a.x, a.z))
				to, _ := f.Nearest(m, place(b.x, b.z))
				path, err := f.Find(m, from, to)
				if math.IsInf(want, 1) != errors.Is(err, ErrNoPath) || err == nil && !near(path.Length, want, tolerance) ||
					f.Reachable(m, from, to) != (err == nil) {
					t.Fatalf("seed %d, mesh %d, %v to %v: got %v, %v, want %v", seed, i, a, b, path, err, want)
				}
				walkPath(t, m, nil, path)
			}
		}
	}
}

func TestIronHarvestQueriesHaveTheirListedLengths(t *testing.T) {
	m, err := Load(shared(t, "ironharvest/scene_mp_2p_01.obj"))
	if err != nil || m.Polygons != 3860 || m.hubs == nil || len(m.Warnings) > 0 {
		t.Fatalf("got %v, %v", m, err)
	}
	text, err := os.ReadFile(shared(t, "ironharvest/queries.tsv"))
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
	if err != nil || len(lines) != 1000 {
		t.Fatalf("got %d queries, %v", len(lines), err)
	}
	var f Finder
	for _, m := range []*Mesh{m, unlabelled(m)} {
		for _, line := range lines {
			var (
				from, to Point
				want     float64
			)
			if _, err := fmt.Sscan(line, &from.X, &from.Z, &to.X, &to.Z, &want); err != nil {
				t.Fatal(err)
			}
			path, err := f.Find(m, at(t, m, from), at(t, m, to))
			if err != nil || !near(path.Length, want, want*1e-4) {
				t.Fatalf("%s: got %v, %v", line, path.Length, err)
			}
			walkPath(t, m, nil, path)
		}
	}
}

func TestABridgeAndTheFieldUnderItAreDifferentPlaces(t *testing.T) {
	m := fixture(t, "bridge.obj")
	var f Finder
	under, over := at(t, m, Point{0, 1, 0}), at(t, m, Point{0, 3, 0})
	if under != (Pos{Point{0, 0, 0}, 0}) || over != (Pos{Point{0, 4, 0}, 7}) {
		t.Fatalf("got %v and %v", under, over)
	}
	path, err := f.Find(m, under, over)
	want := []Point{{0, 0, 0}, {-20, 0, 6}, {-20, 4, 14}, {-2, 4, 14}, {0, 4, 0}}
	if err != nil || !slices.EqualFunc(path.Points, want, func(p Waypoint, q Point) bool { return p.Point == q && p.Link == nil }) {
		t.Errorf("up: got %v, %v", path, err)
	}
	if hit := f.Cast(m, under, Point{10, 0, 0}); hit.Stopped || hit.Point != (Point{10, 0, 0}) {
		t.Errorf("under the bridge: got %v", hit)
	}
	for _, x := range []float64{10, 1e30} {
		if hit := f.Cast(m, over, Point{x, 0, 0}); hit != (Hit{Pos{Point{2, 4, 0}, 7}, true, Point{-1, 0, 0}}) {
			t.Errorf("off the bridge to %v: got %v", x, hit)
		}
	}
	if ramp := at(t, m, Point{-22, 3, 8}); ramp.Point != (Point{-22, 1, 8}) || m.Height(Pos{Point{-22, 0, 12}, ramp.Polygon}) != 3 {
		t.Errorf("on the ramp: got %v", ramp)
	}
	if edge := at(t, m, Point{10, 0, -13}); edge.Point != (Point{10, 0, -10}) {
		t.Errorf("beside the field: got %v", edge)
	}
	for _, p := range []Point{{10, 0, -15}, {10, 5, 0}, {math.NaN(), 0, 0}, {0, 0, math.Inf(1)}} {
		if pos, ok := f.Nearest(m, p); ok {
			t.Errorf("%v is out of range, but gave %v", p, pos)
		}
	}
	checkRandomPaths(t, m, 300)
}

func TestAPathGoesRoundTheFootOfARampThatLiesAgainstTheFloor(t *testing.T) {
	ramp := objFace(Point{0, 0, 0}, Point{10, 5, 0}, Point{10, 5, 2}, Point{0, 0, 2})
	m := mustLoad(t, "a.obj", floor(-4, -6, 0, 2, 0)+floor(0, -6, 14, 0, 0)+ramp+floor(10, -6, 14, 2, 5))
	path, err := new(Finder).Find(m, at(t, m, Point{12, 0, -3}), at(t, m, Point{12, 5, -3}))
	if want := math.Hypot(12, 3) + 10 + math.Hypot(2, 3); err != nil || !near(path.Length, want, 1e-6) {
		t.Fatalf("got %v, %v, want %v", path, err, want)
	}
	walkPath(t, m, nil, path)
	checkRandomPaths(t, m, 300)
}

func TestLinksAreTakenOnlyTheWayTheyLeadAndAreReported(t *testing.T) {
	const links = `link = [{id = 1, from = [1, 0, 1], to = [5, 0, 1], one_way = true, area = 2},
		{id = 2, from = [9, 0, 1], to = [5, 0, 1.5]}, {id = 3, from = [0.5, 0, 1], to = [1.5, 0, 1]},
		{id = 4, from = [1, 0, 1], to = [50, 0, 0]}]`
	m := mustLoad(t, "a.obj", floor(0, 0, 2, 2, 0)+floor(4, 0, 6, 2, 0)+floor(8, 0, 10, 2, 0), "a.obj.toml", links)
	if len(m.Links) != 3 || len(m.Warnings) != 1 || m.Islands() != 2 {
		t.Fatalf("got %v, %v, %d islands", m.Links, m.Warnings, m.Islands())
	}
	west, middle, east := at(t, m, Point{0, 0, 1}), at(t, m, Point{5, 0, 1}), at(t, m, Point{10, 0, 1})
	grounded := &Walker{Costs: [MaxAreas]float64{2: math.Inf(1)}}
	for _, c := range []struct {
		from, to Pos
		walker   *Walker
		want     string
	}{
		{west, east, nil, "0 1 link 1 5 5 link 2 9 10 "}, {east, middle, nil, "10 9 link 2 5 5 "},
		{middle, west, nil, ""}, {west, east, grounded, ""}, {west, at(t, m, Point{2, 0, 1}), nil, "0 2 "},
		{west, middle, nil, "0 1 link 1 5 "},
	} {
		for _, m := range []*Mesh{m, unlabelled(m)} {
			f, got := Finder{Walker: c.walker}, ""
			path, err := f.Find(m, c.from, c.to)
			for _, p := range path.Points {
				if p.Link != nil {
					got += fmt.Sprintf("link %d ", p.Link.ID)
				}
				got += fmt.Sprintf("%.3g ", p.X)
			}
			if got != c.want || errors.Is(err, ErrNoPath) != (c.want == "") {
				t.Errorf("%v to %v: got %q, %v, want %q", c.from, c.to, got, err, c.want)
			}
		}
	}
	checkRandomPaths(t, m, 200)
}

func TestEachWalkerPaysItsOwnCosts(t *testing.T) {
	m := mustLoad(t, "a.obj", floor(0, 0, 10, 20, 0)+floor(20, 0, 30, 20, 0)+floor(10, 16, 20, 20, 0)+
		"usemtl swamp\n"+floor(10, 0, 20, 16, 0))
	if want := []Area{{0, "", 3}, {1, "swamp", 1}}; !slices.Equal(m.Areas, want) {
		t.Fatalf("got %v", m.Areas)
	}
	from, to := at(t, m, Point{5, 0, 2}), at(t, m, Point{25, 0, 9})
	round := math.Hypot(5, 14) + 10 + math.Hypot(5, 7)
	for _, swamp := range []float64{0.5, 1, 1.3, 2, 3, math.Inf(1)} {
		want := round
		for z0 := 0.0; z0 <= 16; z0 += 0.05 {
			for z1 := 0.0; z1 <= 16; z1 += 0.05 {
				want = min(want, math.Hypot(5, z0-2)+swamp*math.Hypot(10, z1-z0)+math.Hypot(5, z1-9))
			}
		}
		f := Finder{Walker: &Walker{Costs: [MaxAreas]float64{1: swamp}}}
		path, err := f.Find(m, from, to)
		if err != nil || !near(path.Cost, want, want/1000) {
			t.Errorf("swamp at %v: got %v, %v, want a cost of %v", swamp, path, err, want)
		}
		walkPath(t, m, f.Walker, path)
	}
	f := Finder{Walker: &Walker{Costs: [MaxAreas]float64{1: -1}}}
	if hit := f.Cast(m, from, Point{25, 0, 2}); !hit.Stopped || hit.X != 10 {
		t.Errorf("a cast into the swamp gave %v", hit)
	}
}

func TestPathsOverRandomCostsCostWhatTheySayAndNoMoreThanTheShortest(t *testing.T) {
	walker := &Walker{Costs: [MaxAreas]float64{0.5, 1, 4}}
	for seed := range uint64(15) {
		seed += 40
		random := rand.New(rand.NewPCG(seed, 1))
		text := randomWorld(random).obj(random, func(x, z float64) Point { return Point{3*x + z/3, 0, 3 * z} })
		var painted strings.Builder
		for line := range strings.Lines(text) {
			fmt.Fprintf(&painted, "usemtl area%d\n%s", random.IntN(3), line)
		}
		m := mustLoad(t, "a.obj", painted.String())
		f := Finder{Walker: walker}
		price := func(path Path) (cost float64) {
			for i := 1; i < len(path.Points); i++ {
				cost += f.trace(m.spot(path.Points[i-1].Pos), m.spot(path.Points[i].Pos).at, 0).cost * m.unit
			}
			return cost
		}
		for range 20 {
			from, to := randomPos(m, random), randomPos(m, random)
			shortest, want := new(Finder).Find(m, from, to)
			path, err := f.Find(m, from, to)
			if !errors.Is(err, want) || !near(path.Cost, price(path), 1e-3) || path.Cost > price(shortest)*1.03 {
				t.Fatalf("seed %d: got %v, %v, which costs %v; the shortest costs %v", seed, path, err, price(path), price(shortest))
			}
			walkPath(t, m, walker, path)
		}
	}
}

func TestADoorClosesOnOneCloneOnly(t *testing.T) {
	m := fixture(t, "bridge.obj")
	var f Finder
	under, over, inDoor := at(t, m, Point{}), at(t, m, Point{0, 4, 0}), at(t, m, Point{-1.5, 4, 17})
	door, scene := m.PolygonsIn(&m.Zones[0]), m.Clone()
	if !slices.Equal(door, []int{6}) || scene.Block(true, door...) == 0 || scene.Block(true, 6, -1, 99) != 0 {
		t.Fatalf("the door is %v", door)
	}
	later := scene.Clone()
	if _, err := f.Find(scene, under, over); !errors.Is(err, ErrNoPath) || !f.Reachable(scene, over, under) {
		t.Errorf("only the leap down should be left: %v", err)
	}
	if hit := f.Cast(scene, over, Point{0, 4, 17}); !hit.Stopped || hit.Z != 14 {
		t.Errorf("a cast at the door gave %v", hit)
	}
	if path, err := f.Find(scene, inDoor, under); err != nil || path.Points[0].Point != (Point{-2, 4, 17}) {
		t.Errorf("out of the door: got %v, %v", path, err)
	}
	scene.Block(false, door...)
	if !f.Reachable(m, under, over) || !f.Reachable(scene, under, over) || f.Reachable(later, under, over) {
		t.Error("clones share their doors")
	}
}

func TestAWorldOf16KilometresKeepsAGapOf5Centimetres(t *testing.T) {
	m := mustLoad(t, "a.obj", floor(-16000, -16000, -15990, 0, 0)+floor(-15989.95, -16000, 0, 0, 0)+
		floor(-15990, -15000, -15989.95, -14999.95, 0))
	from, to := at(t, m, Point{-15990.01, 0, -15999.01}), at(t, m, Point{-15989.94, 0, -15999.01})
	path, err := new(Finder).Find(m, from, to)
	if err != nil || len(path.Points) != 4 || !near(path.Length, 2*999.01+0.05, 0.001) || path.Points[0].X != -15990.01 {
		t.Fatalf("got %v, %v", path, err)
	}
	walkPath(t, m, nil, path)
}

func TestQueriesRepeatExactlyAllocateNothingAndKeepToTheirLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 0))
	m := mustLoad(t, "a.obj", randomWorld(random).obj(random, func(x, z float64) Point { return Point{x, 0, z} }))
	doors, other := m.Clone(), fixture(t, "bridge.obj")
	doors.Block(true, 10, 20, 30)
	var used Finder
	limited := 0
	for range 100 {
		from, to := randomPos(m, random), randomPos(m, random)
		for _, m := range []*Mesh{m, doors} {
			_, _ = used.Find(other, randomPos(other, random), randomPos(other, random))
			want, _ := new(Finder).Find(m, from, to)
			if got, _ := used.Find(m, from, to); !reflect.DeepEqual(got, want) || got.Points != nil && got.Work == 0 {
				t.Fatalf("a used Finder gave %v, and a new one %v", got, want)
			}
			if n := testing.AllocsPerRun(1, func() {
				start, _ := used.Nearest(m, from.Point)
				used.Cast(m, start, to.Point)
				_, _ = used.Find(m, start, to)
			}); n > 0 {
				t.Fatalf("the queries allocate %v times", n)
			}
			path, err := (&Finder{Limit: 50}).Find(m, from, to)
			if errors.Is(err, ErrLimit) {
				limited++
			}
			if path.Work > 250 {
				t.Fatalf("a limit of 50 allowed %d work", path.Work)
			}
		}
	}
	if limited == 0 {
		t.Error("no search reached its limit")
	}
}
