package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/simulation/testdata/game"
)

// books are one state of the database, which is what a crash at that moment would leave.
type books struct {
	holders map[saved.OwnerID]enginetest.Attributes
	// unsettled names a post or a loan that is still on its way, if there is one.
	unsettled string
}

func (b books) of(player uint64) enginetest.Attributes { return b.holders[saved.PlayerOwner(player)] }

// audit checks a state of the database that a commit has left, and makes it the run's books.
func (r *run) audit(rows []saved.Row) {
	b := books{holders: map[saved.OwnerID]enginetest.Attributes{}}
	byOwner := map[saved.OwnerID][]saved.Row{}
	// gold and items are what exists, less what was ever given out.
	gold, items := int64(0), map[string]int64{}
	for _, row := range rows {
		byOwner[row.Owner] = append(byOwner[row.Owner], row)
		for _, post := range saved.PostsAmong([]saved.Row{row}).Oldest {
			parcel := game.Decode[game.Parcel](post.Payload)
			b.unsettled = fmt.Sprintf("post %d still waits for %s", post.ID, post.To)
			if gold += parcel.Gold; parcel.Item != "" {
				items[parcel.Item]++
			}
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
		held, schema := enginetest.Attributes(saved.Attributes(byOwner[owner])), int(saved.Schemas(byOwner[owner])["ledger"])
		b.holders[owner] = held
		r.checkLayout(owner, held, schema)
		gold += held.Int("gold") / game.Unit(schema)
		for name := range held {
			if item, ok := strings.CutPrefix(name, "bag/"); ok {
				items[item] += held.Int(name)
			} else if strings.HasPrefix(name, "lent/") {
				gold += held.Int(name)
				b.unsettled = fmt.Sprintf("a timer of %s has not fired", owner)
			}
		}
		if id, _ := owner.Player(); held.Int("born") > 0 {
			gold -= game.StartingGold
			for i := range game.StartingItems {
				items[fmt.Sprintf("%d.%d", id, i)]--
			}
		}
	}
	maps.DeleteFunc(items, func(_ string, n int64) bool { return n == 0 })
	if gold != 0 || len(items) > 0 {
		r.fail("goods are not conserved: the database has %+d gold, and of items %v", gold, items)
	}
	for _, p := range r.players {
		r.checkDone(p, r.books.of(p.id), b.of(p.id))
	}
	r.books = b
}

// checkLayout holds that each migration is applied once, whole, and before the module touches the state.
func (r *run) checkLayout(owner saved.OwnerID, held enginetest.Attributes, schema int) {
	if harm := held.Text("harm"); harm != "" {
		r.fail("the ledger found of %s: %s", owner, harm)
	}
	if held["layout"] != nil && held.Int("layout") != int64(schema) || held.Int("gold")%game.Unit(schema) != 0 {
		r.fail("%s is at schema %d, with layout %d and gold %#x", owner, schema, held.Int("layout"), held.Int("gold"))
	}
	if before := r.books.holders[owner]; before["layout"] != nil && before["layout"] != held["layout"] {
		r.reach("migration")
	}
}

// checkDone holds that a player's orders take effect once, in their order, for good, and only if they are not refused.
func (r *run) checkDone(p *player, before, after enginetest.Attributes) {
	added, kept := strings.CutPrefix(after.Text("done"), before.Text("done"))
	if !kept || after.Int("revision") < before.Int("revision") || after.Int("pings") < before.Int("pings") {
		r.fail("an older save of %s has overwritten a newer one:\n%v\n%v", p.name, before, after)
		return
	}
	for word := range strings.FieldsSeq(added) {
		serial, _ := strconv.Atoi(word)
		switch o := r.orders[serial]; {
		case o.sender != p || serial < p.nextSaved:
			r.fail("%s's orders took effect twice or out of turn: %s", p.name, after.Text("done"))
		case o.refused || o.Doom != "":
			r.fail("order %+v was refused or had to be, and took effect", o.Order)
		default:
			o.saved, p.nextSaved = true, serial+1
		}
	}
}

// checkClaim holds that what a client is told is saved by then.
func (r *run) checkClaim(told *player, c game.Claim) {
	saved := r.books.of(c.Player)
	if revision := saved.Int("revision"); c.Revision > revision || c.Revision == revision && c.Gold != saved.Int("gold") {
		r.fail("%s was told %+v, but the database has revision %d and gold %d", told.name, c, revision, saved.Int("gold"))
	}
}

func (r *run) notePost(p saved.Post) {
	r.note("post %d from %s to %s is saved: %s", p.ID, p.From, p.To, p.Payload)
	if id, isPlayer := p.To.Player(); p.Returned {
		r.reach("post returned")
	} else if isPlayer && !slices.ContainsFunc(r.living(), func(s *server) bool { return s.realm.Player(id) != nil }) {
		r.reach("post to an offline player")
	}
}
