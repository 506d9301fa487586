// Spawns keeps every zone of kind "spawn" stocked with NPCs. A zone's properties are
// all optional: type (the zone's name), count (1), behaviour ("monster"), group (the
// type), respawn (10 seconds), when ("day" or "night") and crowd (a radius).
package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	maxCount    = 1000 // in one zone
	maxRadius   = 8
	maxWarnings = 20
	maxRespawn  = 7 * 24 * 60 * 60
)

func init() {
	sdk.Register("spawns", "1.0.0", func(m *sdk.Module) {
		m.RunOnMirrors()
		m.OnStart(func(tx *sdk.Tx) error {
			warned := 0
			for name, zone := range spawnZones(tx) {
				if _, err := readRule(zone); err != nil && warned < maxWarnings {
					warned++
					m.Warnf("the spawn zone %q on map %s: %v", zone.Name, zone.Map, err)
				}
				if _, set := tx.TimerDue(sdk.Entity{}, name); !set {
					tx.SetTimer(sdk.Timer{Name: name, At: tx.Now(), Every: time.Second})
				}
			}
			return nil
		})
		var zones map[string]sdk.Zone // only a cache: maps never change
		m.OnTimer("zone", func(tx *sdk.Tx, t sdk.Timer) error {
			if zones == nil {
				zones = spawnZones(tx)
			}
			// A zone's den rides in its timer, which outlives a swap and ends with the server, as the NPCs do.
			den, err := sdk.Unmarshal[messages.Den](t.Payload)
			stock(tx, zones[t.Name], den)
			tx.SetTimer(sdk.Timer{Name: t.Name, Every: time.Second, Payload: sdk.Marshal(den)})
			return err
		})
	})
}

// spawnZones lists the scene's spawn zones by the names of their timers.
func spawnZones(tx *sdk.Tx) map[string]sdk.Zone {
	zones := map[string]sdk.Zone{}
	for i, name := range tx.Scene().Maps {
		for _, zone := range tx.ZonesOfKind(name, "spawn") {
			zones[fmt.Sprint("zone:", i, ":", zone.Index)] = zone
		}
	}
	return zones
}

type rule struct {
	spawn          sdk.Spawn
	count, respawn float64
	crowd          sdk.Crowd
	when           string
}

// readRule uses the default for a property that it cannot read, and says so.
func readRule(zone sdk.Zone) (r rule, err error) {
	property := func(name string) string { return strings.TrimSpace(zone.Properties[name]) }
	number := func(name string, usual, most float64) float64 {
		n, bad := strconv.ParseFloat(property(name), 64)
		if bad == nil && n >= 0 && n <= most {
			return n
		} else if property(name) != "" {
			err = fmt.Errorf("%s is %q and must be from 0 to %v; using %v", name, property(name), most, usual)
		}
		return usual
	}
	typ := cmp.Or(property("type"), zone.Name, "npc")
	r.spawn = sdk.Spawn{Type: typ, Name: typ, Map: zone.Map, Behaviour: cmp.Or(property("behaviour"), game.Monster), Group: cmp.Or(property("group"), typ)}
	r.count, r.respawn = number("count", 1, maxCount), number("respawn", 10, maxRespawn)
	r.crowd.Radius = number("crowd", 0, maxRadius)
	if r.when = property("when"); r.when != "" && r.when != "day" && r.when != "night" {
		r.when, err = "", fmt.Errorf("when is %q and must be day or night; spawning at all hours", r.when)
	}
	return r, err
}

func stock(tx *sdk.Tx, zone sdk.Zone, den *messages.Den) {
	r, _ := readRule(zone)
	if r.when != "" && r.when != cmp.Or(tx.Store().Text(game.Phase), "day") {
		r.count = 0
	}
	count, now := int(r.count), tx.Now().UnixMilli()
	for len(den.Places) < count {
		den.Places = append(den.Places, &messages.DenPlace{})
	}
	for i, p := range den.Places {
		npc := tx.Entity(sdk.EntityID(p.Entity))
		there := p.Entity != 0 && npc.Exists()
		if i >= count {
			if there {
				npc.Remove()
			}
			continue
		}
		if p.Entity != 0 && !there {
			p.Entity, p.Due = 0, now+int64(r.respawn*1000)
		}
		if p.Entity == 0 && p.Due <= now {
			// The engine moves a point in a wall to the nearest free cell.
			r.spawn.At = zone.At(tx.Rand().Float64(), tx.Rand().Float64())
			if r.spawn.At == (sdk.Point{}) {
				r.spawn.At.X = 0.1 // the zero Point would be the map's start
			}
			npc = tx.Spawn(r.spawn)
			if r.crowd.Radius > 0 {
				npc.SetCrowd(r.crowd)
			}
			p.Entity, p.Due = uint64(npc.ID()), 0
		}
	}
	den.Places = den.Places[:count]
}

func main() { sdk.Main() }
