// Package game holds what the sample game's modules and clients share: message
// IDs, payload types and attribute names. Payloads are JSON.
//
// Each module has a hundred IDs, and 5000 to 5999 are left for your own:
//
//	1000 chat       1100 inventory  1200 shop     1300 trade         1400 mail
//	1500 combat     1600 monsters   1700 quests   1800 scene events  1900 dungeon
//	2000 party      2100 friends    2200 battleground                2300 webhook
//
// Chat shares its hundred with the directory, which has 1050 to 1099.
package game

// World is the scene without a map that holds realm-wide records, such as the directory of names.
const World = "world"

// Attributes that several modules read. The module that declares each is named beside it.
const (
	Gold = "gold" // inventory
	Bag  = "bag"  // inventory: a map from item to count

	Health    = "hp"     // combat: an entity without it cannot be attacked, and one at 0 is dead
	MaxHealth = "max_hp" // combat
	Level     = "level"  // combat
	Team      = "team"   // combat: players fight each other only if both have one, and they differ

	Party = "party" // party: the ID of the player's party
)

// Messages between modules, about their subject.
const (
	// Give adds Goods to a player. A call fails if the bag is full, and a post waits for room.
	Give uint16 = 1150
	// Take removes Goods from a player, and fails if they lack any.
	Take uint16 = 1151
	// BagChanged is announced, with no payload, after a player's gold or bag has changed.
	BagChanged uint16 = 1152
	// Killed is announced with a Kill. Its subject is the killer.
	Killed uint16 = 1550
	// PhaseChanged is announced with "day" or "night" as its payload, which the scene's store keeps under Phase.
	PhaseChanged uint16 = 1850
)

// Phase is the key in a scene's store that holds "day" or "night".
const Phase = "phase"

// Goods are gold and items. No amount is negative.
type Goods struct {
	Gold  int64            `json:"gold,omitempty"`
	Items map[string]int64 `json:"items,omitempty"`
}

// A Kill is an entity's death.
type Kill struct {
	Victim uint64 `json:"victim"`
	// Type is an NPC's type, and Player a player's ID.
	Type   string `json:"type,omitempty"`
	Player uint64 `json:"player,omitempty"`
}
