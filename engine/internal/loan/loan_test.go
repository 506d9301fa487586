package loan

import (
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func keys(rows []saved.Row) (list []string) {
	for _, r := range rows {
		name, key, _ := r.Attribute()
		list = append(list, name+"/"+key)
	}
	return list
}

func TestCarriedCountsLeaveHomeAndCopiedAttributesStay(t *testing.T) {
	entities := entity.NewTable()
	attrs := attr.NewTable(entities, saved.NewGate(nil, entities, 1))
	attrs.Add(entity.Scene, "", nil, 0)
	player := entities.Add(entity.Info{Kind: abi.Player})
	attrs.Add(player, "p:1", nil, 0)
	attrs.Declare(map[string]abi.Attribute{"bag": {Name: "bag", Keeping: abi.Durable}})
	attrs.Begin()
	attrs.Write(player, "level", "", abi.IntValue(3))
	attrs.Write(player, "bag", "potion", abi.IntValue(2))
	attrs.Write(player, "bag", "sword", abi.IntValue(1))
	attrs.Commit(false)

	attrs.Begin()
	attrs.Write(player, saved.TimerName, timer.Key("rank", timer.ReplyTag, "1"), abi.BytesValue([]byte("pending")))
	lent := Pack(attrs, &txn.Tx{}, player, Terms{Attributes: []Selector{"level"}, Carry: []Selector{"bag[potion]"}})
	if !slices.Equal(keys(lent.Rows), []string{"bag/potion", "level/"}) || !slices.Equal(keys(lent.Carried), []string{"bag/potion"}) {
		t.Errorf("out go %q, of which %q are carried", keys(lent.Rows), keys(lent.Carried))
	}
	if !slices.Equal(keys(lent.Undo), []string{"bag/potion"}) || !attrs.Find(player, "bag", "potion").Deleted() || attrs.Find(player, "level", "").Deleted() {
		t.Errorf("an undo would restore %q", keys(lent.Undo))
	}
}
