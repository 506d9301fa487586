package accounts

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

type request = protocol.LoginRequest

// Addresses are only text here: nothing is sent to them.
const (
	home     = "203.0.113.7"
	password = "corr\u00e9ct horse"
	device   = "0123456789abcdef0123"
)

type realm struct {
	*Accounts
	t   *testing.T
	now time.Time
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRealm(t *testing.T, change func(*Options)) *realm {
	t.Helper()
	return realmOn(t, storetest.Open(t, storetest.Options(t)), change)
}

func realmOn(t *testing.T, st *store.Store, change func(*Options)) *realm {
	t.Helper()
	r := &realm{t: t, now: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)}
	o := Options{Settings: DefaultSettings(), Guests: true, Now: func() time.Time { return r.now }}
	if change != nil {
		change(&o)
	}
	var err error
	r.Accounts, err = New(st, o)
	check(t, err)
	return r
}

func (r *realm) enters(req request) seat.Identity {
	r.t.Helper()
	who, err := r.Login(r.t.Context(), req, Client{Address: home})
	check(r.t, err)
	return who.Identity
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*protocol.LoginError](err); ok {
		return refusal.Code
	}
	return fmt.Sprint(err)
}

const admitted = "<nil>"

func (r *realm) gets(code string, req request, address string) protocol.LoginError {
	r.t.Helper()
	_, err := r.Login(r.t.Context(), req, Client{Address: address, Local: address == "127.0.0.1"})
	if codeOf(err) != code {
		r.t.Fatalf("%.80v from %s: got %s (%v), want %s", req, address, codeOf(err), err, code)
	}
	if refusal, ok := errors.AsType[*protocol.LoginError](err); ok {
		return *refusal
	}
	return protocol.LoginError{}
}

// atOnce logs in n times in parallel, and counts the outcomes and the players.
func (r *realm) atOnce(n int, req func(int) request) (codes map[string]int, players map[uint64]bool) {
	codes, players = map[string]int{}, map[uint64]bool{}
	var mu sync.Mutex
	var logins sync.WaitGroup
	for i := range n {
		logins.Go(func() {
			who, err := r.Login(r.t.Context(), req(i), Client{Address: home})
			mu.Lock()
			defer mu.Unlock()
			if codes[codeOf(err)]++; err == nil {
				players[who.Player] = true
			}
		})
	}
	logins.Wait()
	return codes, players
}

func register(name string) request { return request{Name: name, Password: password, Register: true} }

func TestAPasswordOpensOnlyItsOwnAccount(t *testing.T) {
	r := newRealm(t, nil)
	who := r.enters(register("Åsa"))
	if again := r.enters(request{Name: " a\u030aSA", Password: "corre\u0301ct horse"}); again != who || who.Name != "Åsa" || who.Guest {
		t.Fatalf("%+v, then %+v", who, again)
	}
	wrong := r.gets(protocol.LoginBadCredentials, request{Name: "Åsa", Password: "wrong"}, home)
	if unknown := r.gets(protocol.LoginBadCredentials, request{Name: "Bo", Password: password}, home); unknown != wrong {
		t.Errorf("%v differs from %v", unknown, wrong)
	}
	r.gets(protocol.LoginNameTaken, register("åSA"), home)
	saved, err := r.find(t.Context(), kindPassword, "åsa")
	if err != nil || !strings.HasPrefix(saved.Secret, "$argon2id$v=19$m=19456,t=2,p=1$") {
		t.Fatalf("%+v, %v", saved, err)
	}
}

func TestMalformedAndDisabledLoginsAreRefusedWithTheirCode(t *testing.T) {
	r := newRealm(t, nil)
	for _, req := range []request{
		{}, {Guest: "a", Device: device}, {Handover: "x"}, {Name: "a"}, {Guest: "a", Register: true}, {Device: "short"},
		{Name: "a", Password: "short", Register: true}, {Name: "a", Password: strings.Repeat("x", 1025)}, {Guest: "a", Player: "b"},
	} {
		r.gets(protocol.LoginBadRequest, req, home)
	}
	for _, req := range []request{{Guest: "a\x00"}, {Password: password}, {Device: device, Player: " "}} {
		r.gets(protocol.LoginBadName, req, home)
	}
	r.enters(register("Ann"))
	r = realmOn(t, r.store, func(o *Options) { o.Guests, o.Devices, o.Registration = false, false, false })
	for _, req := range []request{{Guest: "a"}, {Device: device}, register("Bo"), {JWT: "x"}} {
		r.gets(protocol.LoginDisabled, req, home)
	}
	r.enters(request{Name: "Ann", Password: password})
}

func TestAnAccountHoldsSeveralPlayersAndReturnsToTheLast(t *testing.T) {
	r := newRealm(t, func(o *Options) { o.PlayersPerAccount = 2 })
	first, second := r.enters(request{Device: device}), r.enters(request{Device: device, Player: "Mage"})
	if first.Account != second.Account || first.Player == second.Player || second.Name != "Mage" {
		t.Fatalf("%+v and %+v", first, second)
	}
	r.gets(protocol.LoginBadRequest, request{Device: device, Player: "Third"}, home)
	r.gets(protocol.LoginNameTaken, request{Device: device + "2", Player: "MAGE"}, home)
	for i, want := range []seat.Identity{second, first, first} {
		if got := r.enters(request{Device: device, Player: []string{"", strings.ToLower(first.Name), ""}[i]}); got != want {
			t.Errorf("login %d: %+v, want %+v", i, got, want)
		}
	}
}

func TestAGuestNeverBecomesDisplacesOrBlocksARealPlayer(t *testing.T) {
	r := newRealm(t, nil)
	guest := r.enters(request{Guest: "Ann"})
	if again := r.enters(request{Guest: "ANN"}); again != guest || !guest.Guest {
		t.Fatalf("%+v, then %+v", guest, again)
	}
	owner := r.enters(register("ann"))
	if owner.Guest || owner.Player == guest.Player || owner.Account == guest.Account {
		t.Fatalf("%+v took over %+v", owner, guest)
	}
	r.gets(protocol.LoginNameTaken, request{Guest: "Ann"}, home)
	r.enters(request{Device: device, Player: "Bo"})
	r.gets(protocol.LoginNameTaken, request{Guest: "ＢＯ"}, home)

	for query, want := range map[string]seat.Identity{"ANN": owner, fmt.Sprint(guest.Player): guest} {
		if p, err := r.Find(t.Context(), query); err != nil || Identity(p) != want {
			t.Errorf("finding %s: %+v, %v", query, p, err)
		}
	}
	for _, query := range []string{"An", "18446744073709551615", "\x00\xff"} {
		if _, err := r.Find(t.Context(), query); !errors.Is(err, ErrNotFound) {
			t.Errorf("finding %q: %v", query, err)
		}
	}
	for prefix, want := range map[string]int{"": 3, "A": 2, "bo": 1, "%": 0, "_": 0, "\x00": 0} {
		if found, err := r.Search(t.Context(), prefix, 10); err != nil || len(found) != want {
			t.Errorf("searching %q: %v, %v", prefix, found, err)
		}
	}
}

func TestAThousandNewGuestsAtOnceAllGetIn(t *testing.T) {
	r := newRealm(t, nil)
	codes, players := r.atOnce(1000, func(i int) request { return request{Guest: fmt.Sprint("bot", i)} })
	if len(players) != 1000 {
		t.Fatal(codes)
	}
}

func TestLoginsThatRaceMakeOnePlayer(t *testing.T) {
	r := newRealm(t, func(o *Options) { o.NewAccountsPerHour = 1000 })
	for _, req := range []request{{Guest: "Ann"}, {Device: device}, {Device: device, Player: "Bo"}} {
		if codes, players := r.atOnce(20, func(int) request { return req }); codes[admitted] != 20 || len(players) != 1 {
			t.Errorf("%+v: %v, %v", req, codes, players)
		}
	}
	for _, req := range []func(int) request{
		func(i int) request { return request{Name: "Cy", Password: fmt.Sprint(password, i), Register: true} },
		func(i int) request { return request{Device: fmt.Sprint(device, i), Player: "Di"} },
	} {
		if codes, _ := r.atOnce(4, req); codes[admitted] != 1 || codes[protocol.LoginNameTaken] != 3 {
			t.Errorf("%+v: %v", req(0), codes)
		}
	}
}

func TestWrongPasswordsAreLimitedWithoutLockingTheOwnerOut(t *testing.T) {
	r := newRealm(t, func(o *Options) {
		o.FailuresPerMinute, o.AccountFailuresPerMinute, o.AddressFailuresPerMinute = 2, 4, 3
	})
	r.enters(register("Ann"))
	right, wrong := request{Name: "Ann", Password: password}, request{Name: "ANN", Password: "wrong"}
	if codes, _ := r.atOnce(20, func(int) request { return wrong }); codes[protocol.LoginBadCredentials] != 2 || codes[protocol.LoginRateLimited] != 18 {
		t.Fatal(codes)
	}
	wait := r.gets(protocol.LoginRateLimited, right, home).RetryAfterMS
	for range 3 {
		r.gets(admitted, right, "198.51.100.1")
	}
	r.gets(protocol.LoginBadCredentials, request{Name: "Bo", Password: "wrong"}, home)
	r.gets(protocol.LoginRateLimited, request{Name: "Cy", Password: "wrong"}, home)

	r.gets(protocol.LoginBadCredentials, wrong, "2001:db8::1")
	r.gets(protocol.LoginBadCredentials, wrong, "2001:db8::2")
	r.gets(protocol.LoginRateLimited, wrong, "198.51.100.2")
	r.now = r.now.Add(time.Duration(wait-1) * time.Millisecond)
	r.gets(protocol.LoginRateLimited, wrong, "2001:db8::3")
	r.now = r.now.Add(time.Millisecond)
	r.gets(admitted, right, home)
}

func TestNewAccountsFromOneAddressAreLimited(t *testing.T) {
	r := newRealm(t, func(o *Options) { o.NewAccountsPerHour = 1 })
	r.enters(request{Device: device})
	r.gets(protocol.LoginRateLimited, request{Device: device + "2"}, home)
	r.gets(protocol.LoginRateLimited, register("Ann"), home)
	r.enters(request{Device: device})
	r.gets(admitted, request{Device: device + "3"}, "127.0.0.1")
	r.gets(admitted, request{Device: device + "4"}, "127.0.0.1")
	r.now = r.now.Add(time.Hour)
	r.enters(request{Device: device + "2"})
}

func TestHashingWaitsForATurnInABoundedQueue(t *testing.T) {
	h := newHasher(1)
	h.turns <- struct{}{}
	ctx, cancel := context.WithCancel(t.Context())
	results := make(chan error)
	for range maxWaitingHashes + 2 {
		go func() {
			_, err := h.hash(ctx, password)
			results <- err
		}()
	}
	if err := <-results; codeOf(err) != protocol.LoginRateLimited {
		t.Error(err)
	}
	cancel()
	for range maxWaitingHashes + 1 {
		if err := <-results; !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
}

func TestAVetoedLoginSavesNothing(t *testing.T) {
	r := newRealm(t, func(o *Options) {
		o.Veto = func(_ context.Context, who seat.Identity, address string) error {
			return fmt.Errorf("%s at %s is not on the list", who.Name, address)
		}
	})
	if e := r.gets(protocol.LoginVetoed, request{Device: device, Player: "Ann"}, home); e.Message != "Ann at "+home+" is not on the list" {
		t.Error(e)
	}
	if _, err := r.Find(t.Context(), "Ann"); !errors.Is(err, ErrNotFound) {
		t.Error(err)
	}
}

func TestNothingSucceedsThatTheStoreCouldNotSave(t *testing.T) {
	o := storetest.Options(t)
	var full atomic.Bool
	o.AroundCommit = func(commit func() error) error {
		if full.Load() {
			return errors.New("/secret/path is full")
		}
		return commit()
	}
	r := realmOn(t, storetest.Open(t, o), nil)
	full.Store(true)
	if e := r.gets(protocol.LoginUnavailable, request{Guest: "Ann"}, home); e.RetryAfterMS == 0 || strings.Contains(e.Message, "secret") {
		t.Errorf("%+v", e)
	}
	if r.Ban(t.Context(), Ban{Address: home}) == nil || r.Banned(seat.Identity{}, home) != nil {
		t.Error("a ban took effect unsaved")
	}
}

func TestBansShutOutAccountsAndRangesUntilTheyEnd(t *testing.T) {
	r := newRealm(t, nil)
	who, stranger := r.enters(request{Device: device}), request{Guest: "Ann"}
	for _, b := range []Ban{
		{Account: who.Account, Reason: "cheating", Until: r.now.Add(time.Hour)},
		{Address: "198.51.100.9/24"}, {Address: "198.51.100.1", Until: r.now.Add(time.Minute)}, {Address: "2001:DB8::/32"},
	} {
		check(t, r.Ban(t.Context(), b))
	}
	for _, r := range []*realm{r, realmOn(t, r.store, nil)} {
		e := r.gets(protocol.LoginBanned, request{Device: device, Player: "Alt"}, home)
		if e.Message != "this account is banned until 2026-06-01 01:00:00 UTC: cheating" || e.RetryAfterMS < 3_600_000 {
			t.Errorf("%+v", e)
		}
		for _, address := range []string{"198.51.100.1", "::ffff:198.51.100.255", "198.51.100.2:4000", "2001:db8:1::1%eth0"} {
			if e := r.gets(protocol.LoginBanned, stranger, address); e.RetryAfterMS != 0 {
				t.Errorf("%s: %+v", address, e)
			}
		}
		r.gets(admitted, stranger, "198.51.101.0")
	}
	r.now = r.now.Add(time.Hour)
	r.enters(request{Device: device})
	check(t, r.Unban(t.Context(), Ban{Address: "::ffff:198.51.100.0/120"}))
	r.gets(admitted, stranger, "198.51.100.1")
	if bans, err := r.Bans(t.Context()); err != nil || len(bans) != 1 || bans[0].Address != "2001:db8::/32" {
		t.Errorf("%+v, %v", bans, err)
	}
	for _, b := range []Ban{{}, {Account: 1, Address: home}, {Address: "nowhere"}, {Address: home + "/33"}, {Address: home, Until: r.now}} {
		if err := r.Ban(t.Context(), b); !errors.Is(err, ErrBadBan) {
			t.Errorf("%+v: %v", b, err)
		}
	}
	for _, err := range []error{r.Ban(t.Context(), Ban{Account: who.Player}), r.Unban(t.Context(), Ban{Address: home})} {
		if !errors.Is(err, ErrNotFound) {
			t.Error(err)
		}
	}
}

func TestAProxyOnLoopbackIsNotExemptFromTheLimitsOnAnAddress(t *testing.T) {
	r := newRealm(t, func(o *Options) { o.NewAccountsPerHour, o.AddressFailuresPerMinute = 1, 1 })
	for i, c := range []struct {
		req  request
		code string
	}{
		{request{Device: device + "1"}, admitted},
		{request{Device: device + "2"}, protocol.LoginRateLimited},
		{request{Name: "ann", Password: password}, protocol.LoginBadCredentials},
		{request{Name: "bob", Password: password}, protocol.LoginRateLimited},
	} {
		if _, err := r.Login(t.Context(), c.req, Client{Address: "127.0.0.1"}); codeOf(err) != c.code {
			t.Errorf("login %d gave %v", i, err)
		}
	}
}
