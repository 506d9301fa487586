package accounts

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/netip"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	maxReasonLength = 500
	// maxBans bounds the bans in force, which are all held in memory.
	maxBans = 100_000
)

// ErrBadBan says that a ban was refused for what it holds, and not for a fault.
var ErrBadBan = errors.New("bad ban")

// A Ban shuts out an account with all its players, or an address or CIDR range.
type Ban = store.Ban

// A target is an account or a range.
type target struct {
	account uint64
	network netip.Prefix
}

// banList mirrors the saved bans, so that checking one never waits for the database.
type banList struct {
	// changing keeps the mirror's changes in the order of the database's.
	changing sync.Mutex
	mu       sync.RWMutex
	byTarget map[target]Ban
}

// targetOf also writes b's address in its saved form.
func targetOf(b *Ban) (target, error) {
	if (b.Account == 0) == (b.Address == "") {
		return target{}, fmt.Errorf("%w: give either an account or an address", ErrBadBan)
	}
	if b.Account != 0 {
		return target{account: b.Account}, nil
	}
	network, err := netip.ParsePrefix(b.Address)
	if err != nil {
		ip := parseAddress(b.Address)
		network = netip.PrefixFrom(ip, ip.BitLen())
	} else if network.Addr().Is4In6() {
		network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-96)
	}
	if !network.IsValid() {
		return target{}, fmt.Errorf("%w: %q is not an address like 203.0.113.7 or a range like 203.0.113.0/24", ErrBadBan, b.Address)
	}
	network = network.Masked()
	if b.Address = network.String(); network.IsSingleIP() {
		b.Address = network.Addr().String()
	}
	return target{network: network}, nil
}

func inForce(b Ban, now time.Time) bool { return b.Until.IsZero() || b.Until.After(now) }

// LoadBans reads the bans again, which another node may have changed.
func (a *Accounts) LoadBans(ctx context.Context) error {
	a.bans.changing.Lock()
	defer a.bans.changing.Unlock()
	bans, err := a.Bans(ctx)
	if err != nil {
		return err
	}
	byTarget := map[target]Ban{}
	for _, b := range bans {
		t, err := targetOf(&b)
		if err != nil {
			return err
		}
		byTarget[t] = b
	}
	a.bans.mu.Lock()
	defer a.bans.mu.Unlock()
	a.bans.byTarget = byTarget
	return nil
}

// Ban saves b in place of any ban of the same target. It stops logins; ending the
// sessions that Banned now refuses is the caller's job.
func (a *Accounts) Ban(ctx context.Context, b Ban) error {
	t, err := targetOf(&b)
	if err != nil {
		return err
	}
	b.Created = a.opts.Now()
	if !inForce(b, b.Created) || b.Until.Year() > 9999 {
		return fmt.Errorf("%w: it would end at %s; give a time to come, or none for a ban that never ends", ErrBadBan, b.Until.UTC().Format(time.RFC3339))
	}
	if utf8.RuneCountInString(b.Reason) > maxReasonLength {
		return fmt.Errorf("%w: shorten its reason to %d characters", ErrBadBan, maxReasonLength)
	}
	if b.Account != 0 {
		players, err := a.store.PlayersOf(ctx, b.Account)
		if err != nil {
			return err
		}
		if len(players) == 0 {
			return fmt.Errorf("account %d: %w; give an account's ID, not a player's", b.Account, ErrNotFound)
		}
	}
	a.bans.changing.Lock()
	defer a.bans.changing.Unlock()
	if !a.bans.makeRoom(t, b.Created) {
		return fmt.Errorf("%w: %d bans are in force, which is the most; lift some, or ban a range in place of its addresses", ErrBadBan, maxBans)
	}
	// A caller that stopped waiting would leave the ban saved but not mirrored.
	if err := a.store.SaveBan(context.WithoutCancel(ctx), b); err != nil {
		return err
	}
	a.bans.mu.Lock()
	defer a.bans.mu.Unlock()
	a.bans.byTarget[t] = b
	return nil
}

// makeRoom forgets the bans that have ended, and reports whether one of t fits.
func (l *banList) makeRoom(t target, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.byTarget, func(_ target, b Ban) bool { return !inForce(b, now) })
	_, replaces := l.byTarget[t]
	return replaces || len(l.byTarget) < maxBans
}

// Unban lifts the ban of exactly b's account or address.
func (a *Accounts) Unban(ctx context.Context, b Ban) error {
	t, err := targetOf(&b)
	if err != nil {
		return err
	}
	a.bans.changing.Lock()
	defer a.bans.changing.Unlock()
	saved, err := a.store.DeleteBan(context.WithoutCancel(ctx), b)
	if err != nil {
		return err
	}
	a.bans.mu.Lock()
	defer a.bans.mu.Unlock()
	// The two differ after a commit whose outcome was unknown.
	if _, mirrored := a.bans.byTarget[t]; !saved && !mirrored {
		if b.Account != 0 {
			return fmt.Errorf("ban of account %d: %w", b.Account, ErrNotFound)
		}
		return fmt.Errorf("ban of %s: %w; a range is lifted as it was given", b.Address, ErrNotFound)
	}
	delete(a.bans.byTarget, t)
	return nil
}

// Bans lists the bans in force, oldest first.
func (a *Accounts) Bans(ctx context.Context) ([]Ban, error) {
	saved, err := a.store.Bans(ctx)
	bans, now := []Ban{}, a.opts.Now()
	for _, b := range saved {
		if inForce(b, now) {
			bans = append(bans, b)
		}
	}
	return bans, err
}

// Banned returns a *protocol.LoginError for the longest ban of the account or the
// address, or nil. It never waits for the database.
func (a *Accounts) Banned(who seat.Identity, address string) error {
	now := a.opts.Now()
	var longest *Ban
	consider := func(t target) {
		b, ok := a.bans.byTarget[t]
		if ok && inForce(b, now) && (longest == nil || !longest.Until.IsZero() && inForce(b, longest.Until)) {
			longest = new(b)
		}
	}
	a.bans.mu.RLock()
	consider(target{account: who.Account})
	if ip := parseAddress(address); ip.IsValid() {
		for bits := range ip.BitLen() + 1 {
			consider(target{network: netip.PrefixFrom(ip, bits).Masked()})
		}
	}
	a.bans.mu.RUnlock()
	if longest == nil {
		return nil
	}
	e := refuse(protocol.LoginBanned, "this account is banned")
	if longest.Account == 0 {
		e.Message = "this address is banned"
	}
	if !longest.Until.IsZero() {
		e.Message += " until " + longest.Until.UTC().Format(time.DateTime) + " UTC"
		// Clients may read the number as 32 bits.
		e.RetryAfterMS = int(min(longest.Until.Sub(now).Milliseconds()+1, math.MaxInt32))
	}
	if longest.Reason != "" {
		e.Message += ": " + longest.Reason
	}
	return e
}
