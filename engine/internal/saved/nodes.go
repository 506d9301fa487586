package saved

import (
	"strconv"
	"time"
)

// A NodeID is the epoch of one run of one node: it is above that of every run before it. In a realm of several nodes,
// each scene and each player who is online is held by one, and only that one writes their rows.
type NodeID uint64

// These hold owners too, and are no nodes. Lent holds a player who is away on a mirror, whichever node has lent them.
const (
	Nobody NodeID = iota
	Lent
	FirstNode
)

// Owner is the receiver of the posts to a node itself, which are never saved as rows.
func (id NodeID) Owner() OwnerID { return OwnerID("n:" + strconv.FormatUint(uint64(id), 10)) }

// Node is the owner's node, if it is one.
func (o OwnerID) Node() (NodeID, bool) {
	id, ok := o.number("n:")
	return NodeID(id), ok
}

// A Transfer passes an owner on from the node that commits it, or with FromLent from Lent. It does nothing if that
// does not hold the owner. Another node must then claim the owner from this one, and its posts wait until it has.
type Transfer struct {
	Owner    OwnerID
	To       NodeID
	FromLent bool
}

// Transfers passes all of some owners to one holder.
func Transfers(to NodeID, owners ...OwnerID) []Transfer {
	all := make([]Transfer, len(owners))
	for i, owner := range owners {
		all[i] = Transfer{Owner: owner, To: to}
	}
	return all
}

// A Claim asks for all of some owners or none: those that nobody holds or, with From, those that a node has passed on.
type Claim struct {
	Owners []OwnerID
	From   NodeID
}

// A Holding is what has come of a claim.
type Holding struct {
	Granted bool
	// Stamp is above that of every earlier claim in the realm.
	Stamp uint64
	// Holder is who stood in the way of a claim that was refused.
	Holder NodeID
}

// A Member is one node on the roll.
type Member struct {
	ID   NodeID
	Name string
	// Beat changes with each of its commits, and Info is what it last said of itself.
	Beat uint64
	Info []byte
}

// A Roll is what one commit has found of the realm's nodes.
type Roll struct {
	// Members is in the order of the IDs.
	Members []Member
	// Began is when the commit began, so nobody has expelled this node before then.
	Began time.Time
	// Revision is that of the catalog's files.
	Revision uint64
	// Posted lists the nodes for which the commit has left posts.
	Posted []NodeID
}

// StaffOwner holds the named operators of a realm of several nodes. A restore leaves it out, so that no revoked token comes back.
const StaffOwner OwnerID = "c:operators"
