package registry

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// ErrLookAlike refuses a new name that only looks like a taken one.
var ErrLookAlike = fmt.Errorf("%w by one that looks the same", ErrNameTaken)

// likenessesPerCommit bounds one step of AddLikenesses.
const likenessesPerCommit = 5000

// mayHaveName lets a real player's name shut out everyone, and a guest's only other guests.
// Look-alikes that exist keep their names.
func mayHaveName(c *store.Conn, p store.Player, isNew bool) (refusal, err error) {
	taken, err := c.Row(`SELECT 1 FROM players WHERE name_key = $1 AND id <> $2 AND (NOT guest OR $3)`,
		[]any{p.Key, int64(p.ID), p.Guest}, new(int))
	if taken || err != nil {
		return ErrNameTaken, err
	}
	if !isNew {
		return nil, nil
	}
	taken, err = c.Row(`SELECT 1 FROM likenesses JOIN players ON id = player WHERE likeness = $1 AND id <> $2 AND (NOT guest OR $3) LIMIT 1`,
		[]any{fold.Likeness(p.Name), int64(p.ID), p.Guest}, new(int))
	if taken {
		return ErrLookAlike, err
	}
	return nil, err
}

func (s *statements) saveLikeness(p store.Player) {
	s.run(`INSERT INTO likenesses (player, likeness) VALUES ($1, $2) ON CONFLICT (player) DO UPDATE SET likeness = excluded.likeness`,
		int64(p.ID), fold.Likeness(p.Name))
}

// rename keeps the former name, which a deletion must find in what others have saved.
func (s *statements) rename(was, p store.Player) {
	s.run(`UPDATE players SET name = $2, name_key = $3, guest = $4 WHERE id = $1`, int64(p.ID), p.Name, p.Key, p.Guest)
	s.saveLikeness(p)
	if was.Name != p.Name {
		s.run(`INSERT INTO former_names (player, name) VALUES ($1, $2) ON CONFLICT DO NOTHING`, int64(p.ID), was.Name)
	}
}

// AddLikenesses works out those of the players that an earlier release has made. They are older than all who have one.
func (r Registry) AddLikenesses(ctx context.Context) error {
	for {
		players, err := store.Read(ctx, r.store, withoutLikeness)
		if len(players) == 0 || err != nil {
			return err
		}
		err = r.change(ctx, func(c *store.Conn) (_, err error) {
			s := statements{Conn: c}
			for _, p := range players {
				s.saveLikeness(p)
			}
			return nil, s.err
		})
		if err != nil {
			return err
		}
	}
}

func withoutLikeness(c *store.Conn) (players []store.Player, _ error) {
	var p store.Player
	oldest := int64(math.MaxInt64)
	_, first := c.Row(`SELECT player FROM likenesses ORDER BY player LIMIT 1`, nil, &oldest)
	err := c.Each(`SELECT id, name FROM players WHERE id < $1 ORDER BY id DESC LIMIT $2`, []any{oldest, likenessesPerCommit},
		func() { players = append(players, p) }, &p.ID, &p.Name)
	return players, errors.Join(first, err)
}

// FormerNames lists those of a player.
func (r Registry) FormerNames(ctx context.Context, player uint64) ([]string, error) {
	return store.Read(ctx, r.store, func(c *store.Conn) ([]string, error) { return formerNames(c, player) })
}

func formerNames(c *store.Conn, player uint64) (names []string, _ error) {
	var name string
	err := c.Each(`SELECT name FROM former_names WHERE player = $1 ORDER BY name`, []any{int64(player)}, func() { names = append(names, name) }, &name)
	return names, err
}
