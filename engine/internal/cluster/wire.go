package cluster

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
)

// Every message is JSON. One for all servers has the subject "v1.beat", and one for a
// single server "v1.INCARNATION.VERB", where an incarnation is one run of one process.
//
//	realm              match service          mirror
//	  | -- file --------->  |                    |     tickets, by activity
//	  | <-------- claim --  |                    |     are they current? which schemas?
//	  |                     | -- open -------->  |
//	  | <------ confirm --  |                    |     from here a cancel is too late
//	  | <--------- lend --  |                    |     or release, at any step before
//	  | -- offer ----------------------------->  |     once the loan is saved
//	  | <---------------------------- report --  |     each heartbeat, and with each result
//	  | -- grant ----------------------------->  |     a lease, and what is committed
//	  | -- rejoin ---------------------------->  |     a new token for one who has dropped out
const (
	subjectBeat = "v1.beat"

	verbFile    = "file"
	verbEnded   = "ended"
	verbClaim   = "claim"
	verbOpen    = "open"
	verbDrop    = "drop"
	verbConfirm = "confirm"
	verbLend    = "lend"
	verbRelease = "release"
	verbOffer   = "offer"
	verbReport  = "report"
	verbGrant   = "grant"
	verbRejoin  = "rejoin"
	verbQueues  = "queues"
	verbTrace   = "trace"
)

func address(incarnation, verb string) string { return "v1." + incarnation + "." + verb }

type none struct{}

type beat struct {
	Server
	// Count rises, so that an old beat is no sign of life.
	Count   uint64 `json:"count"`
	Leaving bool   `json:"leaving,omitempty"`
}

// A filing is a realm's news of one activity's tickets.
type filing struct {
	From      string       `json:"from"`
	Tickets   []agedTicket `json:"tickets,omitempty"`
	Cancelled []uint64     `json:"cancelled,omitempty"`
}

// An agedTicket carries its waiting as a duration, because clocks differ.
type agedTicket struct {
	match.Ticket
	AgeMS int64 `json:"age_ms"`
}

type filed struct {
	// Taken is false while the service cannot tell whether the realm's ID is its own.
	Taken bool       `json:"taken"`
	Code  match.Code `json:"code,omitempty"`
}

type ended struct {
	From   string     `json:"from"`
	Ticket uint64     `json:"ticket"`
	Code   match.Code `json:"code"`
}

// An order is about one realm's tickets in one match: a claim, a confirmation, the word to lend, or a release.
type order struct {
	// Match names one attempt to place a match, across the cluster and for good.
	Match   string         `json:"match"`
	Tickets []match.Ticket `json:"tickets"`

	Number    uint64 `json:"number,omitempty"`
	Mirror    string `json:"mirror,omitempty"` // its incarnation
	MirrorID  string `json:"mirror_id,omitempty"`
	MirrorURL string `json:"mirror_url,omitempty"`
	// Unplaced says, in a release, why no mirror took the match.
	Unplaced string `json:"unplaced,omitempty"`
}

type claimed struct {
	// Current is false if any of the tickets is cancelled, replaced or in another match.
	Current bool  `json:"current"`
	Needs   needs `json:"needs"`
}

// needs is what a mirror must be able to read.
type needs struct {
	// Schemas holds each player's schema numbers, by module.
	Schemas []map[string]uint32 `json:"schemas,omitempty"`
	// Carried names the attributes whose counts come back.
	Carried []string `json:"carried,omitempty"`
}

type opening struct {
	Match  string       `json:"match"`
	Result match.Result `json:"result"`
	Needs  needs        `json:"needs"`
}

type opened struct {
	Refusal string `json:"refusal,omitempty"`
}

// An offer is a loan as its mirror gets it.
type offer struct {
	Match string `json:"match"`
	// Home is the incarnation to report to. A realm that restarts goes on answering there.
	Home    string        `json:"home"`
	Who     seat.Identity `json:"who"`
	Epoch   uint64        `json:"epoch"`
	Token   digest        `json:"token"`
	Rows    []row         `json:"rows"`
	Carried []row         `json:"carried,omitempty"`
}

// A row is a saved.Row whose key survives JSON.
type row struct {
	Key   []byte `json:"k"`
	Value []byte `json:"v"`
}

func packRows(rows []saved.Row) (packed []row) {
	for _, r := range rows {
		packed = append(packed, row{[]byte(r.Key), r.Value})
	}
	return packed
}

func unpackRows(owner saved.OwnerID, packed []row) (rows []saved.Row) {
	for _, r := range packed {
		rows = append(rows, saved.Row{Owner: owner, Key: string(r.Key), Value: r.Value})
	}
	return rows
}

// A digest stands for a token, which itself is never saved nor sent to another server.
type digest string

func digestOf(token string) digest {
	sum := sha256.Sum256([]byte(token))
	return digest(hex.EncodeToString(sum[:]))
}

// reports ask one realm to renew its loans.
type reports struct {
	From string `json:"from"`
	// Asked is the mirror's own clock, from which it counts the leases that answer this.
	Asked int64    `json:"asked"`
	Loans []report `json:"loans"`
}

type report struct {
	Player uint64 `json:"player"`
	Epoch  uint64 `json:"epoch"`
	// Results are the oldest that home has not acknowledged.
	Results []result `json:"results,omitempty"`
	// Refusal says why the mirror will never take this offer.
	Refusal string `json:"refusal,omitempty"`
}

// A result is what one tick on the mirror has for one player's home. They count from 1 in each loan.
type result struct {
	Number uint64 `json:"number"`
	Posts  []post `json:"posts,omitempty"`
	// Left is what remains of each carried count, once the player has Arrived.
	Arrived bool    `json:"arrived,omitempty"`
	Left    []int64 `json:"left,omitempty"`
	// Final says that the player has left the mirror for good, and Code why, if not in good order.
	Final bool       `json:"final,omitempty"`
	Code  match.Code `json:"code,omitempty"`
}

type post struct {
	Message uint16 `json:"message"`
	Payload []byte `json:"payload"`
	Module  string `json:"module,omitempty"`
}

func (r result) bytes() int {
	n := 96 + 16*len(r.Left)
	for _, p := range r.Posts {
		n += p.bytes()
	}
	return n
}

func (p post) bytes() int { return 48 + len(p.Module) + len(p.Payload) }

type grants struct {
	Asked int64   `json:"asked"`
	Loans []grant `json:"loans"`
}

type grant struct {
	Epoch uint64 `json:"epoch"`
	// LeaseMS counts from Asked. It is 0 in a grant that renews nothing.
	LeaseMS int `json:"lease_ms,omitempty"`
	// Committed is the number of the last result that is safe.
	Committed uint64 `json:"committed,omitempty"`
	// Recalled asks for the player back. Over says that home has them already.
	Recalled bool `json:"recalled,omitempty"`
	Over     bool `json:"over,omitempty"`
}
