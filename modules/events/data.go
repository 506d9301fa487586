package main

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/sheet"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

const maxSpawn = 100 // by one action

// A script is everything in the data files.
type script struct {
	// Night is 0 in a game without a [clock], where it is always day.
	Day, Night time.Duration
	Events     []*event
}

type event struct {
	ID   string
	Maps []string
	// On is "enter", "leave", "kill", "day", "night", "every" or "at", or "" for an event that goes by its conditions alone.
	On       string
	Target   string        // a zone, or an NPC's type
	Count    int64         // of kills
	Time     time.Duration // the period, or the time of day
	If       []condition
	Once     bool
	Cooldown time.Duration
	Actions  []action

	zones []zoneUse
}

// A zoneUse is a zone's name, and the file and line that use it.
type zoneUse struct{ name, place string }

func (e *event) zone(f sheet.Field, name string) string {
	name = f.Name(sheet.Places, name)
	e.zones = append(e.zones, zoneUse{name, f.Place()})
	return name
}

// personal reports whether a player sets the event off.
func (e *event) personal() bool { return e.On == "enter" || e.On == "leave" || e.On == "kill" }

// A condition's Kind is "day", "night", "players", "count" (of NPCs of the type Name) or "player" (their attribute Name).
type condition struct {
	Kind, Name, Operator string
	Number               int64
}

// An action's Kind is its key.
type action struct {
	Kind, Text, Zone string
	Count            int64
	Goods            messages.Goods
}

func readScript(files sheet.Files) (s script, err error) {
	book := sheet.Read(files, "day", "night", "map", "on", "if", "once", "cooldown", "announce", "tell", "give", "spawn", "despawn", "teleport")
	for _, section := range book.Sections {
		clock := section.Value == "clock"
		for _, f := range section.Fields {
			if clock != (f.Key == "day" || f.Key == "night") {
				f.Mistake("day and night go under [clock], and nothing else does")
			}
			spawner := func(other *sheet.Section) bool {
				return strings.EqualFold(other.Value, f.Value) && slices.ContainsFunc(other.Fields, func(f sheet.Field) bool { return f.Key == "spawn" })
			}
			if f.Key == "despawn" && !slices.ContainsFunc(book.Sections, spawner) {
				f.Mistake("despawn needs the ID of an event that spawns, not %q", f.Value)
			}
		}
		if !clock {
			s.Events = append(s.Events, readEvent(section))
		} else if day, night := section.Need("day"), section.Need("night"); day.Value != "" && night.Value != "" {
			s.Day, s.Night = day.Duration(day.Value), night.Duration(night.Value)
		}
	}
	return s, book.Err()
}

func readEvent(s *sheet.Section) *event {
	e := &event{ID: s.Value, Once: s.One("once").Word("yes", "no") == "yes"}
	maps := s.Need("map")
	for _, name := range maps.List() {
		e.Maps = append(e.Maps, maps.Name(sheet.Maps, name))
	}
	if f := s.One("cooldown"); f.Value != "" {
		e.Cooldown = f.Duration(f.Value)
	}
	e.readTrigger(s.One("on"))
	for _, f := range s.Fields {
		switch f.Key {
		case "if":
			e.If = append(e.If, e.readCondition(f))
		case "announce", "tell", "give", "spawn", "despawn", "teleport":
			e.Actions = append(e.Actions, e.readAction(f))
		}
	}
	if e.On == "" && e.If == nil {
		s.Mistake(`[%s] needs a line "on: ..." or "if: ..."`, e.ID)
	}
	if e.Actions == nil {
		s.Mistake("[%s] needs an action: announce, tell, give, spawn, despawn or teleport", e.ID)
	}
	return e
}

func (e *event) readTrigger(f sheet.Field) {
	word, rest, _ := strings.Cut(f.Value, " ")
	switch e.On = strings.ToLower(word); {
	case rest == "" && (e.On == "" || e.On == game.Day || e.On == game.Night):
	case e.On == "enter" || e.On == "leave":
		e.Target = e.zone(f, rest)
	case e.On == "kill":
		e.Count, rest = f.Counted(rest)
		e.Target = f.Name(sheet.Monsters, rest)
	case e.On == "every":
		e.Time = f.Duration(rest)
	case e.On == "at":
		at, err := time.Parse("15:04", rest)
		if err != nil {
			f.Mistake("%q must be a time of day from 00:00 to 23:59", rest)
		}
		e.Time = time.Duration(at.Hour()*60+at.Minute()) * time.Minute
	default:
		f.Mistake("%q is no trigger; use enter ZONE, leave ZONE, kill 3 TYPE, day, night, every 2m or at 18:00", f.Value)
	}
}

func (e *event) readCondition(f sheet.Field) (c condition) {
	if c.Kind = strings.ToLower(f.Value); c.Kind == game.Day || c.Kind == game.Night {
		return c
	}
	cut := max(strings.IndexAny(f.Value, "<>=!"), 0)
	number := strings.TrimLeft(f.Value[cut:], "<>=!")
	c.Operator = strings.TrimSuffix(f.Value[cut:], number)
	c.Kind, c.Name, _ = strings.Cut(strings.TrimSpace(f.Value[:cut]), " ")
	var err error
	c.Number, err = strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	valid := err == nil && slices.Contains([]string{"<", "<=", "=", "!=", ">=", ">"}, c.Operator)
	switch c.Kind = strings.ToLower(c.Kind); {
	case valid && c.Kind == "players" && c.Name == "":
	case valid && c.Kind == "count":
		c.Name = f.Name(sheet.Monsters, c.Name)
	case valid && c.Kind == "player" && c.Name != "" && !strings.Contains(c.Name, " "):
		e.needPlayer(f)
	default:
		f.Mistake("%q is no condition; use day, night, players >= 3, count wolf < 2 or player level >= 2", f.Value)
	}
	return c
}

func (e *event) readAction(f sheet.Field) action {
	a := action{Kind: f.Key, Text: f.Value}
	switch f.Key {
	case "tell":
		e.needPlayer(f)
	case "give":
		e.needPlayer(f)
		f.AddGoods(&a.Goods)
	case "teleport":
		e.needPlayer(f)
		a.Zone = e.zone(f, f.Value)
	case "despawn":
		a.Text = strings.ToLower(f.Value)
	case "spawn":
		what, where, found := strings.Cut(f.Value, " at ")
		if a.Count, what = f.Counted(what); !found || a.Count > maxSpawn {
			f.Mistake(`write it like "spawn: 2 wolf at Bridge", with at most %d`, maxSpawn)
		} else {
			a.Text, a.Zone = f.Name(sheet.Monsters, what), e.zone(f, where)
		}
	}
	return a
}

func (e *event) needPlayer(f sheet.Field) {
	if !e.personal() {
		f.Mistake(`this line is about a player, so [%s] needs "on: enter", "on: leave" or "on: kill"`, e.ID)
	}
}
