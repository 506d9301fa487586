package game

// The messages of parties. A client learns how things stand from its own attributes,
// PartyRoster and PartyInvites. On a mirror, those who signed up together are a party, and only PartySay works.
const (
	// PartyInvite is sent by the leader, or by a player without a party, with a Person that has only a Name.
	PartyInvite uint16 = 2000
	// PartyAccept and PartyDecline are sent by a client, with a Person whose Player is a key of its PartyInvites.
	PartyAccept  uint16 = 2001
	PartyDecline uint16 = 2002
	// PartyLeave is sent by a client, with no payload. A party of one ends.
	PartyLeave uint16 = 2003
	// PartyPromote and PartyKick are sent by the leader, with a Person whose Player is a member.
	PartyPromote uint16 = 2004
	PartyKick    uint16 = 2005
	// PartySay is sent by a client, with a Speech that has only a Text. The members get Heard, on ChannelParty.
	PartySay uint16 = 2006

	// PartyFailed is sent with a Setback to a client whose wish the World scene could not grant.
	PartyFailed uint16 = 2010
	// PartyInvited is sent to both clients of an invitation, with an Invitation.
	PartyInvited uint16 = 2011

	// These pass between the module's copies.
	PartyRouteInvite uint16 = 2040
	PartyRouteAccept uint16 = 2041
	PartyRouteRemove uint16 = 2042
	PartyRouteLead   uint16 = 2043
	PartyFetch       uint16 = 2044
	PartyOffer       uint16 = 2045
	PartyUpdate      uint16 = 2046
)

// A member's attributes. Party itself, the ID, is public; these are told to their owner.
const (
	// PartyRoster is a Roster, as JSON. Modules read it with package parties.
	PartyRoster = "party_roster"
	// PartyInvites is a map from an inviter's player ID to their name. An entry lasts InviteSeconds.
	PartyInvites = "party_invites"
)

// ChannelParty is the Channel of a Line that PartySay has sent.
const ChannelParty = "party"

// The limits of parties.
const (
	MaxParty      = 5
	MaxInvites    = 8 // that one player holds
	InviteSeconds = 60
)

// A Roster is a party. Its members are in the order that they joined.
type Roster struct {
	ID      uint64   `json:"id"`
	Leader  uint64   `json:"leader"`
	Members []Person `json:"members"`
}

// An Invitation has reached its player.
type Invitation struct {
	From Person `json:"from"`
	To   Person `json:"to"`
}

// A Setback is a refusal that comes from another scene, after the client's own message has been taken.
type Setback struct {
	Reason string `json:"reason"`
}

// The messages of the friends list. It is one player's own, so nobody is asked. A mirror refuses them.
const (
	// FriendAdd is sent by a client, with a Person that has only a Name.
	FriendAdd uint16 = 2100
	// FriendRemove is sent by a client, with a Person whose Player is a key of its Friends.
	FriendRemove uint16 = 2101
	// FriendFailed is sent with a Setback to a client whose FriendAdd came to nothing.
	FriendFailed uint16 = 2110

	// These pass between the module's copies.
	FriendRouteAdd    uint16 = 2140
	FriendRouteRemove uint16 = 2141
	FriendFetch       uint16 = 2142
	FriendUpdate      uint16 = 2143
)

// Friends is a player's attribute, told to them: a map from a friend's player ID to a Person, as JSON, whose Online is kept current.
const Friends = "friends"

// MaxFriends is how many one list holds, and MaxAdmirers on how many lists one player can be.
const (
	MaxFriends  = 50
	MaxAdmirers = 500
)
