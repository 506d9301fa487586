package game

// The messages of the dungeon, which a player enters by walking into a zone of kind "dungeon".
const (
	// DungeonLeave is sent by a client, with no payload. Walking into a zone of kind "exit" does the same.
	DungeonLeave uint16 = 1900
	// DungeonCleared is sent to each client inside when the boss dies, with the Goods that they have won.
	DungeonCleared uint16 = 1901
)

// Dungeon is the attribute that a player has inside the dungeon: a Delve, as JSON.
const Dungeon = "dungeon"

// Door is the type of the objects that stand in each cell of the door, for as long as it is shut.
const Door = "door"

// A Delve is how far a party has come.
type Delve struct {
	// Stage is "guards", then "boss" when the door has opened, then "cleared".
	Stage string `json:"stage"`
	// Left counts the stage's living monsters.
	Left int64 `json:"left"`
}
