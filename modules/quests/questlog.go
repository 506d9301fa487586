package main

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// A player's saved map attributes. Their keys are names, never positions in a file,
// and nothing tidies them: so quests can be reordered, taken out and put back.
const (
	takenAttribute    = "quest_taken"    // quest ID: 1, while it is under way
	doneAttribute     = "quest_done"     // quest ID: the day that it was last handed in
	progressAttribute = "quest_progress" // "ID kind target": a count
)

const maxTaken = 20

// A questLog is one player's standing with the quests, for one transaction.
type questLog struct {
	tx          *sdk.Tx
	all         catalog
	player      sdk.Entity
	taken, done map[string]int64
	today       int64              // the date in the realm's time zone, as 20300131
	picks       map[*choice]*quest // what chosen has found; show starts afresh
}

func (c catalog) questLog(tx *sdk.Tx, player sdk.Entity) questLog {
	read := func(name string) map[string]int64 {
		entries := player.Map(name).Entries()
		counts := make(map[string]int64, len(entries))
		for _, entry := range entries {
			counts[entry.Key] = entry.Int()
		}
		return counts
	}
	year, month, day := tx.Local().Date()
	today := int64(year*10000 + int(month)*100 + day)
	return questLog{tx, c, player, read(takenAttribute), read(doneAttribute), today, map[*choice]*quest{}}
}

func (l questLog) underWay() catalog {
	return slices.DeleteFunc(slices.Clone(l.all), func(q *quest) bool { return l.taken[q.ID] == 0 })
}

// spent reports whether a quest is done and cannot be repeated yet.
func (l questLog) spent(q *quest) bool {
	day := l.done[q.ID]
	return day != 0 && (q.Repeat == "" || q.Repeat == "daily" && day >= l.today)
}

// barred says why the player cannot take a quest, or is "".
func (l questLog) barred(q *quest) string {
	switch {
	case l.taken[q.ID] != 0:
		return "you are on that quest already"
	case l.spent(q) && q.Repeat == "daily":
		return "you have done that today; come back tomorrow"
	case l.spent(q):
		return "you have done that quest"
	}
	for _, before := range q.After {
		if l.done[before.ID] == 0 {
			return "first finish " + before.Title
		}
	}
	if rival := l.chosen(q.choice); rival != nil {
		return "you have chosen " + rival.Title + " instead"
	}
	return ""
}

// chosen returns the quest that the player has picked from a choice, or nil.
func (l questLog) chosen(c *choice) *quest {
	picked, known := l.picks[c]
	if known || c == nil {
		return picked
	}
	if i := slices.IndexFunc(c.quests, func(q *quest) bool { return l.taken[q.ID] != 0 || l.spent(q) }); i >= 0 {
		picked = c.quests[i]
	}
	l.picks[c] = picked
	return picked
}

func progressKey(q *quest, kind, target string) string { return q.ID + " " + kind + " " + target }

// count notes a deed for every quest under way that wants it.
func (l questLog) count(kind, target string) {
	changed, progress := false, l.player.Map(progressAttribute)
	for _, q := range l.underWay() {
		for _, o := range q.Objectives {
			if key := progressKey(q, kind, target); o.Kind == kind && o.Target == target && progress.Int(key) < o.Need {
				progress.SetInt(key, progress.Int(key)+1)
				changed = true
			}
		}
	}
	if changed {
		l.show()
	}
}

// drop ends a quest and forgets its progress, also that of objectives which it no longer has.
func (l questLog) drop(q *quest) {
	delete(l.taken, q.ID)
	l.player.Map(takenAttribute).Delete(q.ID)
	for _, entry := range l.player.Map(progressAttribute).Entries() {
		if strings.HasPrefix(entry.Key, q.ID+" ") {
			l.player.Map(progressAttribute).Delete(entry.Key)
		}
	}
}

// view fills in how far the player is with a quest.
func (l questLog) view(q *quest) game.Quest {
	v := q.Quest
	v.Objectives, v.Ready = slices.Clone(q.Objectives), l.taken[q.ID] != 0
	for i := range v.Objectives {
		o := &v.Objectives[i]
		if o.Kind == collect {
			o.Have = min(l.player.Map(game.Bag).Int(o.Target), o.Need)
		} else {
			o.Have = min(l.player.Map(progressAttribute).Int(progressKey(q, o.Kind, o.Target)), o.Need)
		}
		v.Ready = v.Ready && o.Have == o.Need
	}
	return v
}

// show brings the attributes that the client draws from up to date.
func (l questLog) show() {
	clear(l.picks)
	quests, marks, resting := map[string]string{}, map[string]string{}, false
	for _, q := range l.all {
		if l.barred(q) == "" {
			marks[q.Giver] = "offer"
		}
		resting = resting || q.Repeat == "daily" && l.spent(q)
	}
	for _, q := range l.underWay() {
		v := l.view(q)
		quests[q.ID] = string(typed.Encode(v))
		for _, o := range v.Objectives {
			if o.Kind == talk && o.Have == 0 && marks[o.Target] != "ready" {
				marks[o.Target] = talk
			}
		}
		if v.Ready {
			marks[q.HandIn] = "ready"
		}
	}
	here := posts(l.tx)
	maps.DeleteFunc(marks, func(name, _ string) bool { _, stands := here[name]; return !stands })
	replace(l.player.Map(game.Quests), quests)
	replace(l.player.Map(game.QuestMarks), marks)

	if resting {
		now := l.tx.Local()
		midnight := time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location())
		if midnight.Day() == now.Day() { // some countries' clocks skip it
			midnight = midnight.Add(time.Hour)
		}
		l.tx.SetTimer(sdk.Timer{Name: "show", Owner: l.player, At: midnight})
	}
}

// replace makes a map attribute hold exactly these texts, and writes only what differs.
func replace(m sdk.Map, texts map[string]string) {
	for _, old := range m.Entries() {
		if text, kept := texts[old.Key]; !kept {
			m.Delete(old.Key)
		} else if text == old.Text() {
			delete(texts, old.Key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		m.SetText(key, texts[key])
	}
}
