package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// An Instance names a scene that is opened on demand.
type Instance struct {
	// Template is one of the [[template]] tables of hotbay.toml.
	Template string
	// Key tells instances of a template apart, such as a party's ID. Those who
	// enter with the same key meet.
	Key string
	// Params reach the instance's modules as Scene.Params, if this opens it.
	Params []byte
}

// EnterInstance opens an instance off the tick, unless it is open, and brings the
// players there from wherever they are in the realm. Where each stood becomes
// their exit. If it cannot open, they stay, and their clients get a refusal of ID 5.
func (tx *Tx) EnterInstance(i Instance, players ...PlayerID) {
	w := tx.begins(abi.OpEnterInstance).Text(i.Template).Text(i.Key).Bytes(i.Params).U32(uint32(len(players)))
	for _, p := range players {
		w.U64(uint64(p))
	}
}

// LeaveInstance sends a player to their exit, or home from a mirror.
func (e Entity) LeaveInstance() { e.begins(abi.OpLeaveInstance) }

// CloseInstance sends everyone out and ends this instance.
func (tx *Tx) CloseInstance() { tx.begins(abi.OpLeaveInstance).U64(0) }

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
