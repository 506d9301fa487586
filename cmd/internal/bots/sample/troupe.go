// Package sample has bots that play the sample game, to keep a person company or to soak a server.
package sample

import (
	"sync"
	"sync/atomic"

	"github.com/hotbay-engine/hotbay/cmd/internal/bots"
)

// knownNames is how many bots the others remember.
const knownNames = 200

// A Troupe is the bots of one run. The zero value is ready.
type Troupe struct {
	// Restless bots also send mail, make friends, form parties, give up their place in the queue and clear dungeons.
	Restless bool
	// Gathered bots keep to the town's square, where they stroll, chat and trade.
	Gathered bool

	// challenger is the one bot that waits in the battleground's queue. Two would be matched
	// with each other, and leave nobody for a person.
	challenger atomic.Pointer[player]
	// members holds the bots' player IDs, so that they pester no person for a trade.
	members sync.Map

	mu    sync.Mutex
	tally Tally
	// names are those of the latest bots to come, who may have left since.
	names []string
}

// A Tally counts what the server has confirmed, once for each bot that took part.
type Tally struct {
	Lines   int `json:"lines"`
	Sales   int `json:"sales"`
	Trades  int `json:"trades"`
	Kills   int `json:"kills"`
	Battles int `json:"battles"`
	// These are for restless bots: letters collected, parties joined and dungeons cleared.
	Letters  int `json:"letters,omitempty"`
	Parties  int `json:"parties,omitempty"`
	Dungeons int `json:"dungeons,omitempty"`
}

// Behaviour is for bots.Options.
func (t *Troupe) Behaviour(b *bots.Bot) bots.Behaviour {
	t.members.Store(b.Client.Player(), true)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.names = append(t.names[max(0, len(t.names)+1-knownNames):], b.Name)
	return &player{Bot: b, troupe: t}
}

// Tally is the count so far.
func (t *Troupe) Tally() Tally {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tally
}

func (t *Troupe) count(n *int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	*n++
}
