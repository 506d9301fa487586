// Package game holds what the simulation and its two modules say to each other.
package game

import (
	"fmt"
	"strings"
	"time"
)

// The message IDs.
const (
	OrderID  = 300 // an Order from a client, which the ledger obeys and the guard then countersigns
	AnswerID = 301 // an Answer to that client
	ClaimID  = 302 // a Claim to any client
	PulseID  = 303 // nothing, to every client, from a repeating timer

	ReceiptID = 400 // an Answer from the guard to the ledger
	ParcelID  = 401 // a Parcel, as a post
	RumourID  = 402 // a Claim, as a notice
	GiftID    = 403 // a Parcel, as a post that nobody takes back
)

// Pulse is the period of that timer.
const Pulse = 200 * time.Millisecond

// What a player is given at their first login.
const (
	StartingGold  = 100
	StartingItems = 3
)

// The reasons for which a sound order is vetoed.
const (
	Poor   = "there is too little gold"
	Absent = "that player is not here"
)

// An Order is a client's message. All but a ping are durable, and listed in the sender's attribute "done".
type Order struct {
	Serial int
	Verb   string
	// To is a player, Gold an amount, and Where a scene or an instance's key.
	To      uint64
	Gold    int64
	Where   string
	DelayMS int64
	// Doom is how the order fails once all its writes and sends are made: in the
	// ledger (error, panic, loop), in the guard (veto, guard-panic) or in a call (call).
	Doom string
	// Fate is how the receiver of its parcel, or its timer, fails until a later version: error or panic.
	Fate string
}

// An Answer says that an order has taken effect, when, and under which versions.
type Answer struct {
	Serial        int
	Ledger, Guard int
	AtMS          int64
	// Pings is the sender's lazily saved count of pings, in the answer to one.
	Pings      int64
	Verb, Doom string
}

// A Claim says what a player owns. Their revision rises with each change to that.
type Claim struct {
	Player         uint64
	Revision, Gold int64
}

// A Parcel is goods on their way, or a request that the hall send some.
type Parcel struct {
	Gold, Wanted int64
	Item, Fate   string
	// Version is that of the ledger which packed it.
	Version int
}

// A Version is a module's data file "version".
type Version struct {
	Number, Schema int
	// Flaw is set-up (it refuses to start), conflict (it declares gold differently), tick (it panics in
	// each), or error or panic (its last migration does, for Victim or, if that is 0, for everyone).
	Flaw   string
	Victim uint64
}

// Unit is how a coin is stored under a schema, so that a migration that is skipped or repeated makes or destroys gold.
func Unit(schema int) int64 { return 1 << (4 * schema) }

func (o *Order) fields() []any {
	return []any{&o.Serial, &o.Verb, &o.To, &o.Gold, &o.Where, &o.DelayMS, &o.Doom, &o.Fate}
}
func (a *Answer) fields() []any {
	return []any{&a.Serial, &a.Ledger, &a.Guard, &a.AtMS, &a.Pings, &a.Verb, &a.Doom}
}
func (c *Claim) fields() []any   { return []any{&c.Player, &c.Revision, &c.Gold} }
func (p *Parcel) fields() []any  { return []any{&p.Gold, &p.Wanted, &p.Item, &p.Fate, &p.Version} }
func (v *Version) fields() []any { return []any{&v.Number, &v.Schema, &v.Flaw, &v.Victim} }

// Encode writes a payload as words. JSON would double the time that the modules take to compile.
func Encode(v any) []byte { return []byte(strings.Trim(fmt.Sprint(v), "{}")) }

// Decode reads what Encode wrote.
func Decode[T any, P interface {
	*T
	fields() []any
}](payload []byte) (v T) {
	fields := P(&v).fields()
	for i, word := range strings.Split(string(payload), " ") {
		if _, err := fmt.Sscan(word, fields[i]); err != nil && word != "" {
			panic(fmt.Sprintf("%q is no %T: %v", payload, v, err))
		}
	}
	return v
}
