package store

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

const (
	// maxListed bounds the answer to a search, and a page of the audit log.
	maxListed = 1000

	maxShortText = 512
	maxLongText  = 16 << 10
)

// The refusals of Enter.
var (
	ErrAccountExists  = errors.New("the account exists already")
	ErrNameTaken      = errors.New("the name is taken")
	ErrTooManyPlayers = errors.New("the account has no room for another player")
)

// An Account is one way to log in, and the players that it owns.
type Account struct {
	// ID is 0 when there is no such account.
	ID uint64
	// Kind and Login are unique together.
	Kind, Login string
	// Secret is a password's hash.
	Secret     string
	LastPlayer uint64
	Players    []Player
}

// A Player is the record of a player's existence. What it owns is in its rows.
type Player struct {
	ID      uint64 `json:"id"`
	Account uint64 `json:"account"`
	Name    string `json:"name"`
	// Key is the form of Name that is unique: once among guests, and once among the rest.
	Key       string    `json:"-"`
	Guest     bool      `json:"guest,omitempty"`
	Created   time.Time `json:"created"`
	LastLogin time.Time `json:"last_login"`
}

func findPlayers(q *session, where string, args ...any) (players []Player, err error) {
	var p Player
	err = q.each(`SELECT id, account, name, name_key, guest, created, last_login FROM players WHERE `+where, args,
		func() { players = append(players, p) },
		&p.ID, &p.Account, &p.Name, &p.Key, &p.Guest, millis{&p.Created}, millis{&p.LastLogin})
	return players, err
}

func (s *Store) players(ctx context.Context, where string, args ...any) ([]Player, error) {
	return ask(ctx, s, reads, func(q *session) ([]Player, error) { return findPlayers(q, where, args...) })
}

// PlayerByID finds one player, or none.
func (s *Store) PlayerByID(ctx context.Context, id uint64) ([]Player, error) {
	return s.players(ctx, `id = $1`, int64(id))
}

// PlayersByKey finds the real player and the guest of a name, in that order.
func (s *Store) PlayersByKey(ctx context.Context, key string) ([]Player, error) {
	return s.players(ctx, `name_key = $1 ORDER BY guest`, text(key, maxLongText))
}

// PlayersByPrefix lists players in the order of their keys.
func (s *Store) PlayersByPrefix(ctx context.Context, prefix string, limit int) ([]Player, error) {
	prefix = text(prefix, maxLongText)
	return s.players(ctx, `name_key >= $1 AND name_key < $2 ORDER BY name_key, guest LIMIT $3`,
		prefix, prefix+string(utf8.MaxRune), listLimit(limit))
}

// PlayersAfter lists up to limit players whose IDs are above one, in order, and with their rows if withRows.
func (s *Store) PlayersAfter(ctx context.Context, after uint64, limit int, withRows bool) (players []Player, rows [][]saved.Row, err error) {
	err = s.snapshot(ctx, func(q *session) error {
		players, err = findPlayers(q, `id > $1 ORDER BY id LIMIT $2`, int64(after), listLimit(limit))
		rows = make([][]saved.Row, len(players))
		for i := 0; i < len(players) && withRows && err == nil; i++ {
			rows[i], err = s.db.load(q, saved.PlayerOwner(players[i].ID))
		}
		return err
	})
	return players, rows, err
}

// FindPlayers finds many players, each by their ID or else by their name as a login would. One who does not exist is left zero.
func (s *Store) FindPlayers(ctx context.Context, namesOrIDs []string) (players []Player, err error) {
	for some := range slices.Chunk(namesOrIDs, maxListed) {
		err = s.snapshot(ctx, func(q *session) error {
			for _, who := range some {
				found, err := findPlayer(q, who)
				if err != nil {
					return err
				}
				players = append(players, append(found, Player{})[0])
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return players, nil
}

func findPlayer(q *session, nameOrID string) ([]Player, error) {
	if id, notID := strconv.ParseInt(nameOrID, 10, 64); notID == nil {
		if found, err := findPlayers(q, `id = $1`, id); len(found) > 0 || err != nil {
			return found, err
		}
	}
	return findPlayers(q, `name_key = $1 ORDER BY guest`, text(fold.Name(nameOrID), maxLongText))
}

// PlayersOf lists an account's players, oldest first.
func (s *Store) PlayersOf(ctx context.Context, account uint64) ([]Player, error) {
	return s.players(ctx, `account = $1 ORDER BY id`, int64(account))
}

func listLimit(limit int) int {
	if limit <= 0 {
		return maxListed
	}
	return min(limit, maxListed)
}

// Account finds an account with its players.
func (s *Store) Account(ctx context.Context, kind, login string) (Account, error) {
	return ask(ctx, s, reads, func(q *session) (Account, error) {
		a := Account{Kind: kind, Login: login}
		found, err := q.row(`SELECT id, secret, last_player FROM accounts WHERE kind = $1 AND login = $2`,
			[]any{kind, text(login, maxLongText)}, &a.ID, &a.Secret, &a.LastPlayer)
		if found && err == nil {
			a.Players, err = findPlayers(q, `account = $1 ORDER BY id`, int64(a.ID))
		}
		return a, err
	})
}

// Enter records a login as p at p.LastLogin. It makes the account and the player if
// their IDs are new: both, or on a refusal neither.
func (s *Store) Enter(ctx context.Context, a Account, p Player, maxPlayers int) error {
	refusal, err := ask(ctx, s, writes, func(q *session) (refusal, err error) {
		if refusal, err = mayEnter(q, a, p, maxPlayers); refusal != nil || err != nil {
			return refusal, err
		}
		now := toMillis(p.LastLogin)
		_, err = q.exec(`
INSERT INTO accounts (id, kind, login, secret, last_player, created) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (id) DO UPDATE SET last_player = excluded.last_player`, int64(a.ID), a.Kind, a.Login, a.Secret, int64(p.ID), now)
		if err != nil {
			return nil, err
		}
		_, err = q.exec(`
INSERT INTO players (id, account, name, name_key, guest, created, last_login) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (id) DO UPDATE SET last_login = excluded.last_login`, int64(p.ID), int64(a.ID), p.Name, p.Key, p.Guest, now, now)
		return nil, err
	})
	if err != nil {
		return err
	}
	return refusal
}

// mayEnter needs no locks, because nothing else writes between it and the inserts.
func mayEnter(q *session, a Account, p Player, maxPlayers int) (refusal, err error) {
	var twins, namesakes, known, owned int
	// A real player's name shuts out everyone, and a guest's only other guests.
	_, err = q.row(`SELECT
	(SELECT count(*) FROM accounts WHERE kind = $1 AND login = $2 AND id <> $3),
	(SELECT count(*) FROM players WHERE name_key = $4 AND id <> $5 AND (NOT guest OR $6)),
	(SELECT count(*) FROM players WHERE id = $5),
	(SELECT count(*) FROM players WHERE account = $3)`,
		[]any{a.Kind, a.Login, int64(a.ID), p.Key, int64(p.ID), p.Guest}, &twins, &namesakes, &known, &owned)
	switch {
	case err != nil:
		return nil, err
	case twins > 0:
		return ErrAccountExists, nil
	case namesakes > 0:
		return ErrNameTaken, nil
	case known == 0 && owned >= maxPlayers:
		return ErrTooManyPlayers, nil
	}
	return nil, nil
}
