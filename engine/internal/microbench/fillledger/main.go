// Command fillledger gives the realm in a data folder a ledger of so many entries, for hotbay-bench ledger.
// 100,000 players claim rewards, shop and trade under two versions. The first thousand can be found as player0 and so on.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func main() {
	dir, entries := flag.String("data", "", "the data folder"), flag.Int("entries", 0, "how many to add")
	flag.Parse()
	ctx := context.Background()
	s, err := store.Open(ctx, store.Options{Dir: *dir, Realm: "bench", RealmID: 1, Ledger: store.DefaultLedgerSettings()})
	if err == nil {
		err = errors.Join(fill(ctx, s, *entries), s.Close(ctx))
	}
	if err != nil {
		log.Fatal(err)
	}
}

var goods = [...]string{"gold\x00", "bag\x00potion", "bag\x00sword", "bag\x00wolf pelt", "bag\x00iron ore", "experience\x00"}

type player struct {
	id  uint64
	has [len(goods)]int64
}

func (p *player) change(w *ledger.Writer, good int, by int64) {
	w.Change(saved.PlayerOwner(p.id), goods[good], abi.IntValue(p.has[good]), abi.IntValue(p.has[good]+by))
	p.has[good] += by
}

func fill(ctx context.Context, s *store.Store, entries int) error {
	random, players := rand.New(rand.NewPCG(1, 0)), make([]player, 100_000)
	id, _ := s.NextID()
	for i := range players {
		id += 1 + random.Uint64N(5000)
		players[i] = player{id: id, has: [len(goods)]int64{random.Int64N(100_000), 5, 1, 12, 30, random.Int64N(1_000_000)}}
		if name := fmt.Sprint("player", i); i < 1000 {
			err := storetest.Enter(ctx, s, id, name)
			if err != nil {
				return err
			}
		}
	}
	for n := 0; n < entries; {
		var w ledger.Writer
		for range 20 {
			play(&w, random, players, 2*n/entries)
		}
		n += ledger.Count(w.Done())
		s.Commit(saved.Batch{Ledger: w.Done()}, nil)
		if err := s.Flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

// play writes one transaction.
func play(w *ledger.Writer, random *rand.Rand, players []player, version int) {
	a, b, kind := &players[random.IntN(len(players))], &players[random.IntN(len(players))], random.IntN(4)
	good, price := 1+random.IntN(4), 1+random.Int64N(500)
	w.Begin(ledger.Source{Message: uint16(5000 + kind), Cause: a.id})
	w.Authors(ledger.Author{
		Module: [...]string{"daily", "combat", "shop", "trade"}[kind], Version: fmt.Sprintf("1.%d.0", version), Hash: fmt.Sprintf("%d%d5c7e0a19f3", kind, version),
	}, ledger.Author{})
	switch kind {
	case 0:
		a.change(w, 0, int64(100*(1+version)))
	case 1:
		a.change(w, len(goods)-1, price)
		a.change(w, good, 1)
	case 3:
		b.change(w, 0, price)
		b.change(w, good, -1)
		fallthrough
	default:
		a.change(w, 0, -price)
		a.change(w, good, 1)
	}
}
