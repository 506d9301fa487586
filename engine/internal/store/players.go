package store

import (
	"context"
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
