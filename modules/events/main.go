// Events turns day to night on the server's clock, and runs the triggers in data/*.txt.
package main

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// Prefixes in the scene's store, each followed by an event's ID and map.
const (
	killsKey = "events/kills/" // since it last fired
	holdsKey = "events/holds/" // present while its conditions hold
)

func init() {
	sdk.Register("events", "1.0.0", func(m *sdk.Module) {
		s, err := readScript(m)
		if err != nil {
			m.Refuse(err)
		}

		warnOfMissingZones := s.warnOfMissingZones(m)
		m.OnJob("orphans", func(_ *sdk.Tx, item sdk.Item) error {
			npc := item.Entity
			if id, spawned := spawnerOf(npc); spawned && !slices.Contains(s.find(id).spawns(), npc.Info().Type) {
				npc.Remove()
			}
			return nil
		}, nil)
		m.OnStart(func(tx *sdk.Tx) error {
			if _, set := tx.TimerDue(sdk.Entity{}, "clock"); !set && len(tx.Scene().Maps) > 0 {
				tx.SetTimer(sdk.Timer{Name: "clock", At: tx.Now(), Every: time.Second})
			}
			warnOfMissingZones(tx)
			tx.StartJob(sdk.Job{Name: "orphans", NPCs: true})
			return nil
		})
		m.OnTimer("clock", s.tick)
		m.OnSceneEnter(func(tx *sdk.Tx, player sdk.Entity) error {
			if outdoors(tx) {
				messages.Player(player).SetPhase(s.phase(tx))
			}
			return nil
		})
		m.OnSceneLeave(func(_ *sdk.Tx, player sdk.Entity) error { messages.Player(player).DeletePhase(); return nil })

		m.OnZoneEnter(s.onZone("enter"))
		m.OnZoneLeave(s.onZone("leave"))
		sdk.Handle(m, s.killed)
		m.OnTimer("fire", func(tx *sdk.Tx, t sdk.Timer) error {
			id, mapName, _ := strings.Cut(string(t.Payload), "/")
			if e := s.find(id); e != nil && slices.Contains(tx.Scene().Maps, mapName) {
				s.fire(tx, e, mapName, t.Owner)
			}
			return nil
		})
	})
}

// trigger fires an event in a transaction of its own, so that a failing action cannot undo a kill or stop the clock.
// Each timer has a name of its own, or a second kill in the same tick would replace the first one's.
func trigger(tx *sdk.Tx, e *event, mapName string, player sdk.Entity) {
	name := "fire:" + strconv.FormatUint(tx.Rand().Uint64(), 36)
	tx.SetTimer(sdk.Timer{Name: name, Owner: player, At: tx.Now(), Payload: []byte(e.ID + "/" + mapName)})
}

func (s script) find(id string) *event {
	if i := slices.IndexFunc(s.Events, func(e *event) bool { return e.ID == id }); i >= 0 {
		return s.Events[i]
	}
	return nil
}

func outdoors(tx *sdk.Tx) bool { return tx.Scene().Template == "" }

// phase follows from the time alone, so all scenes agree, and a restart changes nothing.
func (s script) phase(tx *sdk.Tx) string {
	if s.Night > 0 && tx.Now().UnixMilli()%(s.Day+s.Night).Milliseconds() >= s.Day.Milliseconds() {
		return game.Night
	}
	return game.Day
}

// tick runs each second. Its timer carries the time of the one before.
func (s script) tick(tx *sdk.Tx, t sdk.Timer) error {
	now := tx.Now().UnixMilli()
	before, err := strconv.ParseInt(string(t.Payload), 10, 64)
	if err != nil {
		before = now
	}
	tx.SetTimer(sdk.Timer{Name: t.Name, Every: time.Second, Payload: strconv.AppendInt(nil, now, 10)})

	phase := s.phase(tx)
	turned := outdoors(tx) && phase != tx.Store().Text(game.Phase)
	if turned {
		tx.Store().SetText(game.Phase, phase)
		for _, player := range tx.Find(sdk.Area{}, sdk.Player, 0) {
			messages.Player(player).SetPhase(phase)
		}
		sdk.Announce(tx, sdk.Entity{}, &messages.PhaseChanged{Phase: phase})
	}

	passed := func(period, shift time.Duration) bool {
		return (now+shift.Milliseconds())/period.Milliseconds() > (before+shift.Milliseconds())/period.Milliseconds()
	}
	_, offset := tx.Local().Zone()
	for _, e := range s.Events {
		for _, name := range e.Maps {
			if slices.Contains(tx.Scene().Maps, name) && (e.On == phase && turned ||
				e.On == "every" && passed(e.Time, 0) ||
				e.On == "at" && passed(24*time.Hour, time.Duration(offset)*time.Second-e.Time) ||
				e.On == "" && s.cameTrue(tx, e, name)) {
				trigger(tx, e, name, sdk.Entity{})
			}
		}
	}
	return nil
}

// cameTrue reports whether an event's conditions hold now, and did not a second ago.
func (s script) cameTrue(tx *sdk.Tx, e *event, mapName string) bool {
	key := holdsKey + e.ID + "/" + mapName
	held, holds := tx.Store().Has(key), s.holds(tx, e, mapName, sdk.Entity{})
	if holds && !held {
		tx.Store().SetInt(key, 1)
	} else if held && !holds {
		tx.Store().Delete(key)
	}
	return holds && !held
}

func (s script) onZone(on string) func(*sdk.Tx, sdk.ZoneEvent) error {
	return func(tx *sdk.Tx, ev sdk.ZoneEvent) error {
		// Being placed does not count, or two teleports could bounce a player for ever.
		for _, e := range s.Events {
			if e.On == on && e.Target == ev.Zone.Name && slices.Contains(e.Maps, ev.Zone.Map) && !ev.Placed && ev.Entity.Player() != 0 {
				s.fire(tx, e, ev.Zone.Map, ev.Entity) // now, since a warp takes the player away before any timer
			}
		}
		return nil
	}
}

func (s script) killed(tx *sdk.Tx, msg sdk.Message, death *messages.Killed) error {
	killer := msg.Subject.Info()
	for _, e := range s.Events {
		if e.On == "kill" && e.Target == death.Type && killer.Player != 0 && slices.Contains(e.Maps, killer.Map) {
			key := killsKey + e.ID + "/" + killer.Map
			kills := tx.Store().Int(key) + 1
			if kills >= e.Count {
				kills = 0
				trigger(tx, e, killer.Map, msg.Subject)
			}
			tx.Store().SetInt(key, kills)
		}
	}
	return nil
}

func main() { sdk.Main() }
