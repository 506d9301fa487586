// Package game holds the names, limits and checks that the sample game's modules share.
// Their messages and attributes are in the schema, which is the package messages.
package game

import "time"

// World is the scene without a map that holds realm-wide records, such as parties, guilds and the auction house.
const World = "world"

// Phase is the key in a scene's store that holds Day or Night.
const Phase = "phase"

// The phases.
const (
	Day   = "day"
	Night = "night"
)

// Potion is the item that heals.
const Potion = "potion"

const (
	// Monster is the behaviour that patrols, chases, attacks, goes home and helps its
	// group. It fights with whatever combat gives an NPC of its type.
	Monster = "monster"
	// Villager is the type of the NPC that stands in each zone of kind "giver", and has the zone's name.
	Villager = "villager"
	// Door is the type of the objects that stand in each cell of the dungeon's door, for as long as it is shut.
	Door = "door"
)

const (
	// Battleground names the activity and its template.
	Battleground = "battleground"
	// Red and Blue are its teams, and the names of its zones of kind "base".
	Red  = "red"
	Blue = "blue"
	// Draw is the winner of a battle that nobody won.
	Draw = "draw"
)

// The lengths of texts, in characters.
const (
	MaxName   = 32
	MaxLine   = 300
	MaxLetter = 1000
	MaxNote   = 1000
	// MaxGuildName is of a guild's name.
	MaxGuildName = 24
)

// How near a player must be, in cells.
const (
	TalkRange  = 4
	TradeRange = 10
)

// How many there can be.
const (
	MaxOrder    = 1000 // of an item in one purchase or sale
	MaxParty    = 5
	MaxInvites  = 8 // that one player holds
	MaxFriends  = 50
	MaxAdmirers = 500 // lists of friends that one player is on
	MaxTeamSize = 15
	MaxGuild    = 100 // members, with those who are invited
	MaxBank     = 20  // kinds of item in a guild's bank
)

const (
	// WorldPause is the least time between two of a player's lines to the world.
	WorldPause = 2 * time.Second
	// InvitePatience is how long an invitation to a party stands, and TradePatience a request to trade.
	InvitePatience = time.Minute
	TradePatience  = 20 * time.Second
	// TradePause gives a player the time to see that an offer has shrunk, before a click that was meant for the old one counts.
	TradePause = 3 * time.Second
)
