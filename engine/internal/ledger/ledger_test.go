package ledger

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

type change struct {
	owner    saved.OwnerID
	key      string
	old, now abi.Value
}

func gold(owner saved.OwnerID, old, now int64) change {
	return change{owner, "gold\x00", abi.IntValue(old), abi.IntValue(now)}
}

// book gives each transaction a second of its own.
type book struct {
	block []byte
	n     uint64
}

func (b *book) add(version string, changes ...change) { b.addFor("", version, changes...) }

func (b *book) addFor(reason, version string, changes ...change) {
	var w Writer
	w.Begin(Source{Reason: reason})
	w.Authors(Author{"bank", "9", "ffffffffffffffff"}, Author{"daily", version, "abcdef" + version})
	for _, c := range changes {
		w.Change(c.owner, c.key, c.old, c.now)
	}
	b.n++
	b.block = Append(b.block, b.n*1e6, w.Done())
}

func (b *book) entries(t *testing.T) []Entry {
	p := NewPacker()
	_, segment := p.Seal(b.block)
	block, err := p.Unseal(segment)
	if err != nil {
		t.Fatal(err)
	}
	entries, err := Read(nil, block)
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func TestASummaryTellsVersionsApartAndTakesNoTradeOrMigrationForAGain(t *testing.T) {
	var b book
	b.add("1", gold("p:1", 0, 100))
	b.add("1", gold("p:1", 100, 70), gold("p:2", 0, 30))
	b.add("2", gold("p:2", 30, 230), change{"p:2", "title\x00", abi.Value{}, abi.StringValue("rich")})
	b.add("2", gold("p:1", 70, 60))
	b.addFor(Migration, "2", gold("p:1", 60, 6000))
	s := Summary{Query: Query{Module: "daily"}, Step: 2 * time.Second}
	s.Add(b.entries(t))
	var got []string
	for _, f := range s.Flows() {
		got = append(got, fmt.Sprint(f.Version, " ", f.Attribute, f.Amount, f.Transactions, f.Gains(), slices.Sorted(maps.Keys(f.Series))))
	}
	if want := []string{"1 gold{100 0} 2 [{p:1 70 2} {p:2 30 1}] [0]", "2 gold{200 10} 2 [{p:2 200 1} {p:1 -10 1}] [2000000 4000000]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARewindGivesBackOthersPostsAndDropsThePlayersOwn(t *testing.T) {
	value := func(p saved.Post) abi.Value {
		_, _, v := p.Row().Attribute()
		return v
	}
	gift, waiting := saved.Post{ID: 1, To: "p:1", From: "p:2"}, saved.Post{ID: 2, To: "p:1", From: "p:4"}
	parcel := saved.Post{ID: 3, To: "p:3", From: "p:1"}
	back := parcel.Return("full")
	var b book
	b.add("1", change{"p:1", gift.Row().Key, value(gift), abi.Value{}}, gold("p:1", 10, 15))
	b.add("1", gold("p:1", 15, 8), change{"p:1", SentName + "\x00p:3", abi.Value{}, value(parcel)})
	b.add("1", change{"p:1", back.Row().Key, value(back), abi.Value{}}, gold("p:1", 8, 15))
	b.add("1", gold("p:5", 1, 2))
	r := NewRewind("p:1")
	r.Add(b.entries(t))
	then := r.Apply([]saved.Row{waiting.Row(), saved.AttributeRow("p:1", "gold", "", abi.IntValue(15))})
	if got, want := fmt.Sprint(then), fmt.Sprint([]saved.Row{gift.Row(), waiting.Row(), saved.AttributeRow("p:1", "gold", "", abi.IntValue(10))}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := fmt.Sprint(r.Partners()); got != "map[p:2:1 p:3:2]" {
		t.Errorf("the partners are %s", got)
	}
}

func TestARewindGivesBackAPostPastItsExpiryButNoneThatWasWithdrawnOrHasGoneBack(t *testing.T) {
	ends := func(p saved.Post) change {
		_, _, v := p.Row().Attribute()
		return change{"p:1", p.Row().Key, v, abi.Value{}}
	}
	apology, mistake := saved.Post{ID: 1, To: "p:1", ExpiresMS: 5}, saved.Post{ID: 2, To: "p:1"}
	gift := saved.Post{ID: 3, To: "p:1", From: "p:2"}
	var b book
	b.addFor(Consumed, "1", ends(apology))
	b.addFor(Withdrawn, "1", ends(mistake))
	b.addFor(Consumed, "1", ends(gift))
	b.addFor("restore", "1", change{"p:1", gift.Row().Key, abi.Value{}, ends(gift).old})
	r := NewRewind("p:1")
	r.Add(b.entries(t))
	apology.ExpiresMS = 0
	for _, waiting := range [][]saved.Row{nil, {gift.Row()}} {
		if got, want := fmt.Sprint(r.Apply(waiting)), fmt.Sprint(append([]saved.Row{apology.Row()}, waiting...)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFilterHoldsItsOwnersAndFewOthers(t *testing.T) {
	var b book
	for id := range uint64(1000) {
		b.add("1", gold(saved.PlayerOwner(id), 0, 1))
	}
	f, _ := NewPacker().Seal(b.block)
	wrong := 0
	for id := range uint64(21_000) {
		if held := f.MayHold([]saved.OwnerID{saved.PlayerOwner(id)}); id < 1000 && !held {
			t.Fatalf("it has lost player %d", id)
		} else if id >= 1000 && held {
			wrong++
		}
	}
	if wrong > 200 {
		t.Errorf("it takes %d of 20,000 others for its own", wrong)
	}
}
