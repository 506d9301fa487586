package game

// The messages of chat.
const (
	// Say is sent by a client, with a Speech.
	Say uint16 = 1000
	// Heard is sent to clients, the speaker's too, with a Line.
	Heard uint16 = 1001
	// Unheard is sent to a client whose whisper reached nobody, with an Undelivered.
	Unheard uint16 = 1002
	// RouteWhisper takes a Line to the World scene, which knows the names.
	RouteWhisper uint16 = 1040
)

// The channels of chat. On a mirror there are only the first two.
const (
	ChannelNear    = "near" // those who see the speaker
	ChannelScene   = "scene"
	ChannelWhisper = "whisper" // one player anywhere in the realm
	ChannelWorld   = "world"   // the whole realm, once in WorldPauseMS
)

// The limits of chat.
const (
	MaxLine      = 300 // characters
	MaxName      = 32  // characters
	WorldPauseMS = 2000
)

// A Speech is what a player wants to say.
type Speech struct {
	// Channel is ChannelNear if empty.
	Channel string `json:"channel,omitempty"`
	// To is the name of a whisper's receiver, in any case.
	To   string `json:"to,omitempty"`
	Text string `json:"text"`
}

// A Line is what was said. Clients must show its names and its text as plain text.
type Line struct {
	Channel string `json:"channel"`
	From    string `json:"from"`
	// Player is the speaker's ID. On a mirror two players may share a name, and Realm is set too.
	Player uint64 `json:"player,omitempty"`
	Realm  string `json:"realm,omitempty"`
	// Entity is the speaker, for a speech bubble. Only ChannelNear and ChannelScene have it.
	Entity uint64 `json:"entity,omitempty"`
	To     string `json:"to,omitempty"`
	Text   string `json:"text"`
}

// An Undelivered says why a name led to nobody.
type Undelivered struct {
	To     string `json:"to"`
	Reason string `json:"reason"`
}

// The messages of the directory, which shares chat's hundred. Modules read it with package names.
const (
	// Who is sent by a client, with a Person that has only a Name.
	Who uint16 = 1050
	// WhoIs answers Who with a Person, whose Player is 0 if nobody has the name.
	WhoIs uint16 = 1051
	// PresenceChanged is announced in the World scene with a Person who has come online or gone.
	// After a restart, or a swap of the directory, everyone counts as offline until they are announced again.
	PresenceChanged uint16 = 1090
	// ReportPresence, RollCall and RouteWho pass between the directory's copies.
	ReportPresence uint16 = 1091
	RollCall       uint16 = 1092
	RouteWho       uint16 = 1093
)

// A Person is an entry of the directory.
type Person struct {
	Player uint64 `json:"player,omitempty"`
	Name   string `json:"name"`
	Guest  bool   `json:"guest,omitempty"`
	Online bool   `json:"online,omitempty"`
}
