package store

import (
	"cmp"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The table holders says which node holds an owner, and giver is the node that has passed it on until it is claimed. A post
// to an owner that another node holds waits in the table deliveries, until that node saves it as a row. So a node hears of
// each post for its owners exactly once, in the order of its own commits and loads, as one server does.

// These are for eachOf.
var (
	findHolders = script{
		sqlite:   `SELECT owner, node, giver FROM holders WHERE owner = $1`,
		postgres: `SELECT owner, node, giver FROM holders WHERE owner = ANY($1::bytea[])`,
	}
	saveHolders = script{
		sqlite: `INSERT OR REPLACE INTO holders VALUES ($1, $2, $3)`,
		postgres: `INSERT INTO holders SELECT * FROM unnest($1::bytea[], $2::bigint[], $3::bigint[])
ON CONFLICT (owner) DO UPDATE SET node = excluded.node, giver = excluded.giver`,
	}
	deleteHolders = script{
		sqlite:   `DELETE FROM holders WHERE owner = $1`,
		postgres: `DELETE FROM holders WHERE owner = ANY($1::bytea[])`,
	}
	saveDeliveries = script{
		sqlite: `INSERT OR REPLACE INTO deliveries VALUES ($1, $2, $3)`,
		postgres: `INSERT INTO deliveries SELECT * FROM unnest($1::bytea[], $2::bigint[], $3::bytea[])
ON CONFLICT (owner, id) DO NOTHING`,
	}
)

type holder struct{ node, giver saved.NodeID }

func (db *database) holders(q *session, owners []saved.OwnerID) (map[saved.OwnerID]holder, error) {
	keys := make([][]byte, len(owners))
	for i, owner := range owners {
		keys[i] = []byte(owner)
	}
	found := map[saved.OwnerID]holder{}
	var owner []byte
	var h holder
	err := db.forEach(func(args []any) error {
		return q.each(db.dialect(findHolders), args, func() { found[saved.OwnerID(owner)] = h }, &owner, &h.node, &h.giver)
	}, keys)
	return found, err
}

func (db *database) setHolders(q *session, changed map[saved.OwnerID]holder) error {
	var freed, owners [][]byte
	var nodes, givers []int64
	for owner, h := range changed {
		if h.node == saved.Nobody {
			freed = append(freed, []byte(owner))
		} else {
			owners, nodes, givers = append(owners, []byte(owner)), append(nodes, int64(h.node)), append(givers, int64(h.giver))
		}
	}
	return cmp.Or(db.eachOf(q, deleteHolders, nil, freed), db.eachOf(q, saveHolders, nil, owners, nodes, givers))
}

// transfer obeys the batches' transfers, and reports whether there were any. What is passed to a node that is gone is freed.
func (db *database) transfer(q *session, batches []*batch) (bool, error) {
	var transfers []saved.Transfer
	var owners []saved.OwnerID
	for _, b := range batches {
		for _, t := range b.Transfers {
			transfers, owners = append(transfers, t), append(owners, t.Owner)
		}
	}
	if len(transfers) == 0 {
		return false, nil
	}
	held, err := db.holders(q, owners)
	if err != nil {
		return false, err
	}
	n, changed := db.node, map[saved.OwnerID]holder{}
	for _, t := range transfers {
		from, next := holder{node: n.id}, holder{node: t.To}
		if t.FromLent {
			from.node = saved.Lent
		}
		if t.To >= saved.FirstNode {
			next.giver = n.id
		}
		if t.To >= saved.FirstNode && !slices.ContainsFunc(n.roll.Members, func(m saved.Member) bool { return m.ID == t.To }) {
			next = holder{}
		}
		if now := held[t.Owner]; now == from || now.node == saved.Nobody && t.To == saved.Lent {
			held[t.Owner], changed[t.Owner] = next, next
		}
	}
	return true, db.setHolders(q, changed)
}

// route saves the batches' posts as rows or as deliveries, and returns those of each batch that have become rows.
func (db *database) route(q *session, batches []*batch) (stays [][]saved.Post, err error) {
	var receivers []saved.OwnerID
	for _, b := range batches {
		for _, p := range b.Posts {
			receivers = append(receivers, p.To)
		}
	}
	held, err := db.holders(q, receivers)
	if err != nil {
		return nil, err
	}
	n := db.node
	n.roll.Posted, stays = nil, make([][]saved.Post, len(batches))
	var owners, values [][]byte
	var ids []int64
	for i, b := range batches {
		for _, p := range b.Posts {
			h := held[p.To]
			if h.node < saved.FirstNode || h == (holder{node: n.id}) {
				stays[i] = append(stays[i], p)
				continue
			}
			owners, ids, values = append(owners, []byte(p.To)), append(ids, int64(p.ID)), append(values, p.Row().Value)
			if !slices.Contains(n.roll.Posted, h.node) {
				n.roll.Posted = append(n.roll.Posted, h.node)
			}
		}
	}
	return stays, cmp.Or(db.eachOf(q, saveDeliveries, nil, owners, ids, values), db.savePosts(q, slices.Concat(stays...)))
}

// deliver makes rows of the deliveries that are a node's or nobody's, and returns them in the order of their IDs.
func (db *database) deliver(q *session, to saved.NodeID) (posts []saved.Post, err error) {
	var owner, value []byte
	err = q.each(`DELETE FROM deliveries WHERE NOT EXISTS (
	SELECT 1 FROM holders WHERE holders.owner = deliveries.owner AND node >= $1 AND (node <> $2 OR giver <> 0))
RETURNING owner, value`, []any{int64(saved.FirstNode), int64(to)}, func() {
		fields := abi.Fields(value)
		posts = append(posts, saved.ReadPost(saved.OwnerID(owner), fields.Value()))
	}, &owner, &value)
	slices.SortFunc(posts, func(a, b saved.Post) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.To, b.To)) })
	if err != nil {
		return nil, err
	}
	return posts, db.savePosts(q, posts)
}

func (db *database) savePosts(q *session, posts []saved.Post) error {
	posts = slices.DeleteFunc(slices.Clone(posts), func(p saved.Post) bool { _, forNode := p.To.Node(); return forNode })
	return db.saveRows(q, latestRows([]*batch{{Batch: saved.Batch{Posts: posts}}}))
}

// Claim asks for some owners, after every batch before it, and returns at once. done is called as a load's is. After an
// error the claim may have been granted all the same, so the caller must release the owners or claim them again.
func (s *Store) Claim(c saved.Claim, done func(saved.Holding, error)) {
	var result saved.Holding
	err := s.enqueue(&request{
		access: writes, done: func(err error) { done(result, err) },
		run: func(q *session) (err error) {
			result, err = s.db.grant(q, c)
			if c.From != saved.Nobody {
				s.Fetch() // posts may have waited for it
			}
			return err
		},
	})
	if err != nil {
		go done(saved.Holding{}, err)
	}
}

func (db *database) grant(q *session, c saved.Claim) (saved.Holding, error) {
	held, err := db.holders(q, c.Owners)
	if err != nil {
		return saved.Holding{}, err
	}
	mine, changed := holder{node: db.node.id}, map[saved.OwnerID]holder{}
	for _, owner := range c.Owners {
		offered := holder{}
		if c.From != saved.Nobody {
			offered = holder{mine.node, c.From}
		}
		if h := held[owner]; h != offered && h != mine {
			return saved.Holding{Holder: h.node}, nil
		}
		changed[owner] = mine
	}
	return saved.Holding{Granted: true, Stamp: db.node.turn}, db.setHolders(q, changed)
}
