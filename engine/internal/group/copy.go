package group

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Copy lists the changes that make a scene's groups from nothing.
func (d *Directory) Copy(scene string) []request.GroupChange {
	d.lock()
	defer d.mu.Unlock()
	return d.list(scene)
}

func (d *Directory) list(scene string) (changes []request.GroupChange) {
	for _, name := range slices.Sorted(maps.Keys(d.byScene[scene])) {
		g := d.byScene[scene][name]
		add := func(part abi.GroupPart, key string, v abi.Value) {
			changes = append(changes, request.GroupChange{Group: name, Part: part, Key: key, Value: v})
		}
		for _, player := range slices.Sorted(maps.Keys(g.members)) {
			add(abi.GroupMember, strconv.FormatUint(player, 10), abi.IntValue(1))
		}
		for _, attribute := range slices.Sorted(maps.Keys(g.shares)) {
			add(abi.GroupShare, attribute, abi.IntValue(1))
		}
		for _, told := range slices.Sorted(maps.Keys(g.told)) {
			if key, isValue := strings.CutPrefix(told, protocol.GroupValueKey); isValue {
				add(abi.GroupValue, key, g.told[told])
			}
		}
	}
	return changes
}

// Replace makes a scene's groups those of a Copy. Members are told only what differs.
func (d *Directory) Replace(scene string, changes []request.GroupChange) {
	d.lock()
	defer d.mu.Unlock()
	kept := map[request.GroupChange]bool{}
	for _, c := range changes {
		c.Value = abi.Value{}
		kept[c] = true
	}
	for _, c := range d.list(scene) {
		if c.Value = (abi.Value{}); !kept[c] {
			d.change(scene, "", c)
		}
	}
	for _, c := range changes {
		d.change(scene, "", c)
	}
}
