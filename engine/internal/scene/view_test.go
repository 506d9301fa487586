package scene

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func (s *Scene) inWall(slot entity.Slot) bool {
	return !s.space.MapOf(slot).Live.Walkable(s.space.Body(slot).Place())
}

// bruteForce lists whom a player should see, by looking at everyone.
func bruteForce(s *Scene, viewer entity.Slot) []uint64 {
	from := s.space.Body(viewer)
	squared := func(slot entity.Slot) float32 {
		at := s.space.Body(slot).Pos
		dx, dy := float32(at.X)-float32(from.Pos.X), float32(at.Y)-float32(from.Pos.Y)
		return float32(dx*dx) + float32(dy*dy)
	}
	var near []entity.Slot
	for slot := range s.entities.All() {
		hidden := s.views.HiddenFrom(slot)[0] || s.views.HiddenFrom(slot)[s.entities.ID(viewer)]
		if slot != viewer && s.space.Body(slot).Map == from.Map && !hidden && squared(slot) <= float32(s.cfg.ViewRadius*s.cfg.ViewRadius) {
			near = append(near, slot)
		}
	}
	slices.SortStableFunc(near, func(a, b entity.Slot) int { return cmp.Compare(squared(a), squared(b)) })
	ids := []uint64{s.entities.ID(viewer)}
	for _, slot := range near[:min(len(near), s.cfg.MaxInView)] {
		ids = append(ids, s.entities.ID(slot))
	}
	slices.Sort(ids)
	return ids
}

func checkView(t *testing.T, s *Scene, c *client, viewer entity.Slot) {
	var ids []uint64
	for _, im := range c.seen {
		ids = append(ids, im.id)
	}
	slices.Sort(ids)
	if !slices.Equal(ids, bruteForce(s, viewer)) {
		t.Fatalf("tick %d: slot %d sees %v, want %v", s.tick, viewer, ids, bruteForce(s, viewer))
	}
	for _, im := range c.seen {
		slot, want := s.entities.Find(im.id), map[string]int64{}
		for name, v := range s.inspected().Entity(slot).Attributes {
			if name == "public" || name == "own" && slot == viewer {
				want[name] = v.(int64)
			}
		}
		if fmt.Sprint(im.attrs) != fmt.Sprint(want) {
			t.Fatalf("tick %d: slot %d is told %v of entity %d, want %v", s.tick, viewer, im.attrs, im.id, want)
		}
		if p, at := c.position(im, s.tick), s.space.Body(slot).Pos; space.Distance(p, at) > 1.0/16 {
			t.Fatalf("tick %d: entity %d is drawn at %v and is at %v", s.tick, im.id, p, at)
		}
	}
}

func TestViewsEqualBruteForceUnderMovesTeleportsAndRemovals(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			const side = 48
			random := rand.New(rand.NewPCG(seed, 0))
			settings := world.DefaultSettings()
			settings.ViewRadius, settings.MaxInView = 3+random.Float64()*15, 1+random.IntN(25)
			walls := func(int, int) bool { return random.IntN(8) == 0 }
			st := newStage(t, settings, terrain(t, "a", side, walls), terrain(t, "b", side, walls))
			clients := []*client{st.join()}
			coordinate := func() float64 { return random.Float64() * side }
			anyone := func() uint64 {
				all := slices.Collect(st.entities.All())
				return st.entities.ID(all[random.IntN(len(all))])
			}
			for st.step(); st.tick < 400; {
				for range random.IntN(6) {
					var w abi.Writer
					c := clients[random.IntN(len(clients))]
					switch where := []string{"a", "a", "b"}[random.IntN(3)]; random.IntN(14) {
					case 0:
						clients = append(clients, st.join())
					case 1:
						if c != clients[0] && random.IntN(2) == 0 {
							c.Leave()
						} else {
							c.Refresh()
						}
					case 2, 3:
						w.Begin(abi.OpSpawn).U8(uint8(abi.NPC)).Text("").Text("").Text(where).F64(coordinate()).F64(coordinate())
					case 4:
						w.Begin(abi.OpRemove).U64(anyone())
					case 5:
						w.Begin(abi.OpTeleport).U64(anyone()).Text("").Text(where).F64(coordinate()).F64(coordinate())
					case 6:
						w.Begin(abi.OpMoveTo).U64(anyone()).F64(coordinate()).F64(coordinate())
					case 7:
						c.send(protocol.FrameMove, protocol.AppendPosition(nil, coordinate(), coordinate()))
					case 8:
						c.send(protocol.FrameSteer, []byte{byte(random.Uint32())})
					case 9:
						w.Begin(abi.OpHide).U64(anyone()).U64(anyone() * uint64(random.IntN(2))).Bool(random.IntN(2) == 0)
					case 10:
						value := []abi.Value{abi.IntValue(random.Int64N(99)), {}}[random.IntN(4)/3]
						w.Begin(abi.OpSet).U64(anyone()).Text([]string{"public", "own", "secret"}[random.IntN(3)]).Text("").Value(value)
					case 11:
						w.Begin(abi.OpSetSpeed).U64(anyone()).F64(random.Float64() * 60)
					case 12:
						w.Begin(abi.OpPush).U64(anyone()).F64(coordinate()).F64(5).F64(15)
					case 13:
						w.Begin(abi.OpBlock).Text(where).I32(int32(coordinate())).I32(int32(coordinate())).Bool(random.IntN(2) == 0)
					}
					if random.IntN(6) == 0 {
						w.Begin(abi.OpFail).Text("undone").Bool(true)
					}
					c.command(&w)
				}
				// Odd seeds spend some ticks strained, and must be exact again in the first tick that is not.
				for range seed % 2 * random.Uint64N(4) {
					st.views.SetThin(true)
					st.step()
				}
				st.views.SetThin(false)
				st.step()
				st.step() // a change that read something durable is shown a tick later
				watchers := map[uint64]int{}
				for _, c := range clients {
					if slot := st.Slot(c.Player.Player); slot != entity.Nobody {
						checkView(t, st.Scene, c, slot)
						for _, im := range c.seen {
							watchers[im.id]++
						}
					}
				}
				for slot := range st.entities.All() {
					id := st.entities.ID(slot)
					if st.inWall(slot) || st.entities.Kind(slot) != abi.Player && st.views.Watchers(slot) != watchers[id] {
						t.Fatalf("tick %d: entity %d is in a wall, or has %d watchers and not %d", st.tick, id, st.views.Watchers(slot), watchers[id])
					}
				}
			}
		})
	}
}

func open(int, int) bool { return false }

func TestAnEntityThatKeepsItsCourseCostsNoBytesAndNoMemory(t *testing.T) {
	settings := world.DefaultSettings()
	settings.ViewRadius = 1000 // one bucket, since each gets its memory when it is first walked into
	settings.Speed = 1
	st := newStage(t, settings, terrain(t, "a", 1000, open))
	a, b := st.join(), st.join()
	a.send(protocol.FrameSteer, []byte{0})
	b.send(protocol.FrameMove, protocol.AppendPosition(nil, 990, 501))
	for range inspect.KeptSamples {
		st.step()
	}
	before := a.bytes + b.bytes
	allocations := testing.AllocsPerRun(1, func() {
		for range 200 {
			st.step()
		}
	})
	if sent := a.bytes + b.bytes - before; sent != 0 || allocations != 0 || st.space.Body(st.Slot(1)).Pos.X < 640 {
		t.Errorf("%d bytes and %v allocations, at %v", sent, allocations, st.space.Body(st.Slot(1)).Pos)
	}
}

func TestHandlingAMessageOrAMoveCostsNoMemory(t *testing.T) {
	st := newStage(t, world.DefaultSettings(), terrain(t, "a", 100, open))
	a := st.join()
	message := []byte{300 & 0xff, 300 >> 8}
	tick := func() {
		a.send(protocol.FrameMessage, message)
		a.send(protocol.FrameStop, nil)
		st.step()
	}
	for range inspect.KeptSamples {
		tick()
	}
	if allocations := testing.AllocsPerRun(100, tick); allocations != 0 || a.refusals != 0 {
		t.Errorf("%v allocations a tick, and %d refusals", allocations, a.refusals)
	}
}

func TestUnderStrainFarEntitiesUpdateLessOften(t *testing.T) {
	st := newStage(t, world.DefaultSettings(), terrain(t, "a", 100, open))
	watcher, near, far := st.join(), st.join(), st.join()
	var w abi.Writer
	far.command(w.Begin(abi.OpTeleport).U64(3).Text("").Text("").F64(66.5).F64(50.5))
	st.views.SetThin(true)
	const thinTicks = 4
	updates := map[uint64]int{}
	for tick := range 8 + 10*thinTicks {
		near.send(protocol.FrameSteer, []byte{byte(tick % 2 * 128)})
		far.send(protocol.FrameSteer, []byte{byte(tick % 2 * 128)})
		st.step()
		for _, im := range watcher.seen {
			if tick >= 8 && im.tick == st.tick {
				updates[im.id]++
			}
		}
	}
	if updates[2] != 10*thinTicks || updates[3] != 10 {
		t.Errorf("the near one was updated %d times and the far one %d", updates[2], updates[3])
	}
}

// FuzzRecords hands the engine whatever a module might write.
func FuzzRecords(f *testing.F) {
	for op := abi.OpSet; op <= abi.OpTimer; op++ {
		var w abi.Writer
		f.Add(slices.Clone(w.Begin(op).U64(1).Text("a").Text("").F64(3).F64(math.NaN()).Done()))
		w.Reset()
		f.Add(slices.Clone(w.Begin(op).Text("a").F64(2).F64(3).F64(4).F64(5).Done()))
	}
	a := terrain(f, "a", 16, func(x, y int) bool { return x == y })
	f.Fuzz(func(t *testing.T, records []byte) {
		st := newStage(t, world.DefaultSettings(), a)
		c := st.join()
		var w abi.Writer
		c.command(w.Raw(records))
		for range 5 {
			st.step()
		}
		if slot := st.Slot(c.Player.Player); slot != entity.Nobody {
			checkView(t, st.Scene, c, slot)
		}
	})
}
