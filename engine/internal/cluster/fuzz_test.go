package cluster

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/engine/internal/memstore"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/realm/stepped"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

func FuzzASavedLoanIsRefusedOrComesToAnEnd(f *testing.F) {
	lent := lentStore()
	lent.Pump()
	f.Add(lent.Rows(loansOwner)[0].Value)
	f.Add([]byte(`{"who":{"player":7},"arrived":true,"accepted":3,"carried":[{"k":"AA==","v":"CQ=="}]}`))
	f.Add([]byte(`{}`))
	f.Fuzz(func(t *testing.T, rows []byte) {
		log, store := slog.New(slog.DiscardHandler), &memstore.Store{OnPost: func(saved.Post) {}}
		store.Commit(saved.Batch{Rows: []saved.Row{{Owner: loansOwner, Key: "7", Value: append([]byte{}, rows...)}}}, nil)
		r := realm.New(realm.Options{Catalog: emptyCatalog(t), Store: store, Log: log, Scheduler: &stepped.Scheduler{Pump: store.Pump}})
		n, err := Open(t.Context(), Options{Settings: DefaultSettings(), Realm: r, Log: log})
		if err != nil {
			if !strings.Contains(err.Error(), "player 7") {
				t.Fatal(err)
			}
			return
		}
		var end time.Time
		for _, kept := range n.lender.loans {
			kept.extend(time.Now())
			end = kept.expires
		}
		n.lender.sweep(end.Add(time.Millisecond))
		// A row that stayed would pay its player back at every start.
		if store.Pump(); n.lender.count() > 0 || len(store.Rows(loansOwner)) > 0 {
			t.Errorf("%d loans are left, and the rows %q", n.lender.count(), store.Rows(loansOwner))
		}
	})
}

func FuzzASelectorThatPassesNamesOneOfTheGamesAttributes(f *testing.F) {
	for _, seed := range []string{"level", "bag[potion]", "bag[]", "[a]", "$post", "a[b]]", "a[b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := config.Parse("f", nil, new(struct{}), true)
		if err != nil {
			t.Fatal(err)
		}
		if checkSelectors(file, "carry", []loan.Selector{loan.Selector(text)}); file.Err() != nil {
			return
		}
		name, key := loan.Selector(text).Split()
		if name == "" || name[0] == '$' || strings.Contains(name, "\x00") || text != name && text != name+"["+key+"]" || key == "" && text != name {
			t.Errorf("%q passed as the key %q of %q", text, key, name)
		}
	})
}
