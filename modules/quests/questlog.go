package main

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

const maxTaken = 20

// A questLog is one player's standing with the quests, for one transaction.
type questLog struct {
	tx     *sdk.Tx
	all    catalog
	player messages.Player
	taken  map[string]bool
	done   map[string]int64
	today  int64              // the date in the realm's time zone, as 20300131
	picks  map[*choice]*quest // what chosen has found; show starts afresh
}

func (c catalog) questLog(tx *sdk.Tx, e sdk.Entity) questLog {
	player := messages.Player(e)
	taken, done := maps.Collect(player.QuestTaken().All()), maps.Collect(player.QuestDone().All())
	year, month, day := tx.Local().Date()
	today := int64(year*10000 + int(month)*100 + day)
	return questLog{tx, c, player, taken, done, today, map[*choice]*quest{}}
}

func (l questLog) underWay() catalog {
	return slices.DeleteFunc(slices.Clone(l.all), func(q *quest) bool { return !l.taken[q.ID] })
}

// spent reports whether a quest is done and cannot be repeated yet.
func (l questLog) spent(q *quest) bool {
	day := l.done[q.ID]
	return day != 0 && (q.Repeat == "" || q.Repeat == "daily" && day >= l.today)
}

// barred says why the player cannot take a quest, or is nil.
func (l questLog) barred(q *quest) error {
	switch {
	case l.taken[q.ID]:
		return messages.RefusalOnQuest
	case l.spent(q) && q.Repeat == "daily":
		return messages.RefusalDoneToday
	case l.spent(q):
		return messages.RefusalDone
	}
	for _, before := range q.After {
		if l.done[before.ID] == 0 {
			return sdk.VetoAs(messages.RefusalQuestBarred, "first finish "+before.Title)
		}
	}
	if rival := l.chosen(q.choice); rival != nil {
		return sdk.VetoAs(messages.RefusalQuestBarred, "you have chosen "+rival.Title+" instead")
	}
	return nil
}

// chosen returns the quest that the player has picked from a choice, or nil.
func (l questLog) chosen(c *choice) *quest {
	picked, known := l.picks[c]
	if known || c == nil {
		return picked
	}
	if i := slices.IndexFunc(c.quests, func(q *quest) bool { return l.taken[q.ID] || l.spent(q) }); i >= 0 {
		picked = c.quests[i]
	}
	l.picks[c] = picked
	return picked
}

func progressKey(q *quest, kind, target string) string { return q.ID + " " + kind + " " + target }

// count notes a deed for every quest under way that wants it.
func (l questLog) count(kind, target string) {
	changed, progress := false, l.player.QuestProgress()
	for _, q := range l.underWay() {
		for _, o := range q.Objectives {
			if key := progressKey(q, kind, target); o.Kind == kind && o.Target == target && progress.Get(key) < o.Need {
				progress.Set(key, progress.Get(key)+1)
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
	l.player.QuestTaken().Delete(q.ID)
	progress := l.player.QuestProgress()
	for _, key := range progress.Keys() {
		if strings.HasPrefix(key, q.ID+" ") {
			progress.Delete(key)
		}
	}
}

// view fills in how far the player is with a quest.
func (l questLog) view(q *quest) *messages.Quest {
	v := q.Quest
	v.Objectives, v.Ready = nil, l.taken[q.ID]
	for _, wanted := range q.Objectives {
		o := *wanted
		if o.Kind == collect {
			o.Have = min(l.player.Bag().Get(o.Target), o.Need)
		} else {
			o.Have = min(l.player.QuestProgress().Get(progressKey(q, o.Kind, o.Target)), o.Need)
		}
		v.Objectives = append(v.Objectives, &o)
		v.Ready = v.Ready && o.Have == o.Need
	}
	return &v
}

// show brings the attributes that the client draws from up to date.
func (l questLog) show() {
	clear(l.picks)
	quests, marks, resting := map[string]*messages.Quest{}, map[string]string{}, false
	for _, q := range l.all {
		if l.barred(q) == nil {
			marks[q.Giver] = "offer"
		}
		resting = resting || q.Repeat == "daily" && l.spent(q)
	}
	for _, q := range l.underWay() {
		v := l.view(q)
		quests[q.ID] = v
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
	replace(l.player.Quests(), quests)
	replace(l.player.QuestMarks(), marks)

	if resting {
		now := l.tx.Local()
		midnight := time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location())
		if midnight.Day() == now.Day() { // some countries' clocks skip it
			midnight = midnight.Add(time.Hour)
		}
		l.tx.SetTimer(sdk.Timer{Name: "show", Owner: sdk.Entity(l.player), At: midnight})
	}
}

// replace makes a map attribute hold exactly these values. The engine tells the client only of those that differ.
func replace[V any](attribute sdk.TypedMap[string, V], values map[string]V) {
	for _, key := range attribute.Keys() {
		if _, kept := values[key]; !kept {
			attribute.Delete(key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		attribute.Set(key, values[key])
	}
}
