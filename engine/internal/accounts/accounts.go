// Package accounts decides who a login is: it owns proofs of identity, the rules
// for names, the limits on attempts, the queue for a full realm, changes to accounts, and bans.
package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/keyfile"
	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// changesPerHour limits what the owner of one account may change or export.
const changesPerHour = 30

// ErrNotFound says that there is no such player, account or ban.
var ErrNotFound = errors.New("not found")

// A Player is the record of one of an account's players.
type Player = store.Player

// Options is what New needs.
type Options struct {
	Settings
	// Dir is the game's folder, in which key files are looked for.
	Dir string
	// Keys, unless nil, reads those again when they change.
	Keys *keyfile.Watcher
	// Guests lets clients log in by a name alone.
	Guests bool
	// Veto, unless nil, may refuse a proven login, before anything is saved for it.
	// The client is shown its error; a *protocol.LoginError keeps its own code.
	Veto func(ctx context.Context, who seat.Identity, address string) error
	// Room, unless nil, says how many more players the realm takes, and whether an account is online and so needs none.
	Room func(account uint64) (room int, online bool)
	// Evict, unless nil, ends a player's session if they have one, and returns at once.
	Evict func(p Player, code protocol.CloseCode, reason string)
	// Away, unless nil, is an error for a player who is in a match on another server.
	Away func(seat.Identity) error
	// Export gives all that the realm keeps of an account. Without it, an export is only the account's description.
	Export func(context.Context, *Editor) (any, error)
	Log    *slog.Logger
	// Now replaces the clock in tests.
	Now func() time.Time
}

// Accounts is a realm's accounts. Its methods may be called from any goroutine.
type Accounts struct {
	opts     Options
	store    *store.Store
	registry registry.Registry
	tokens   *tokenChecker
	issuers  []*issuer
	queue    *queue
	hasher   *hasher
	bans     banList

	pairFailures, accountFailures, addressFailures, newAccounts, changes *limiter
}

// New reads the key file and the bans.
func New(st *store.Store, o Options) (*Accounts, error) {
	if err := o.Check(); err != nil {
		return nil, fmt.Errorf("accounts.%w", err)
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Room == nil {
		o.Room = func(uint64) (int, bool) { return math.MaxInt, true }
	}
	if o.Evict == nil {
		o.Evict = func(Player, protocol.CloseCode, string) {}
	}
	if o.Away == nil {
		o.Away = func(seat.Identity) error { return nil }
	}
	if o.Export == nil {
		o.Export = func(_ context.Context, e *Editor) (any, error) { return e.Describe(), nil }
	}
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	tokens, err := newTokenChecker(o)
	if err != nil {
		return nil, fmt.Errorf("accounts.jwt.%w", err)
	}
	a := &Accounts{
		opts: o, store: st, tokens: tokens, hasher: newHasher(o.ConcurrentHashes),
		registry: registry.New(st), queue: newQueue(o.QueueLength),
		changes:         newLimiter(changesPerHour, time.Hour),
		pairFailures:    newLimiter(o.FailuresPerMinute, time.Minute),
		accountFailures: newLimiter(o.AccountFailuresPerMinute, time.Minute),
		addressFailures: newLimiter(o.AddressFailuresPerMinute, time.Minute),
		newAccounts:     newLimiter(o.NewAccountsPerHour, time.Hour),
	}
	for _, s := range o.Issuers {
		a.issuers = append(a.issuers, newIssuer(s, &a.opts))
	}
	if err := a.registry.AddLikenesses(context.Background()); err != nil {
		return nil, fmt.Errorf("noting what the players' names look like: %w", err)
	}
	if err := a.LoadBans(context.Background()); err != nil {
		return nil, fmt.Errorf("reading the bans: %w", err)
	}
	return a, nil
}

// Identity is who p is to a scene.
func Identity(p Player) seat.Identity {
	return seat.Identity{Player: p.ID, Account: p.Account, Name: p.Name, Guest: p.Guest}
}

func formatID(id uint64) string { return strconv.FormatUint(id, 10) }

// Find looks for a player with that ID, then a real player of that name, then a guest.
func (a *Accounts) Find(ctx context.Context, nameOrID string) (Player, error) {
	var players []Player
	var err error
	if id, notID := strconv.ParseUint(nameOrID, 10, 64); notID == nil {
		players, err = a.store.PlayerByID(ctx, id)
	}
	if err == nil && len(players) == 0 {
		players, err = a.store.PlayersByKey(ctx, fold.Name(nameOrID))
	}
	if err != nil {
		return Player{}, err
	}
	if len(players) == 0 {
		return Player{}, fmt.Errorf("player %q: %w; give a whole name or an ID", nameOrID, ErrNotFound)
	}
	return players[0], nil
}

// Search lists the players whose names start with prefix, whatever its case.
func (a *Accounts) Search(ctx context.Context, prefix string, limit int) ([]Player, error) {
	players, err := a.store.PlayersByPrefix(ctx, fold.Name(prefix), limit)
	return append([]Player{}, players...), err
}

// Players lists an account's players, oldest first.
func (a *Accounts) Players(ctx context.Context, account uint64) ([]Player, error) {
	return a.store.PlayersOf(ctx, account)
}
