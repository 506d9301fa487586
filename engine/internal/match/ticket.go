// Package match is the match service without its transport: queues by region and
// activity, the rounds that rules play over them, and the end of every ticket.
//
// File, Cancel, Requeue and Queues return at once, during a round too. Place and End
// are called without a lock held, from any goroutine, and return at once.
//
// Filing an ID that is queued changes nothing. A player is on one queued ticket: of two,
// the one with that player's lower Sequence ends as Replaced. A ticket that is given to
// Place has left the service, which keeps nothing of it; Requeue is File for tickets
// that come back, with their Since. Cancelling an unknown ID does nothing. Every other
// ticket is given to End once.
package match

import "time"

// A Ticket is one player's or party's sign-up for a match.
type Ticket struct {
	// ID is unique across realms.
	ID    uint64 `json:"id"`
	Realm string `json:"realm"`
	// Only tickets of one Activity and Template meet.
	Activity string   `json:"activity"`
	Template string   `json:"template"`
	Members  []Member `json:"members"`
	Data     []byte   `json:"data,omitempty"`
	// Since is when it began to wait, by this server's clock.
	Since time.Time `json:"-"`
}

// A Member is one player of a Ticket.
type Member struct {
	Player  uint64 `json:"player"`
	Account uint64 `json:"account"`
	Name    string `json:"name"`
	Realm   string `json:"realm"`
	Level   int    `json:"level"`
	Power   int64  `json:"power"`
	// Sequence rises with each of the player's tickets.
	Sequence uint64 `json:"sequence"`
}

// A Result is a match that a rule has made and the service has checked.
type Result struct {
	Region   string `json:"region"`
	Activity string `json:"activity"`
	Template string `json:"template"`
	// Teams holds each team's tickets. A team's number is its index.
	Teams [][]Ticket `json:"teams"`
	// Data is the rule's own, for the mirror's modules: at most MaxResultData bytes.
	Data []byte `json:"data,omitempty"`

	// The service leaves these empty, for whoever places the match.
	Number    uint64 `json:"number"`
	Mirror    string `json:"mirror,omitempty"`
	MirrorURL string `json:"mirror_url,omitempty"`
}

// The limits of one Ticket and of one Result.
const (
	MaxTicketData    = 4 << 10
	MaxResultData    = 16 << 10
	MaxResultPlayers = 256
)

// A Code says why a ticket ended without a match. Clients and modules see it, so it never changes.
type Code string

// The codes.
const (
	Cancelled Code = "cancelled"
	TimedOut  Code = "timed_out"
	Replaced  Code = "replaced"   // a member has a newer ticket
	NoRegion  Code = "no_region"  // the match service's settings give the realm none
	NoRule    Code = "no_rule"    // no loaded module has a rule for the activity
	QueueFull Code = "queue_full" // too many tickets are waiting
	Invalid   Code = "invalid"    // the ticket is past a limit, or has a player twice or none
	Rejected  Code = "rejected"   // the rule can never match it

	// The service never gives these.
	NoMirror      Code = "no_mirror"      // none is running, or all keep refusing
	NoService     Code = "no_service"     // no match service answers
	NoActivity    Code = "no_activity"    // the realm's hotbay.toml does not list the activity
	RealmConflict Code = "realm_conflict" // an older realm has this one's ID or name
	Busy          Code = "busy"           // a member is on another ticket, or away
	Offline       Code = "offline"        // a member is not online, or has left
	Vetoed        Code = "vetoed"         // a module kept the player home
	Interrupted   Code = "interrupted"    // the hand-over failed, or the mirror was lost
)

// A Queue is the tickets that wait for one activity in one region.
type Queue struct {
	Region   string `json:"region"`
	Activity string `json:"activity"`
	// Rule is the module that serves it, or empty.
	Rule          string  `json:"rule"`
	Tickets       int     `json:"tickets"`
	Players       int     `json:"players"`
	OldestSeconds float64 `json:"oldest_seconds"`
}
