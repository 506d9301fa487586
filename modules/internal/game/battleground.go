package game

// Battleground names the activity and its template.
const Battleground = "battleground"

// The messages of the battleground. After BattleJoin the engine's status frames tell a client how its
// ticket stands, and it follows the hand-over to the mirror and back. There it fights with Attack.
const (
	// BattleJoin is sent, with no payload, by a party's leader or by a player without a party.
	BattleJoin uint16 = 2200
	// BattleCancel is sent by any player of the ticket, with no payload. On the mirror it deserts: home, with no reward.
	BattleCancel uint16 = 2201

	// BattleFailed is sent with a Setback to a leader whose party has a member who cannot come.
	BattleFailed uint16 = 2210
	// BattleOver is sent to each client with a Verdict, once its reward is safe at home. The way back starts three seconds later.
	BattleOver uint16 = 2211

	// BattleMuster goes from member to member of a party that signs up.
	BattleMuster uint16 = 2240
)

// The two values of Team in a battleground, and the names of its zones of kind "base".
const (
	Red  = "red"
	Blue = "blue"
)

// Battle is the attribute that a player has in a battleground, told to them: a Score, as JSON.
const Battle = "battle"

// A Score is how a battle stands. A kill is a point.
type Score struct {
	Red  int64 `json:"red"`
	Blue int64 `json:"blue"`
	// Goal is the points that win at once.
	Goal        int64 `json:"goal"`
	SecondsLeft int64 `json:"seconds_left"`
	// Winner is empty during the fight, and then Red, Blue or Draw.
	Winner string `json:"winner,omitempty"`
}

// Draw is the Winner of a battle that nobody won.
const Draw = "draw"

// A Verdict is the end of a battle for one player.
type Verdict struct {
	Score
	Team   string `json:"team"`
	Reward Goods  `json:"reward"`
}

// A Format is a ticket's data for the rules module, which lets only tickets with the same data meet. No data is one against one.
type Format struct {
	// TeamSize is the players on each of the two teams, up to MaxTeamSize.
	TeamSize int `json:"team_size"`
	// SmallerAfterMS is how long a ticket waits before it takes smaller, equal teams. 0 is never.
	SmallerAfterMS int64 `json:"smaller_after_ms,omitempty"`
}

// MaxTeamSize is the largest TeamSize.
const MaxTeamSize = 15
