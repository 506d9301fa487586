package ledger

import (
	"maps"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The reasons for a post's end that a Rewind tells apart.
const (
	Consumed  = "post"
	Withdrawn = "the post was withdrawn"
)

// A Rewind works out what one owner had at a moment, from the entries since.
type Rewind struct {
	Owner saved.OwnerID

	// then holds the value that each changed row had, and sent the keys of the posts that the owner has sent since.
	then     map[string]abi.Value
	sent     map[string]bool
	partners map[saved.OwnerID]int
	// forfeit marks the posts that are not the owner's to get back, if they wait no more. The latest entry of each has
	// withdrawn it, or has put it back, after which it can only have gone on to its sender.
	forfeit map[string]bool
}

// NewRewind makes one that has seen no entries.
func NewRewind(owner saved.OwnerID) *Rewind {
	return &Rewind{owner, map[string]abi.Value{}, map[string]bool{}, map[saved.OwnerID]int{}, map[string]bool{}}
}

// Add takes whole transactions, oldest first.
func (r *Rewind) Add(entries []Entry) {
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n].Transaction == entries[0].Transaction {
			n++
		}
		if slices.ContainsFunc(entries[:n], func(e Entry) bool { return e.Owner == r.Owner }) {
			r.addTransaction(entries[:n])
		}
		entries = entries[n:]
	}
}

func (r *Rewind) addTransaction(entries []Entry) {
	others := map[saved.OwnerID]bool{}
	for _, e := range entries {
		name, key := e.Names()
		others[e.Owner] = true
		switch {
		case e.Owner != r.Owner:
			continue
		case name == SentName:
			others[saved.OwnerID(key)] = true
			r.sent[saved.ReadPost("", e.New).Row().Key] = true
		case name == saved.PostName && e.Old.Kind != abi.None:
			others[saved.ReadPost("", e.Old).From] = true
		}
		if name == saved.PostName {
			r.forfeit[strings.Clone(e.Key)] = e.Reason == Withdrawn || e.New.Kind != abi.None
		}
		if name == saved.PostName && e.Reason == Consumed {
			e.Old = lasting(e.Old)
		}
		if _, seen := r.then[e.Key]; !seen && e.ChangesRow() {
			r.then[strings.Clone(e.Key)] = e.Old
		}
	}
	for other := range others {
		_, isPlayer := other.Player()
		if _, isScene := other.Scene(); other != r.Owner && (isPlayer || isScene) {
			r.partners[saved.OwnerID(strings.Clone(string(other)))]++
		}
	}
}

// lasting takes the expiry off a post that was consumed in time.
func lasting(v abi.Value) abi.Value {
	if post := saved.ReadPost("", v); post.ExpiresMS != 0 {
		post.ExpiresMS = 0
		_, _, v = post.Row().Attribute()
	}
	return v
}

// Partners counts the transactions that the owner has had with each other player and scene, posts included.
func (r *Rewind) Partners() map[saved.OwnerID]int { return r.partners }

// Apply takes rows that were read before the last entries, and returns the rows of that moment. A post that has come since then
// is kept, or given back if it was consumed, so that nothing which others have sent is lost. One of the owner's own is dropped.
func (r *Rewind) Apply(rows []saved.Row) (then []saved.Row) {
	values := map[string]abi.Value{}
	for _, row := range rows {
		_, _, values[row.Key] = row.Attribute()
	}
	for key, v := range r.then {
		if _, waits := values[key]; waits || !r.forfeit[key] {
			values[key] = v
		}
	}
	for _, full := range slices.Sorted(maps.Keys(values)) {
		if name, key, _ := strings.Cut(full, "\x00"); values[full].Kind != abi.None && !r.sent[full] {
			then = append(then, saved.AttributeRow(r.Owner, name, key, values[full]))
		}
	}
	return then
}
