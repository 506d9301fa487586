package mind

import (
	"crypto/sha256"
	"hash"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/space/spacetest"
	"github.com/hotbay-engine/hotbay/engine/internal/view"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const throngSide, throngRadius = 120, 10

// A digest is a player's link or an AI worker, which sums up all that it is sent.
type digest struct{ hash.Hash }

func (d digest) Think(batch []byte)             { d.Write(batch) }
func (d digest) Send(out seat.Output)           { d.Write(out.View) }
func (digest) Close(protocol.CloseCode, string) {}
func (digest) Address() string                  { return "" }

// A throng is enough players and NPCs among walls that views, paths and senses are each cut into several pieces.
type throng struct {
	*rig
	random        *rand.Rand
	players, npcs []entity.Slot
	digests       []digest
}

func newThrong(t *testing.T, maxInView int) *throng {
	grid, _ := maps.NewGrid(throngSide, throngSide, func(x, y int) bool { return x%9 == 4 && y%12 < 8 })
	terrain, err := space.NewTerrain(&maps.Map{Name: "field", Grid: grid})
	if err != nil {
		t.Fatal(err)
	}
	field := &spacetest.Field{Entities: entity.NewTable()}
	field.Space = space.New(space.Config{Terrains: []*space.Terrain{terrain}, TickRate: 20, ViewRadius: throngRadius, Speed: 5, PathBudget: 4000, PathRange: 3}, field.Entities, field)
	gate := saved.NewGate(nil, field.Entities, 20)
	attrs := attr.NewTable(field.Entities, gate)
	th := &throng{rig: &rig{field: field}, random: rand.New(rand.NewPCG(1, 2)), digests: []digest{{sha256.New()}}}
	views := view.New(view.Config{
		Radius: throngRadius, MaxInView: maxInView, Entities: field.Entities, Space: field.Space, Attributes: attrs, Gate: gate,
		Watched: func(slot entity.Slot) { th.digests[0].Write([]byte{byte(slot)}) },
	})
	th.Minds = New(Config{TickRate: 20, Entities: field.Entities, Space: field.Space, Attributes: attrs, Views: views, World: th.rig})
	th.Drive([]Driver{{Worker: th.digests[0], Behaviours: []string{"b"}}}, time.Second)
	for range 600 {
		player, npc, link := field.Add(abi.Player, 0.5, 0.5), field.Add(abi.NPC, 0.5, 0.5), digest{sha256.New()}
		th.players, th.npcs, th.digests = append(th.players, player), append(th.npcs, npc), append(th.digests, link)
		for slot, outbox := range []*seat.Outbox{&seat.New(link).Outbox, nil} {
			attrs.Add(player+entity.Slot(slot), "", nil, 0)
			views.Add(player+entity.Slot(slot), outbox)
			th.put(player + entity.Slot(slot))
		}
		th.Add(npc, "b", "g", true)
	}
	return th
}

func (th *throng) anywhere() space.Place {
	return space.Place{Point: maps.Point{X: float64(th.random.IntN(throngSide/9)*9) + 0.5, Y: th.random.Float64() * (throngSide - 1)}}
}

func (th *throng) put(slot entity.Slot) {
	th.Space.Put(slot, th.Space.Map(""), th.anywhere())
	th.Space.Commit(0)
}

// play runs a tick, and returns an NPC that was put somewhere in it.
func (th *throng) play() (placed entity.Slot) {
	var turns abi.Writer
	for i, npc := range th.npcs {
		turns.Begin(abi.OpTurn).U64(th.Entities.ID(npc)).U32(1).Begin(abi.OpAwait).U8(0).U32(0)
		if th.random.IntN(4) == 0 {
			th.Move(th.players[i], space.Move{Kind: abi.MoveTo, To: th.anywhere().Point})
		}
	}
	th.Space.Advance()
	placed = th.npcs[th.random.IntN(len(th.npcs))]
	th.put(placed)
	door := maps.Cell{X: th.random.IntN(throngSide/9)*9 + 4, Y: th.random.IntN(throngSide/12) * 12}
	th.Space.SetBlocked(th.Space.Map(""), false, door)
	th.Space.Commit(0)
	th.Space.Search()
	th.step(turns.Done())
	return placed
}

func TestViewsPathsAndSensesAreTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var sums [2][]byte
	for i, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		th := newThrong(t, 12)
		for range 40 {
			th.play()
		}
		if searches, turns := th.Space.Searches(), th.stats.Turns; searches < 1000 || turns < 5000 {
			t.Fatalf("%d searches and %d turns are too few to share", searches, turns)
		}
		for _, d := range th.digests {
			sums[i] = d.Sum(sums[i])
		}
	}
	if !slices.Equal(sums[0], sums[1]) {
		t.Error("the players or the workers were sent something else")
	}
}

func TestAViewThatIsWorkedOutInTurnsLagsOnlyBehindWalkers(t *testing.T) {
	const slack = 2 * 3 * 5.0 / 20 // two who walk for three ticks
	th := newThrong(t, 200)
	for range 40 {
		placed := th.play()
		for _, player := range th.players {
			seen := th.Views.Viewer(player).Seen
			for _, other := range slices.Concat(th.players[:50], []entity.Slot{placed}) {
				margin := slack
				if other == placed {
					margin = 0.01
				}
				apart := space.Distance(th.Space.Body(player).Pos, th.Space.Body(other).Pos)
				if sees := slices.Contains(seen, other); other != player && (sees && apart > throngRadius+margin || !sees && apart < throngRadius-margin) {
					t.Fatalf("in tick %d, one who is %.2f away is in view: %v", th.tick, apart, sees)
				}
			}
		}
	}
}

func TestAFullViewHoldsTheNearestButForThoseWhomItHadAlready(t *testing.T) {
	const most, slack = 4, 2 * 3 * 5.0 / 20
	th, full := newThrong(t, most), 0
	for range 40 {
		th.play()
	}
	for _, player := range th.players {
		seen, furthest := th.Views.Viewer(player).Seen, 0.0
		apart := func(other entity.Slot) float64 {
			return space.Distance(th.Space.Body(player).Pos, th.Space.Body(other).Pos)
		}
		for _, other := range seen {
			furthest = max(furthest, apart(other))
		}
		if len(seen) < most {
			furthest = throngRadius
		} else {
			full++
		}
		for _, other := range th.players {
			if other != player && !slices.Contains(seen, other) && (apart(other)+slack)*math.Sqrt2 < furthest-slack {
				t.Fatalf("one who is %.2f away is left out for one at %.2f", apart(other), furthest)
			}
		}
	}
	if full < 500 {
		t.Errorf("only %d views are full", full)
	}
}
