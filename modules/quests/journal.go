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

// A journal is one player's standing with the quests, for one transaction.
type journal struct {
	tx          *sdk.Tx
	all         catalog
	player      sdk.Entity
	taken, done map[string]int64
	today       int64              // the date in the realm's time zone, as 20300131
	picks       map[*choice]*quest // what chosen has found; show starts afresh
}

func (c catalog) journal(tx *sdk.Tx, player sdk.Entity) journal {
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
	return journal{tx, c, player, read(takenAttribute), read(doneAttribute), today, map[*choice]*quest{}}
}

func (j journal) underWay() catalog {
	return slices.DeleteFunc(slices.Clone(j.all), func(q *quest) bool { return j.taken[q.ID] == 0 })
}

// spent reports whether a quest is done and cannot be repeated yet.
func (j journal) spent(q *quest) bool {
	day := j.done[q.ID]
	return day != 0 && (q.Repeat == "" || q.Repeat == "daily" && day >= j.today)
}

// barred says why the player cannot take a quest, or is "".
func (j journal) barred(q *quest) string {
	switch {
	case j.taken[q.ID] != 0:
		return "you are on that quest already"
	case j.spent(q) && q.Repeat == "daily":
		return "you have done that today; come back tomorrow"
	case j.spent(q):
		return "you have done that quest"
	}
	for _, before := range q.After {
		if j.done[before.ID] == 0 {
			return "first finish " + before.Title
		}
	}
	if rival := j.chosen(q.choice); rival != nil {
		return "you have chosen " + rival.Title + " instead"
	}
	return ""
}

// chosen returns the quest that the player has picked from a choice, or nil.
func (j journal) chosen(c *choice) *quest {
	picked, known := j.picks[c]
	if known || c == nil {
		return picked
	}
	if i := slices.IndexFunc(c.quests, func(q *quest) bool { return j.taken[q.ID] != 0 || j.spent(q) }); i >= 0 {
		picked = c.quests[i]
	}
	j.picks[c] = picked
	return picked
}

func progressKey(q *quest, kind, target string) string { return q.ID + " " + kind + " " + target }

// count notes a deed for every quest under way that wants it.
func (j journal) count(kind, target string) {
	changed, progress := false, j.player.Map(progressAttribute)
	for _, q := range j.underWay() {
		for _, o := range q.Objectives {
			if key := progressKey(q, kind, target); o.Kind == kind && o.Target == target && progress.Int(key) < o.Need {
				progress.SetInt(key, progress.Int(key)+1)
				changed = true
			}
		}
	}
	if changed {
		j.show()
	}
}

// drop ends a quest and forgets its progress, also that of objectives which it no longer has.
func (j journal) drop(q *quest) {
	delete(j.taken, q.ID)
	j.player.Map(takenAttribute).Delete(q.ID)
	for _, entry := range j.player.Map(progressAttribute).Entries() {
		if strings.HasPrefix(entry.Key, q.ID+" ") {
			j.player.Map(progressAttribute).Delete(entry.Key)
		}
	}
}

// view fills in how far the player is with a quest.
func (j journal) view(q *quest) game.Quest {
	v := q.Quest
	v.Objectives, v.Ready = slices.Clone(q.Objectives), j.taken[q.ID] != 0
	for i := range v.Objectives {
		o := &v.Objectives[i]
		if o.Kind == collect {
			o.Have = min(j.player.Map(game.Bag).Int(o.Target), o.Need)
		} else {
			o.Have = min(j.player.Map(progressAttribute).Int(progressKey(q, o.Kind, o.Target)), o.Need)
		}
		v.Ready = v.Ready && o.Have == o.Need
	}
	return v
}

// show brings the attributes that the client draws from up to date.
func (j journal) show() {
	clear(j.picks)
	quests, marks, resting := map[string]string{}, map[string]string{}, false
	for _, q := range j.all {
		if j.barred(q) == "" {
			marks[q.Giver] = "offer"
		}
		resting = resting || q.Repeat == "daily" && j.spent(q)
	}
	for _, q := range j.underWay() {
		v := j.view(q)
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
	here := posts(j.tx)
	maps.DeleteFunc(marks, func(name, _ string) bool { _, stands := here[name]; return !stands })
	replace(j.player.Map(game.Quests), quests)
	replace(j.player.Map(game.QuestMarks), marks)

	if resting {
		now := j.tx.Local()
		midnight := time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location())
		if midnight.Day() == now.Day() { // some countries' clocks skip it
			midnight = midnight.Add(time.Hour)
		}
		j.tx.SetTimer(sdk.Timer{Name: "show", Owner: j.player, At: midnight})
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
