// Warps carries a player who walks into a zone of kind "warp" to the cell that
// its properties dest_map, dest_x and dest_y name, in this scene or another.
package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk"
)

const maxWarnings = 20

func init() {
	sdk.Register("warps", "1.0.0", func(m *sdk.Module) {
		m.OnStart(func(tx *sdk.Tx) error {
			warned := 0
			for _, name := range tx.Scene().Maps {
				for _, zone := range tx.ZonesOfKind(name, "warp") {
					if _, err := destination(tx, zone); err != nil && warned < maxWarnings {
						warned++
						m.Warnf("the warp %q on map %s leads nowhere: %v", zone.Name, name, err)
					}
				}
			}
			return nil
		})
		m.OnZoneEnter(func(tx *sdk.Tx, ev sdk.ZoneEvent) error {
			// Landing in a warp does not count, or two that face each other would never let go.
			if ev.Zone.Kind != "warp" || ev.Placed || ev.Entity.Player() == 0 {
				return nil
			}
			if to, err := destination(tx, ev.Zone); err == nil {
				ev.Entity.Teleport(to)
			}
			return nil
		})
	})
}

func destination(tx *sdk.Tx, warp sdk.Zone) (sdk.Place, error) {
	to, scene := sdk.Place{Map: warp.Properties["dest_map"]}, tx.Scene()
	known := func(name string) bool {
		return slices.Contains(scene.Maps, name) || slices.Contains(scene.RealmMaps, name)
	}
	if dot := strings.LastIndexByte(to.Map, '.'); dot > 0 && !known(to.Map) {
		to.Map = to.Map[:dot] // designers often give the file's name
	}
	if !known(to.Map) {
		return to, fmt.Errorf("the game has no map %q", warp.Properties["dest_map"])
	}
	var err error
	to.At, err = middle(warp.Properties["dest_x"], warp.Properties["dest_y"])
	return to, err
}

// maxSide is the most cells that a scene's map has on a side.
const maxSide = 4096

// middle is the middle of the cell that a designer named.
func middle(column, row string) (sdk.Point, error) {
	x, errX := strconv.ParseFloat(strings.TrimSpace(column), 64)
	y, errY := strconv.ParseFloat(strings.TrimSpace(row), 64)
	if errX != nil || errY != nil || !(min(x, y) >= 0 && max(x, y) < maxSide) {
		return sdk.Point{}, fmt.Errorf("dest_x and dest_y must be a cell, not %q and %q", column, row)
	}
	return sdk.Point{X: math.Floor(x) + 0.5, Y: math.Floor(y) + 0.5}, nil
}

func main() { sdk.Main() }
