package attr

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// rig is a table with one saved player, and its store.
type rig struct {
	*Table
	player entity.Slot
	tick   uint64
	rows   map[string][]byte
	done   func()
}

func newRig(declared ...abi.Attribute) *rig {
	entities, r := entity.NewTable(), &rig{rows: map[string][]byte{}}
	r.Table = NewTable(entities, saved.NewGate(r, entities, 1))
	r.Add(entity.Scene, "", nil, 0)
	r.player = entities.Add(entity.Info{Kind: abi.Player})
	r.Add(r.player, "p:1", nil, 0)
	r.declare(declared...)
	r.step(true)
	return r
}

func (r *rig) declare(declared ...abi.Attribute) {
	byName := map[string]abi.Attribute{}
	for _, a := range declared {
		byName[a.Name] = a
	}
	r.Declare(byName)
}

func (r *rig) Down() error { return nil }

func (r *rig) Commit(b saved.Batch, done func()) {
	r.done = done
	for _, row := range b.Rows {
		if r.rows[row.Key] = slices.Clone(row.Value); row.Value == nil {
			delete(r.rows, row.Key)
		}
	}
}

func (r *rig) set(name, key string, v abi.Value) {
	r.Begin()
	r.Write(r.player, name, key, v)
	r.Table.Commit(r.Durable())
}

// step ends a tick, whose batch the store may confirm.
func (r *rig) step(confirm bool) {
	r.gate.Save(r.Save)
	if confirm && r.done != nil {
		r.done()
	}
	r.gate.Follow(r.gate.Confirmed())
	r.Release()
	r.tick++
	r.gate.Begin(r.tick, false)
}

func TestADurableValueIsShownOnlyAfterItsCommitAndItsReadersWait(t *testing.T) {
	r := newRig(abi.Attribute{Name: "gold", Audience: abi.Owner})
	r.set("gold", "", abi.IntValue(5))
	r.step(false)
	r.Begin()
	if r.Read(r.player, "gold", "").Int() != 5 || r.Wait() != 1 || !r.News(r.player).Empty() {
		t.Fatalf("before the commit, a reader waits for %d and the news is %v", r.Wait(), r.News(r.player))
	}
	r.step(true)
	if news := r.News(r.player); len(news.Shown) != 1 || news.Shown[0].Shown.Int() != 5 {
		t.Fatalf("after the commit, the news is %v", news)
	}
	r.ClearNews()
	r.declare(abi.Attribute{Name: "gold"})
	if news := r.News(r.player); len(news.Retracted) != 1 || news.Retracted[0].Audience != abi.Owner {
		t.Errorf("a value that becomes the server's leaves the news %v", news)
	}
}

func TestValuesAndRowsFollowAPlainMapThroughCommitsRollbacksAndDeclarations(t *testing.T) {
	random, r, want := rand.New(rand.NewPCG(1, 1)), newRig(), map[[2]string]abi.Value{}
	names := []string{"a", "b", "c"}
	for range 3000 {
		key := [2]string{names[random.IntN(3)], []string{"", "k"}[random.IntN(2)]}
		v := []abi.Value{{}, abi.IntValue(random.Int64N(3))}[random.IntN(2)]
		switch random.IntN(6) {
		case 0:
			r.declare(abi.Attribute{Name: key[0], Audience: abi.Audience(random.IntN(3))})
		case 1:
			r.step(random.IntN(2) == 0)
		case 2:
			r.Begin()
			r.Write(r.player, key[0], key[1], v)
			r.Rollback()
		default:
			r.set(key[0], key[1], v)
			want[key] = v
		}
		if got := r.Value(r.player, key[0], key[1]); got != want[key] {
			t.Fatalf("%v is %v, want %v", key, got, want[key])
		}
	}
	r.step(true)
	size := 0
	for key, v := range want {
		if row := saved.AttributeRow("p:1", key[0], key[1], v); !bytes.Equal(r.rows[row.Key], row.Value) {
			t.Errorf("%v is saved as %v, want %v", key, r.rows[row.Key], v)
		} else if v.Kind != abi.None {
			size += EntryBytes + len(row.Key)
		}
	}
	if r.Bytes(r.player) != size || len(r.Export(r.player)) != len(r.rows) {
		t.Errorf("%d entries count for %d bytes, want %d", len(r.Export(r.player)), r.Bytes(r.player), size)
	}
}
