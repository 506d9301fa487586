package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/memstore"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/realm/stepped"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

var ada = seat.Identity{Player: 7, Account: 8, Name: "ada"}

const adaEpoch = 50

// A rig is a node that is never started: a test calls its handlers, and reads what it would send.
type rig struct {
	*Node
	store *memstore.Store
}

// lentStore holds a loan of ada with 5 potions, whose fee took her gold from 10.
func lentStore() *memstore.Store {
	potions := saved.AttributeRow("", "bag", "potion", abi.IntValue(5))
	r := record{
		Who: ada, Epoch: adaEpoch, Mirror: "M", Home: "H", HomeToken: digestOf("home"), LeaseMS: 6000,
		Carried: packRows([]saved.Row{potions}), Back: packRows([]saved.Row{potions, saved.AttributeRow("", "gold", "", abi.IntValue(10))}),
	}
	store := &memstore.Store{OnPost: func(saved.Post) {}}
	store.Enter(ada.Player, "ada")
	store.Commit(saved.Batch{Rows: []saved.Row{r.row(encode(r))}}, nil)
	return store
}

func newRig(t testing.TB, store *memstore.Store, modules *catalog.Catalog) rig {
	log := slog.New(slog.DiscardHandler)
	r := realm.New(realm.Options{Catalog: emptyCatalog(t), Store: store, Log: log, Scheduler: &stepped.Scheduler{Pump: store.Pump}})
	n, err := Open(t.Context(), Options{Settings: DefaultSettings(), Activities: []loan.Terms{{Activity: "duel"}}, Realm: r, Catalog: modules, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	for _, kept := range n.lender.loans {
		kept.extend(time.Now())
	}
	return rig{n, store}
}

// report gives the lender one of ada's, lets the store work, and returns the grants.
func (r rig) report(epoch uint64, results ...result) (all []grant) {
	r.lender.take(reports{From: "M", Loans: []report{{Player: ada.Player, Epoch: epoch, Results: results}}})
	for r.store.Pump(); len(r.outgoing) > 0; {
		all = append(all, (<-r.outgoing).message.(grants).Loans...)
	}
	return all
}

// holdings counts ada's posts, and reads her potions and gold.
func (r rig) holdings() (h [3]int64) {
	for _, row := range r.store.Rows(saved.PlayerOwner(ada.Player)) {
		switch name, _, v := row.Attribute(); name {
		case "bag":
			h[1] = v.Int()
		case "gold":
			h[2] = v.Int()
		default:
			h[0]++
		}
	}
	return h
}

func reward(number uint64, potions int64) result {
	return result{Number: number, Arrived: true, Left: []int64{potions}, Posts: []post{{Message: 300, Module: "arena"}}}
}

func TestAResultIsPaidOnceInOrderAndOnlyForTheCurrentEpoch(t *testing.T) {
	r := newRig(t, lentStore(), nil)
	if g := r.report(adaEpoch-1, reward(1, 0)); len(g) != 1 || !g[0].Over || g[0].LeaseMS != 0 {
		t.Errorf("an old epoch gets %+v", g)
	}
	r.report(adaEpoch, reward(2, 3))
	if h := r.holdings(); h[0] != 0 {
		t.Fatalf("%d posts came of an old epoch or ahead of their turn", h[0])
	}
	r.report(adaEpoch, reward(1, 4))
	r = newRig(t, r.store, nil)
	if g := r.report(adaEpoch, reward(1, 4), reward(2, 3), reward(2, 3)); g[0].Committed != 1 || g[1].Committed != 2 {
		t.Errorf("after a restart the grants are %+v", g)
	}
	r.report(adaEpoch, result{Number: 3, Arrived: true, Left: []int64{99}, Final: true}, reward(4, 0))
	if h := r.holdings(); h != [3]int64{2, 5, 0} {
		t.Errorf("posts, potions and gold are %v", h)
	}
	if first := saved.PostsAmong(r.store.Rows(saved.PlayerOwner(ada.Player))).Oldest[0]; first.Module != "arena" {
		t.Errorf("the post is from the module %q", first.Module)
	}
}

func TestNothingIsAcknowledgedBeforeItIsSavedAndAStoreThatIsDownRenewsNoLease(t *testing.T) {
	r := newRig(t, lentStore(), nil)
	r.store.Hold(nil)
	r.report(adaEpoch, reward(1, 4))
	if g := r.report(adaEpoch, reward(1, 4)); len(g) != 1 || g[0].Committed != 0 || g[0].LeaseMS == 0 {
		t.Errorf("a slow store gives %+v", g)
	}
	r.store.Hold(errors.New("down"))
	if g := r.report(adaEpoch); len(g) != 0 {
		t.Errorf("a store that is down gives %+v", g)
	}
}

func TestASilentMirrorsPlayerIsTakenBackOnlyAfterTheLeaseAndTheMargin(t *testing.T) {
	for arrived, want := range map[bool][3]int64{false: {0, 5, 10}, true: {1, 4, 0}} {
		r := newRig(t, lentStore(), nil)
		asked := time.Now()
		if r.report(adaEpoch); arrived {
			r.report(adaEpoch, reward(1, 4))
		}
		r.lender.sweep(asked.Add(r.lease + r.margin))
		r.store.Pump()
		if _, err := r.Redeem(context.Background(), "home"); r.Away(ada) == nil || err == nil || r.lender.admit(scene.NewPlayer(ada, nil)) == nil {
			t.Fatal("the player is let in while the mirror may have them")
		}
		r.lender.sweep(time.Now().Add(r.lease + r.margin + time.Millisecond))
		r.store.Pump()
		who, err := r.Redeem(context.Background(), "home")
		if _, again := r.Redeem(context.Background(), "home"); who != ada || err != nil || again == nil || r.holdings() != want {
			t.Errorf("arrived %v: got %v, %v, then %v, with %v", arrived, who, err, again, r.holdings())
		}
	}
}

// wire is a session that keeps what it is sent.
type wire struct {
	frames string
	code   protocol.CloseCode
}

func (w *wire) Send(o seat.Output)                      { w.frames += string(o.Frames) }
func (w *wire) Close(code protocol.CloseCode, _ string) { w.code = code }
func (w *wire) Address() string                         { return "" }

func TestOutputWaitsForHomesCommitAndIsNeverShownOnceTheLeaseIsOver(t *testing.T) {
	m, w := newRig(t, &memstore.Store{}, nil).mirror, &wire{}
	b := &hostedMatch{mirror: m}
	s := &participant{match: b, link: w, lease: time.Now().Add(time.Hour)}
	b.participants = map[uint64]*participant{ada.Player: s}
	pay := func(news string) {
		b.Commit(saved.Batch{Posts: []saved.Post{{To: saved.PlayerOwner(ada.Player), Message: 300}}}, nil)
		s.Send(seat.Output{Frames: []byte(news)})
	}
	pay("<first>")
	pay("<second>")
	if s.take(grant{Committed: 1}, time.Time{}); w.frames != "<first>" {
		t.Fatalf("the client has %q", w.frames)
	}
	s.lease = time.Now()
	s.Send(seat.Output{Frames: []byte("<third>")})
	s.take(grant{Committed: 2, LeaseMS: 60_000}, time.Now())
	if strings.Contains(w.frames, "<second>") || strings.Contains(w.frames, "<third>") || w.code != protocol.CloseReturn {
		t.Errorf("the client has %q, and close code %d", w.frames, w.code)
	}
}

func TestACancelledOrOlderTicketVoidsItsMatchAndTheOthersKeepTheirAge(t *testing.T) {
	d := newRig(t, &memstore.Store{}, nil).ticketTable
	hold := func(id uint64) match.Ticket {
		held := match.Ticket{ID: id, Activity: "duel", Members: []match.Member{{Player: id, Sequence: id}}, Since: time.Now().Add(-time.Minute)}
		d.tickets[id] = &ticket{Ticket: held, claim: "A", claimEnds: time.Now().Add(time.Hour)}
		d.byPlayer[id] = d.tickets[id]
		return held
	}
	stands := func(tickets ...match.Ticket) bool { return d.current(order{Match: "A", Tickets: tickets}, true) != nil }
	first, second := hold(2), hold(3)
	older := first
	older.Members = []match.Member{{Player: 2, Sequence: 1}}
	if !stands(first, second) || stands(older, second) {
		t.Fatal("the sequence number decides nothing")
	}
	d.cancel(request.CancelTicket{Player: 2})
	d.confirm(order{Match: "A", Tickets: []match.Ticket{first, second}}, func(c claimed) {
		if c.Current {
			t.Error("a match with a cancelled ticket is confirmed")
		}
	})
	if d.release(order{Match: "A", Tickets: []match.Ticket{first, second}}); stands(second) {
		t.Error("a late claim of the released match holds the ticket again")
	}
	if f := d.gather(time.Now(), "S"); len(f) != 1 || len(f[0].Tickets) != 1 || f[0].Tickets[0].ID != 3 || f[0].Tickets[0].AgeMS < 60_000 {
		t.Errorf("the filings are %+v", f)
	}
}

func TestATicketOfAPlayerWhoLeftAsItWasFiledEnds(t *testing.T) {
	d, now := newRig(t, &memstore.Store{}, nil).ticketTable, time.Now()
	d.tickets[1] = &ticket{Ticket: match.Ticket{ID: 1, Activity: "duel", Since: now}, players: []uint64{ada.Player}}
	d.byPlayer[ada.Player] = d.tickets[1]
	if d.gather(now, "S"); len(d.tickets)+len(d.byPlayer) != 0 {
		t.Error("the ticket stands, and would bar the player's next sign-up")
	}
}

func TestCancelsThatNoServiceTakesAreLimited(t *testing.T) {
	d := newRig(t, &memstore.Store{}, nil).ticketTable
	for range maxCancels + 1 {
		d.end(&ticket{}, match.Cancelled)
	}
	if len(d.cancelled) != maxCancels {
		t.Errorf("%d cancels wait", len(d.cancelled))
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	f, _ := config.Parse("hotbay.toml", nil, &struct{}{}, true)
	s := DefaultSettings()
	if Check(f, s, []loan.Terms{{Activity: "duel", Carry: []loan.Selector{"bag[potion]"}}}); f.Err() != nil {
		t.Fatal(f.Err())
	}
	s.Roles, s.LeaseMS = []string{"king"}, s.HeartbeatMS
	Check(f, s, []loan.Terms{{Activity: "duel", Attributes: []loan.Selector{"$post"}}, {Activity: "duel"}})
	for _, want := range []string{`no role "king"`, "lease_ms is 1000", `"$post" is no attribute`, `two activities are named "duel"`} {
		if f.Err() == nil || !strings.Contains(f.Err().Error(), want) {
			t.Errorf("%q is missing from %v", want, f.Err())
		}
	}
}

func feed[In any](data []byte, handle func(In)) {
	var in In
	if json.Unmarshal(data, &in) == nil {
		handle(in)
	}
}

func FuzzMessagesFromOtherServers(f *testing.F) {
	host, err := plugins.NewHost(plugins.HostOptions{Dir: f.TempDir()})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(host.Close)
	modules, err := catalog.Open(f.Context(), catalog.Options{Host: host})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(modules.Close)
	f.Add(encode(reports{From: "M", Loans: []report{{Player: 7, Epoch: adaEpoch, Results: []result{reward(1, 9), {Number: 2, Final: true}}}}}))
	f.Add(encode(offer{Match: "A", Home: "H", Who: seat.Identity{Player: 7, Realm: "north"}, Epoch: 2, Rows: []row{{[]byte("\x00"), []byte{9}}}}))
	f.Add(encode(grants{Loans: []grant{{Epoch: 1, Committed: 9, LeaseMS: 1, Over: true}}}))
	f.Add(encode(order{Match: "A", Tickets: []match.Ticket{{ID: 1}}}))
	f.Add(encode(beat{Server: Server{Incarnation: "X", Roles: []string{Realm}}, Count: 1}))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := newRig(t, lentStore(), modules)
		b := &hostedMatch{mirror: r.mirror, scene: &scene.Scene{}}
		b.participants = map[uint64]*participant{7: {match: b}, 9: {match: b, home: "H", epoch: 1}}
		r.mirror.matches["A"], r.mirror.participants[1] = b, b.participants[9]
		feed(data, r.lender.take)
		feed(data, r.mirror.offered)
		feed(data, r.mirror.granted)
		feed(data, r.mirror.drop)
		feed(data, r.ticketTable.release)
		feed(data, func(o order) { r.ticketTable.claim(o, func(claimed) {}); r.ticketTable.lend(o, func(claimed) {}) })
		feed(data, func(b beat) { r.directory.note(b, time.Now()); r.directory.vet(b.Incarnation) })
		if r.store.Pump(); r.holdings()[1] > 5 {
			t.Error("more potions came back than went out")
		}
		// Loading must not panic on any rows that the mirror took.
		scene.LoadCharacter(seat.Identity{Realm: "north"}, b.participants[7].rows)
	})
}

func emptyCatalog(t testing.TB) *catalog.Catalog {
	c, err := catalog.Open(t.Context(), catalog.Options{MaxParallel: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}
