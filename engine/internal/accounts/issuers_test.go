package accounts

import (
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts/issuertest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// settle waits for a fetch that is under way, and lets the time pass after which another may start.
func (r *realm) settle() {
	for _, i := range r.issuers {
		i.mu.Lock()
		fetching := i.fetching
		i.mu.Unlock()
		if fetching != nil {
			<-fetching
		}
	}
	r.now = r.now.Add(fetchGap)
}

func TestIssuersRotateTheirKeysAndGoDownUnderLogins(t *testing.T) {
	first, second := issuertest.Start(t, "RS256"), issuertest.Start(t, "ES256")
	r := newRealm(t, func(o *Options) {
		o.Issuers = []IssuerSettings{
			{"first", first.URL, first.URL, []string{"web", issuertest.Audience}}, {"second", second.URL, second.URL, []string{issuertest.Audience}},
		}
	})
	token := func(from *issuertest.Issuer) request { return request{JWT: from.Token("ann")} }
	old := token(first)
	ann := r.enters(old)
	if other := r.enters(token(second)); other.Account == ann.Account || !strings.HasPrefix(ann.Name, "Player-") {
		t.Errorf("one subject of two issuers is %v and %v", ann, other)
	}
	r.gets(protocol.LoginBadCredentials, request{JWT: first.Sign(second.URL, issuertest.Audience, "ann")}, home)
	r.gets(protocol.LoginBadCredentials, request{JWT: first.Sign(first.URL, "another game", "ann")}, home)
	r.gets(protocol.LoginBadCredentials, request{JWT: first.Sign("https://elsewhere.example", issuertest.Audience, "ann")}, home)

	first.Rotate()
	r.settle()
	known := token(first)
	if r.enters(known) != ann {
		t.Error("a new key leads to another player")
	}
	r.settle()
	r.gets(protocol.LoginBadCredentials, old, home)

	first.Down.Store(true)
	first.Rotate()
	r.now = r.now.Add(keysFresh)
	before := first.Fetches.Load()
	for end := r.now.Add(time.Minute); r.now.Before(end); r.settle() {
		for range 3 {
			r.gets(admitted, known, home)
			r.gets(protocol.LoginUnavailable, token(first), home)
		}
	}
	if n := first.Fetches.Load() - before; n > int64(time.Minute/fetchGap) {
		t.Errorf("it was asked %d times in a minute", n)
	}
	first.Down.Store(false)
	r.gets(admitted, token(first), home)
}
