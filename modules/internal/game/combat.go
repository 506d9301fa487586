package game

// Messages of the combat module.
const (
	// Attack, from a client or an NPC, strikes the Target of an AttackOn. It is refused
	// out of reach, through a wall, during the cooldown, and by or against the dead.
	Attack uint16 = 1500
	// UsePotion, from a client and without a payload, takes one Potion from the bag and heals.
	UsePotion uint16 = 1501

	// Struck goes with a Hit to everyone who sees the victim, and to the mailbox of an NPC that survives it.
	Struck uint16 = 1510
	// Looted goes with Goods to the player who got them. What a full bag does not take waits until it has room.
	Looted uint16 = 1511
)

// More attributes that combat declares. An NPC gets those that it lacks by its type, from data/npcs.json.
const (
	Experience = "xp"          // a player's, since their last level; told to its owner
	Damage     = "damage"      // of one blow
	Reach      = "reach"       // in cells; told to its owner
	CooldownMS = "cooldown_ms" // between two blows; told to its owner
)

// Potion is the item that heals.
const Potion = "potion"

// AttackOn names an entity in the attacker's scene.
type AttackOn struct {
	Target uint64 `json:"target"`
}

// A Hit is one blow. Health is what the victim has left, and 0 is a death.
type Hit struct {
	Attacker uint64 `json:"attacker"`
	Victim   uint64 `json:"victim"`
	Damage   int64  `json:"damage"`
	Health   int64  `json:"hp"`
}
