package main

import (
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// firedKey is a prefix in the scene's store: when an event that is about no player last fired, in Unix milliseconds.
const firedKey = "events_fired/"

// fire runs an event's actions, if its conditions and limits allow. player is zero unless the event is personal.
func (s script) fire(tx *sdk.Tx, e *event, mapName string, player sdk.Entity) {
	if e.personal() != (player.ID() != 0) || !s.holds(tx, e, mapName, player) || !takeTurn(tx, e, mapName, player) {
		return
	}
	for _, a := range e.Actions {
		switch a.Kind {
		case "announce":
			for _, listener := range tx.Find(sdk.WholeMap(mapName), sdk.Player, 0) {
				sdk.Send(listener, &messages.Announced{Text: a.Text})
			}
		case "tell":
			sdk.Send(player, &messages.Announced{Text: a.Text})
		case "give": // a post waits for room in a full bag
			sdk.PostToPlayer(tx, player.Player(), (*messages.Give)(&a.Goods))
			sdk.Send(player, &messages.Announced{Text: "You receive " + a.Text + ".", Goods: &a.Goods})
		case "teleport":
			if zone, found := tx.ZoneNamed(mapName, a.Zone); found {
				player.Teleport(sdk.Place{Map: mapName, At: zone.Center()})
			}
		case "spawn":
			spawn(tx, e, a, mapName)
		case "despawn":
			despawn(tx, s.find(a.Text))
		}
	}
}

func (s script) holds(tx *sdk.Tx, e *event, mapName string, player sdk.Entity) bool {
	return !slices.ContainsFunc(e.If, func(c condition) bool {
		var n int64
		switch c.Kind {
		case game.Day, game.Night:
			return c.Kind != s.phase(tx)
		case "players":
			n = int64(len(tx.Find(sdk.WholeMap(mapName), sdk.Player, 0)))
		case "count": // one more than the number settles any comparison
			n = int64(len(tx.Find(sdk.OfType(mapName, c.Name), sdk.NPC, int(max(c.Number, 0)+1))))
		case "player":
			name, key, inMap := strings.Cut(c.Name, "/")
			if n = player.Int(name); inMap {
				n = player.Map(name).Int(key)
			}
		}
		return !c.accepts(n)
	})
}

func (c condition) accepts(n int64) bool {
	switch {
	case c.Operator == "!=":
		return n != c.Number
	case n < c.Number:
		return c.Operator[0] == '<'
	case n > c.Number:
		return c.Operator[0] == '>'
	}
	return strings.HasSuffix(c.Operator, "=")
}

// takeTurn reports whether once and cooldown let the event fire, and notes that it does.
func takeTurn(tx *sdk.Tx, e *event, mapName string, player sdk.Entity) bool {
	if !e.Once && e.Cooldown == 0 {
		return true
	}
	get, set, key := tx.Store().Int, tx.Store().SetInt, firedKey+e.ID+"/"+mapName
	if e.personal() {
		fired := messages.Player(player).EventsFired()
		get, set, key = fired.Get, fired.Set, e.ID
	}
	now := tx.Now().UnixMilli()
	if last := get(key); last != 0 && (e.Once || now < last+e.Cooldown.Milliseconds()) {
		return false
	}
	set(key, now)
	return true
}

// spawn only makes up the number, so that an event which repeats cannot flood the map.
func spawn(tx *sdk.Tx, e *event, a action, mapName string) {
	zone, found := tx.ZoneNamed(mapName, a.Zone)
	if !found {
		return
	}
	mark := e.ID + "/" + a.Text + "/" + a.Zone
	others := func(npc sdk.Entity) bool { return messages.Monster(npc).SpawnedBy() != mark }
	present := slices.DeleteFunc(tx.Find(sdk.OfType(mapName, a.Text), sdk.NPC, 0), others)
	for range int(a.Count) - len(present) {
		at := zone.At(tx.Rand().Float64(), tx.Rand().Float64())
		npc := tx.Spawn(sdk.Spawn{Type: a.Text, Name: a.Text, Map: mapName, At: at, Behaviour: game.Monster, Group: e.ID})
		messages.Monster(npc).SetSpawnedBy(mark)
	}
}

// spawnerOf returns the ID of the event that has spawned an NPC.
func spawnerOf(npc sdk.Entity) (id string, spawned bool) {
	id, _, spawned = strings.Cut(messages.Monster(npc).SpawnedBy(), "/")
	return id, spawned
}

// despawn removes the NPCs that an event has spawned.
func despawn(tx *sdk.Tx, e *event) {
	for _, typ := range e.spawns() {
		for _, npc := range tx.Find(sdk.OfType("", typ), sdk.NPC, 0) {
			if id, _ := spawnerOf(npc); id == e.ID {
				npc.Remove()
			}
		}
	}
}

// spawns lists the types of NPC that an event spawns. One that is nil spawns none.
func (e *event) spawns() (types []string) {
	if e == nil {
		return nil
	}
	for _, a := range e.Actions {
		if a.Kind == "spawn" {
			types = append(types, a.Text)
		}
	}
	return types
}

// warnOfMissingZones returns a handler that catches what set-up cannot: a zone that is in [names], but not on the
// event's map. Each event is checked in a transaction of its own, since a map may have very many zones.
func (s script) warnOfMissingZones(m *sdk.Module) func(*sdk.Tx) {
	m.OnTimer("check", func(tx *sdk.Tx, t sdk.Timer) error {
		e := s.find(string(t.Payload))
		for _, mapName := range tx.Scene().Maps {
			if e == nil || !slices.Contains(e.Maps, mapName) {
				continue
			}
			for _, use := range e.zones {
				if _, found := tx.ZoneNamed(mapName, use.name); !found {
					m.Warnf("%s: the map %s has no zone %q", use.place, mapName, use.name)
				}
			}
		}
		return nil
	})
	return func(tx *sdk.Tx) {
		here := func(mapName string) bool { return slices.Contains(tx.Scene().Maps, mapName) }
		var wait time.Duration
		for _, e := range s.Events {
			if len(e.zones) > 0 && slices.ContainsFunc(e.Maps, here) {
				tx.SetTimer(sdk.Timer{Name: "check:" + e.ID, After: wait, Payload: []byte(e.ID)})
				wait += 20 * time.Millisecond
			}
		}
	}
}
