package request

import (
	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Question asks for something that lies outside the scene. One of Query, Players and Group is set.
type Question struct {
	// Serial comes back with the answer.
	Serial uint64

	Index string
	Query *index.Query

	Players *Players
	Group   *Group
}

// Players asks for some attributes of the players of some IDs, and of one of a Name.
type Players struct {
	IDs        []uint64
	Name       string
	Attributes []string
}

// An Answer is what a question has come to.
type Answer struct {
	Page    index.Page `cbor:",omitzero"`
	Players []Profile  `cbor:",omitempty"`
	// Failure says why there is no answer. It is a Mistake of the module's, or else worth another try.
	Failure string `cbor:",omitempty"`
	Mistake bool   `cbor:",omitempty"`
}

// A Profile is a player as a question has found them.
type Profile struct {
	ID         uint64
	Name       string
	Online     bool
	Attributes []Attribute
}

// An Attribute is a plain one, or one Key of a map attribute.
type Attribute struct {
	Name, Key string
	Value     abi.Value
}

// A Group is known by its Name and the Scene that keeps it.
type Group struct{ Scene, Name string }

// GroupChange is a write to one part of a group of the asking scene.
type GroupChange struct {
	Group string
	Part  abi.GroupPart
	Key   string
	Value abi.Value
}

// GroupSend takes a notice to the clients of a group's members.
type GroupSend struct {
	Group  Group
	Notice *Notice
}

// Shared is the value of a player's attribute that a group shares.
type Shared struct {
	Player uint64
	Attribute
}
