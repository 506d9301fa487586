// Package saved owns saved state as the store sees it: rows, posts, the batches that carry
// them, and how far the store has got with one scene's batches.
package saved

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The engine keeps its own state in attributes whose names start with $, so that
// one mechanism undoes, holds back, saves and carries all of it.
const (
	StoreName  = "$kv"
	TimerName  = "$timer"
	SchemaName = "$schema"
	PostName   = "$post"
	PlaceName  = "$place"
	GroupName  = "$groups"
	// AccountName holds the attributes of a player's account, and is saved as the account's rows.
	AccountName = abi.AccountAttribute
	// MailedName is the ID of the last post to everyone that the player has been given.
	MailedName = "$mailed"
)

// An OwnerID names whose saved rows these are: "p:" and a player's ID, "s:" and
// a scene's name, or another prefix for the engine's own records.
type OwnerID string

// PlayerOwner is the owner of a player's rows.
func PlayerOwner(id uint64) OwnerID { return OwnerID("p:" + strconv.FormatUint(id, 10)) }

// AccountOwner is the owner of an account's rows.
func AccountOwner(id uint64) OwnerID { return OwnerID("a:" + strconv.FormatUint(id, 10)) }

// RealmOwner is the owner of what operators have set up for the whole realm.
const RealmOwner OwnerID = "r:"

// RequestsOwner holds a copy of each durable request that an instance waits for, under the instance's name.
const RequestsOwner OwnerID = "r:requests"

// SceneOwner is the owner of a permanent scene's rows.
func SceneOwner(name string) OwnerID { return OwnerID("s:" + name) }

// Player is the owner's player ID, if it is a player.
func (o OwnerID) Player() (uint64, bool) { return o.number("p:") }

// Account is the owner's account ID, if it is an account.
func (o OwnerID) Account() (uint64, bool) { return o.number("a:") }

func (o OwnerID) number(prefix string) (uint64, bool) {
	digits, ok := strings.CutPrefix(string(o), prefix)
	id, err := strconv.ParseUint(digits, 10, 64)
	return id, ok && err == nil
}

// Scene is the owner's scene name, if it is a scene.
func (o OwnerID) Scene() (string, bool) { return strings.CutPrefix(string(o), "s:") }

// A Row is one saved value. Key is an attribute's name, NUL, and the key within a map
// attribute. Both it and Value are arbitrary bytes. In a Batch, a nil Value deletes the row.
type Row struct {
	Owner OwnerID `json:"owner"`
	Key   string  `json:"key"`
	Value []byte  `json:"value"`
}

// AttributeRow is the row that holds an attribute, or one key of it. A value of kind None deletes it.
func AttributeRow(owner OwnerID, name, key string, v abi.Value) Row {
	row := Row{Owner: owner, Key: name + "\x00" + key}
	if v.Kind != abi.None {
		var w abi.Writer
		row.Value = w.Value(v).Done()
	}
	return row
}

// Attribute reads a row as an attribute.
func (r Row) Attribute() (name, key string, v abi.Value) {
	name, key, _ = strings.Cut(r.Key, "\x00")
	fields := abi.Fields(r.Value)
	return name, key, fields.Value()
}

// Is reports whether the row belongs to an attribute.
func (r Row) Is(name string) bool {
	return len(r.Key) > len(name) && r.Key[len(name)] == 0 && r.Key[:len(name)] == name
}

// OfGame reports a row of a player or an account that is more than the engine's bookkeeping.
func (r Row) OfGame() bool {
	_, isPlayer := r.Owner.Player()
	_, isAccount := r.Owner.Account()
	return (isPlayer || isAccount) && r.Key != PlaceKey && !r.Is(MailedName)
}

// ValueAmong is the value of a key among rows.
func ValueAmong(rows []Row, key string) (v abi.Value) {
	if i := slices.IndexFunc(rows, func(r Row) bool { return r.Key == key }); i >= 0 {
		_, _, v = rows[i].Attribute()
	}
	return v
}

// Schemas reads each module's schema number from a player's rows. A module that is not listed is at 0.
func Schemas(rows []Row) map[string]uint32 {
	schemas := map[string]uint32{}
	for _, row := range rows {
		if name, module, v := row.Attribute(); name == SchemaName {
			schemas[module] = uint32(v.Int())
		}
	}
	return schemas
}

// Attributes lists what modules have stored in rows, with a key of a map attribute as "name/key".
// A scene's store is listed by its keys.
func Attributes(rows []Row) map[string]any {
	attributes := map[string]any{}
	for _, row := range rows {
		switch name, key, v := row.Attribute(); {
		case name == StoreName:
			attributes[key] = v.Any()
		case strings.HasPrefix(name, "$") && name != AccountName:
		case key == "":
			attributes[name] = v.Any()
		default:
			attributes[name+"/"+key] = v.Any()
		}
	}
	return attributes
}

// A Batch is saved whole or not at all, after every batch before it. Saving it
// twice in a row is the same as saving it once. An empty one is only a barrier.
type Batch struct {
	Rows  []Row
	Posts []Post
	// Transfers count only in a realm of several nodes.
	Transfers []Transfer
	// Ledger holds a scene's transactions, as package ledger writes them.
	Ledger []byte
	// Any other batch is entered in the ledger by the store, if it gives a Reason.
	Reason, Operator string
}

// A Store saves batches off the tick.
type Store interface {
	// Commit takes over the batch and returns at once. It never gives up: done,
	// unless nil, is called when the batch is safe, in the order of the commits,
	// and must not block.
	Commit(b Batch, done func())
	// Down is the reason why commits are not going through, or nil. It is cheap.
	Down() error
}
