package accounts

import (
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

type change = protocol.AccountRequest

func (r *realm) remembers(req request) Admission {
	r.t.Helper()
	req.Remember = true
	admitted, err := r.Login(r.t.Context(), req, Client{Address: home})
	check(r.t, err)
	return admitted
}

func (r *realm) asks(code string, who Admission, action string, c change) protocol.Account {
	r.t.Helper()
	c.LoginToken = who.LoginToken
	answer, err := r.Serve(r.t.Context(), action, c, Client{Address: home})
	if codeOf(err) != code {
		r.t.Fatalf("%s: got %s (%v), want %s", action, codeOf(err), err, code)
	}
	account, _ := answer.(protocol.Account)
	return account
}

func again(who Admission) request { return request{LoginToken: who.LoginToken} }

func TestALoginTokenLastsUntilItIsRevokedOrLeftUnused(t *testing.T) {
	r := newRealm(t, nil)
	ann, mage := r.remembers(register("Ann")), r.remembers(request{Name: "Ann", Password: password, Player: "Mage"})
	now := r.now
	r = realmOn(t, r.store, nil)
	for range 3 {
		now = now.Add(29 * 24 * time.Hour)
		r.now = now
		if got := r.enters(again(ann)); got != ann.Identity {
			t.Fatalf("the token of %v logs in %v", ann.Identity, got)
		}
	}
	r.gets(protocol.LoginBadCredentials, again(mage), home)
	other := r.remembers(request{Name: "Ann", Password: password})
	r.asks(admitted, other, protocol.AccountLogout, change{})
	r.gets(protocol.LoginBadCredentials, again(other), home)
	r.asks(admitted, ann, protocol.AccountLogout, change{Everywhere: true})
	r.gets(protocol.LoginBadCredentials, again(ann), home)
}

func TestAnAccountKeepsItsNewestTokens(t *testing.T) {
	r := newRealm(t, nil)
	var all []Admission
	for range 17 {
		r.now = r.now.Add(time.Second)
		all = append(all, r.remembers(request{Guest: "Ann"}))
	}
	r.gets(protocol.LoginBadCredentials, again(all[0]), home)
	r.gets(admitted, again(all[1]), home)
	realmOn(t, r.store, func(o *Options) { o.Guests = false }).gets(protocol.LoginDisabled, again(all[1]), home)
}

func TestAGuestBecomesAnAccountAndShutsOthersOut(t *testing.T) {
	r := newRealm(t, nil)
	r.enters(register("Bob"))
	guest, stranger := r.remembers(request{Guest: "Ann"}), r.remembers(request{Guest: "Ann"})
	r.asks(protocol.LoginNameTaken, guest, protocol.AccountLink, change{Name: "bob", Password: password})
	r.asks(admitted, guest, protocol.AccountLink, change{Name: "Ann", Password: password})
	if got := r.enters(request{Name: "Ann", Password: password}); got.Player != guest.Player || got.Guest || r.enters(again(guest)) != got {
		t.Errorf("%v became %v", guest.Identity, got)
	}
	r.gets(protocol.LoginBadCredentials, again(stranger), home)
	r.gets(protocol.LoginNameTaken, request{Guest: "Ann"}, home)
}

func TestCredentialsAreLinkedUnlinkedAndChanged(t *testing.T) {
	r := newRealm(t, nil)
	ann, bob := r.remembers(register("Ann")), r.remembers(request{Device: device + "b"})
	r.asks(protocol.LoginBadCredentials, ann, protocol.AccountLink, change{Device: device})
	r.asks(protocol.LoginNameTaken, ann, protocol.AccountLink, change{Device: device + "b", CurrentPassword: password})
	account := r.asks(admitted, ann, protocol.AccountLink, change{Device: device, CurrentPassword: password})
	phone := r.remembers(request{Device: device})
	if phone.Identity != ann.Identity || len(account.Credentials) != 2 || account.Credentials[1].Name != "" {
		t.Fatalf("the device logs in %v, of %+v", phone.Identity, account)
	}

	r.asks(protocol.LoginBadCredentials, ann, protocol.AccountPassword, change{CurrentPassword: "wrong", Password: "another one"})
	r.asks(admitted, ann, protocol.AccountPassword, change{CurrentPassword: password, Password: "another one"})
	r.gets(protocol.LoginBadCredentials, request{Name: "Ann", Password: password}, home)
	r.gets(protocol.LoginBadCredentials, again(phone), home)

	r.asks(admitted, ann, protocol.AccountUnlink, change{CurrentPassword: "another one", Credential: account.Credentials[0].ID})
	r.gets(protocol.LoginBadCredentials, request{Name: "Ann", Password: "another one"}, home)
	r.asks(protocol.LoginBadRequest, ann, protocol.AccountUnlink, change{Credential: account.Credentials[1].ID})
	if r.enters(request{Device: device}) != ann.Identity || r.enters(again(bob)) != bob.Identity {
		t.Error("a credential leads elsewhere")
	}
}

func TestARenamedPlayerLogsInByTheNewNameAndFreesTheOld(t *testing.T) {
	r := newRealm(t, nil)
	ann := r.remembers(register("Ann"))
	r.enters(register("Bill"))
	r.asks(protocol.LoginNameTaken, ann, protocol.AccountRename, change{Name: "BiII"})
	r.asks(protocol.LoginBadName, ann, protocol.AccountRename, change{Name: "a\x00"})
	r.asks(admitted, ann, protocol.AccountRename, change{Name: "Anna"})
	if got := r.enters(request{Name: "anna", Password: password}); got.Player != ann.Player || got.Name != "Anna" {
		t.Errorf("%v became %v", ann.Identity, got)
	}
	r.enters(register("Ann"))
}

func TestANewNameMayNotLookLikeATakenOne(t *testing.T) {
	r := newRealm(t, nil)
	for i, names := range [][2]string{{"Ann", "\u0410nn"}, {"Mary", "m\u0430ry"}, {"Bill", "Bi11"}, {"modern", "rnodern"}, {"Zoe", "Z0e"}} {
		r.enters(request{Device: device + formatID(uint64(i)), Player: names[0]})
		r.gets(protocol.LoginNameTaken, request{Device: device, Player: names[1]}, home)
		r.gets(protocol.LoginNameTaken, request{Guest: names[1]}, home)
	}
	r.enters(request{Device: device, Player: "Zoë"})
}

func TestLoginsEnterAFullRealmInTheOrderOfTheirFirstTries(t *testing.T) {
	room := 0
	r := newRealm(t, func(o *Options) { o.QueueLength, o.Room = 3, func(uint64) (int, bool) { return room, false } })
	waits := func(req request, place int) string {
		t.Helper()
		refusal := r.gets(protocol.LoginFull, req, home)
		if refusal.QueuePlace != place || refusal.RetryAfterMS == 0 {
			t.Fatalf("%v is told %+v, and is number %d", req.Guest, refusal, place)
		}
		return refusal.QueueTicket
	}
	ann, bob, cy := request{Guest: "Ann"}, request{Guest: "Bob"}, request{Guest: "Cy"}
	waits(ann, 1)
	bob.QueueTicket = waits(bob, 2)
	waits(cy, 3)
	waits(request{Guest: "Di"}, 0)
	room = 1
	waits(bob, 2)
	entered := r.enters(ann)
	waits(bob, 1) // the room is held until she has joined
	r.Joined(entered.Account)
	for range 2 {
		r.now = r.now.Add(queueGrace / 2)
		waits(cy, 2)
	}
	r.now = r.now.Add(queueGrace / 2) // Bob has stopped asking
	r.enters(cy)
}
