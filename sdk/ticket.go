package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// Status is where a player stands with cross-realm matches. Its String is the name that clients get.
type Status = abi.Status

// The statuses.
const (
	Idle      = abi.Idle
	Requested = abi.Requested // the ticket is on its way to the match service
	Matching  = abi.Matching
	Matched   = abi.Matched
	Away      = abi.Away // on a mirror
	Returning = abi.Returning
)

// A SignUp asks for a cross-realm match for one player or a party.
type SignUp struct {
	// Activity names the queue, and Template the scene that a mirror opens for the match.
	Activity, Template string
	Members            []SignUpMember
	// Data is free-form, for the match rule.
	Data []byte
}

// A SignUpMember is one player of a SignUp.
type SignUpMember struct {
	Player PlayerID
	Level  int
	Power  int64
}

// FileTicket signs players up, after the commit. OnStatus follows its fate.
// More than 256 members, or 1 KiB of Data, fail the transaction.
func (tx *Tx) FileTicket(s SignUp) {
	w := tx.begins(abi.OpFileTicket).Text(s.Activity).Text(s.Template).Bytes(s.Data).U32(uint32(len(s.Members)))
	for _, member := range s.Members {
		w.U64(uint64(member.Player)).I32(int32(member.Level)).I64(member.Power)
	}
}

// CancelTicket withdraws the ticket that the player is on, if any.
func (tx *Tx) CancelTicket(player PlayerID) { tx.begins(abi.OpCancelTicket).U64(uint64(player)) }

// A StatusEvent is a change of a player's Status.
type StatusEvent struct {
	Player   Entity
	Status   Status
	Activity string
	// Code says why a ticket ended without a match.
	Code string
}

// OnStatus runs when a player's Status changes.
func (m *Module) OnStatus(h func(tx *Tx, ev StatusEvent) error, options ...Option) {
	m.on(abi.EventStatus, options, func(tx *Tx, e Entity, r *abi.Reader) error {
		return h(tx, StatusEvent{e, Status(r.U8()), r.Text(), r.Text()})
	})
}

// OnLend runs at home when a player is lent to a mirror, as one transaction across
// all modules, and may change only that player. It is tried once without effect
// before the match is placed, where an error ends the ticket, and then runs after
// OnDisconnect. Its writes are undone if the player never arrives.
func (m *Module) OnLend(h func(tx *Tx, player Entity, activity string) error, options ...Option) {
	m.on(abi.EventLend, options, func(tx *Tx, e Entity, r *abi.Reader) error { return h(tx, e, r.Text()) })
}
