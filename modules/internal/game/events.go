package game

// The values of Phase. A player outside an instance also has it, as an attribute of that name.
const (
	Day   = "day"
	Night = "night"
)

// Announced is sent to clients with an Announcement.
const Announced uint16 = 1800

// An Announcement is a line of news, to be shown as plain text.
type Announcement struct {
	Text string `json:"text"`
	// Goods are what the event has given to this player.
	Goods Goods `json:"goods,omitzero"`
}
