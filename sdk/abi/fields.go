package abi

// Origin says where an OpEvent came from.
type Origin uint8

// The origins. An NPC counts as a client where a subscription takes those, and else as a call.
const (
	OriginEngine Origin = iota
	OriginClient
	OriginCall   // by Call or Announce
	OriginNotice // by NotifyScene or NotifyPlayer
	OriginPost
	OriginReturnedPost
	OriginLatest // a client's latest-wins message
)

// Senders is the kind of subscription that takes a message of this origin.
func (o Origin) Senders() Senders {
	switch o {
	case OriginClient:
		return FromClients
	case OriginReturnedPost:
		return FromReturns
	case OriginLatest:
		return FromLatest
	}
	return FromModules
}

// Clock says what a timer's due time stands for, which matters when the server's clock is set back.
type Clock uint8

// The clocks. If a timer gives neither, a saved one is taken for a TimeOfDay and any other for a Duration.
const (
	TimeOfDay Clock = 1
	Duration  Clock = 2
)

// Route says where an OpSend goes.
type Route uint8

// Routes to clients, then routes to modules.
const (
	ToEntity       Route = 0 // a player's client, or an NPC's mailbox
	ToView         Route = 1 // the entity and all who see it
	ToScenePlayers Route = 2 // every player of the named scene (empty: this one)
	ToPlayer       Route = 3 // a player by ID, anywhere in the realm
	ToRealm        Route = 4 // every player of the realm
	LatestToEntity Route = 5 // as ToEntity, for a latest-wins message
	LatestToView   Route = 6 // as ToView, for a latest-wins message
	ToGroup        Route = 7 // the members of a group of the named scene (empty: this one)

	Call         Route = 10 // this scene's modules, in this transaction; fails without a subscriber
	Announce     Route = 11 // as Call, but there may be no subscriber
	NotifyScene  Route = 12 // the named scene's modules (empty: every scene's), after the commit
	NotifyPlayer Route = 13 // the modules where that player is, after the commit
	PostScene    Route = 14 // the named scene's modules, exactly once
	PostPlayer   Route = 15 // the modules where that player is or next will be, exactly once
	Forward      Route = 16 // as NotifyScene for one scene, whose reply or refusal answers the client
)

// A GroupPart is one of the tables of keys and values that a group is made of.
type GroupPart uint8

// The parts, each with its keys.
const (
	GroupMember GroupPart = iota // players' IDs, in decimal digits
	GroupValue                   // the module's own
	GroupShare                   // attributes' names
	GroupsOf                     // groups' names; it is read with a player's ID in place of a group, and never written
)

// EntityKind tells players, NPCs and objects apart.
type EntityKind uint8

// The kinds of entity.
const (
	Player EntityKind = 1 << iota
	NPC
	Object
)

// Shape is the area of an OpFind, and says what its five numbers mean.
type Shape uint8

// The shapes.
const (
	Everywhere Shape = iota // the whole scene, or the map if one is named
	Circle                  // x, y, radius
	Rectangle               // x, y, width, height
	Cone                    // x, y, radius, direction, full opening angle
	InZone                  // the zone's index
	OfType                  // as Everywhere, for the entities of one type, whose text follows the limit
)

// MoveKind is what an EventMove asks for.
type MoveKind uint8

// The kinds of move request.
const (
	MoveTo MoveKind = iota
	MoveSteer
	MoveStop
)

// Outcome is how a motion ended.
type Outcome uint8

// The outcomes.
const (
	Arrived Outcome = iota
	Failed          // there is no path, or a wall ended the motion
	Stopped         // a handler stopped, pushed or teleported the entity
)

// Status is where a player stands with cross-realm matches.
type Status uint8

// The statuses, in the order that a player passes through them.
const (
	Idle Status = iota
	Requested
	Matching
	Matched
	Away
	Returning
)

// String is the name that clients get.
func (s Status) String() string {
	if s > Returning {
		return "unknown"
	}
	return [...]string{"idle", "requested", "matching", "matched", "away", "returning"}[s]
}
