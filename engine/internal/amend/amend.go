// Package amend owns an operator's change to a player, which works alike in a scene and on the rows of a player who is offline.
package amend

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/mention"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// ErrChanged refuses an amendment whose player is no longer as it expects.
var ErrChanged = errors.New("the player has changed meanwhile")

// An Amendment is one transaction. The owners of its rows do not count.
type Amendment struct {
	// Operator and Reason are for the ledger.
	Operator, Reason string
	// Set holds rows to write or delete, and Add numbers to add to rows.
	Set, Add []saved.Row
	// If it is Checked, it needs the player's durable rows to be as in Expect.
	Checked bool
	Expect  []saved.Row
	// To, unless empty, is the scene at whose start it puts the player.
	To string
	// Retry gives the posts that wait another try.
	Retry bool
	// Forget holds deleted players, whose names it erases from all rows.
	Forget mention.Set `cbor:",omitempty"`
	// Account says that it is for the rows of the player's account, where Set and Add do not show that.
	Account bool `cbor:",omitempty"`
}

// A Change is one row's.
type Change struct {
	Key      string
	Old, New abi.Value
}

// Row is the row that makes the change.
func (c Change) Row(owner saved.OwnerID) saved.Row {
	name, key, _ := saved.Row{Key: c.Key}.Attribute()
	return saved.AttributeRow(owner, name, key, c.New)
}

// OfAccount reports that it changes an account's attributes. It then changes nothing else.
func (a *Amendment) OfAccount() bool {
	return a.Account || slices.ContainsFunc(slices.Concat(a.Set, a.Add), func(r saved.Row) bool { return r.Is(saved.AccountName) })
}

// Personal reports whether a row is among those that are exported, imported and restored with a player.
// A request to a service is not, since it has gone out for good.
func Personal(r saved.Row) bool {
	return r.Key != saved.PlaceKey && !r.Is(saved.AccountName) && !r.Is(saved.MailedName) && !timer.IsReply(&attr.Entry{Key: r.Key})
}

// Check compares a player's rows with what it expects, but for posts and for the attributes that are not durable.
func (a *Amendment) Check(rows []saved.Row, declared map[string]abi.Attribute) error {
	for _, c := range Compare(a.Expect, rows) {
		if name, _, _ := (saved.Row{Key: c.Key}).Attribute(); name != saved.PostName && declared[name].Keeping == abi.Durable {
			return ErrChanged
		}
	}
	return nil
}

// Changes lists what it does, given the value that each key has.
func (a *Amendment) Changes(value func(key string) abi.Value) (changes []Change, err error) {
	for _, row := range a.Set {
		_, _, v := row.Attribute()
		changes = append(changes, Change{row.Key, value(row.Key), v})
	}
	for _, row := range a.Add {
		_, _, more := row.Attribute()
		c := Change{Key: row.Key, Old: value(row.Key)}
		if c.New, err = sum(c.Old, more); err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	return changes, nil
}

// Forgotten adds to changes what Forget does to one row.
func (a *Amendment) Forgotten(changes []Change, key string, v abi.Value) []Change {
	if left := a.Forget.Erase(key, v); left != v {
		return append(changes, Change{key, v, left})
	}
	return changes
}

// ChangesAmong is Changes for an owner's saved rows.
func (a *Amendment) ChangesAmong(rows []saved.Row) ([]Change, error) {
	changes, err := a.Changes(func(key string) abi.Value { return saved.ValueAmong(rows, key) })
	for i := 0; i < len(rows) && len(a.Forget) > 0; i++ {
		_, _, v := rows[i].Attribute()
		changes = a.Forgotten(changes, rows[i].Key, v)
	}
	return changes, err
}

func sum(old, more abi.Value) (abi.Value, error) {
	switch total := old.Int() + more.Int(); {
	case old.Kind > abi.Float:
		return old, errors.New("the attribute holds no number")
	case old.Kind == abi.Int && more.Kind == abi.Float:
		return old, errors.New("the attribute holds an integer, so add a whole number")
	case old.Kind != abi.Float && more.Kind == abi.Int && total > old.Int() == (more.Int() > 0):
		return abi.IntValue(total), nil
	case old.Kind != abi.Float && more.Kind == abi.Int || math.IsInf(old.Float()+more.Float(), 0):
		return old, fmt.Errorf("%v and %v add up to more than a number holds", old.Any(), more.Any())
	}
	return abi.FloatValue(old.Float() + more.Float()), nil
}

// Compare lists, in key order, the changes that take a player's Personal rows from one state to another.
func Compare(from, to []saved.Row) (changes []Change) {
	both := map[string][2][]byte{}
	for side, rows := range [...][]saved.Row{from, to} {
		for _, row := range rows {
			if values := both[row.Key]; Personal(row) {
				values[side] = row.Value
				both[row.Key] = values
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if values := both[key]; !bytes.Equal(values[0], values[1]) {
			c := Change{Key: key}
			_, _, c.Old = saved.Row{Value: values[0]}.Attribute()
			_, _, c.New = saved.Row{Value: values[1]}.Attribute()
			changes = append(changes, c)
		}
	}
	return changes
}
