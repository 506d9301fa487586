package game

// Villager is the type of the NPC that stands in each zone of kind "giver", and has the zone's name.
const Villager = "villager"

// TalkRange is how near a player must be to talk to a villager, or to take or hand in a quest, in cells.
const TalkRange = 4

// The messages of quests.
const (
	// Talk is sent by a client, with a TalkTo.
	Talk uint16 = 1700
	// Talked answers it with a Dialog.
	Talked uint16 = 1701
	// QuestAccept and QuestHandIn are sent by a client near the quest's villager, and QuestAbandon anywhere, with a QuestID.
	QuestAccept  uint16 = 1702
	QuestHandIn  uint16 = 1703
	QuestAbandon uint16 = 1704
	// QuestAccepted and QuestDone answer the first two with the Quest. In QuestDone, its Text is the villager's thanks.
	QuestAccepted uint16 = 1705
	QuestDone     uint16 = 1706
)

// A player's map attributes that show their quests.
const (
	// Quests maps the ID of each quest under way to the Quest, as JSON.
	Quests = "quests"
	// QuestMarks maps a villager's name to what to draw above them: "ready" (a quest
	// can be handed in), "talk" (an objective) or "offer".
	QuestMarks = "quest_marks"
)

// TalkTo names a villager.
type TalkTo struct {
	Entity uint64 `json:"entity"`
}

// A QuestID names a quest.
type QuestID struct {
	Quest string `json:"quest"`
}

// A Dialog is what a villager has for one player.
type Dialog struct {
	Entity uint64 `json:"entity"`
	Name   string `json:"name"`
	Text   string `json:"text,omitempty"`
	// Offers can be accepted. Active are under way and end here: those that are Ready can be handed in.
	Offers []Quest `json:"offers,omitempty"`
	Active []Quest `json:"active,omitempty"`
}

// A Quest is a quest as one player sees it. Clients must show its texts as plain text.
type Quest struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Text  string `json:"text,omitempty"`
	// HandIn is the name of the villager who pays.
	HandIn     string      `json:"hand_in"`
	Objectives []Objective `json:"objectives,omitempty"`
	Reward     Goods       `json:"reward,omitzero"`
	// Repeat is "always" or "daily", or empty for a quest that is done once.
	Repeat string `json:"repeat,omitempty"`
	// Choice is shared by quests of which a player can do only one.
	Choice string `json:"choice,omitempty"`
	Ready  bool   `json:"ready,omitempty"`
}

// An Objective is one part of a quest. Its Kind is "talk", "kill", "collect" or "reach", and
// its Target a villager's name, an NPC's type, an item or a zone's name.
type Objective struct {
	Kind   string `json:"kind"`
	Target string `json:"target"`
	Have   int64  `json:"have"`
	Need   int64  `json:"need"`
}
