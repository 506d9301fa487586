package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/sheet"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

// The kinds of objective, which are also their keys.
const (
	talk    = "talk"
	kill    = "kill"
	collect = "collect"
	reach   = "reach"
)

// A quest is what a player is shown, and what only the server needs.
type quest struct {
	messages.Quest
	Giver, Thanks string
	After         []*quest
	choice        *choice // nil if it has no rivals
	seenBy        *quest  // the quest whose search for impossible orders met it last
}

// A catalog is all quests, in the order of their files.
type catalog []*quest

func (c catalog) find(id string) *quest {
	if i := slices.IndexFunc(c, func(q *quest) bool { return q.ID == id }); i >= 0 {
		return c[i]
	}
	return nil
}

func readCatalog(files sheet.Files) (c catalog, err error) {
	book := sheet.Read(files, "title", "giver", "hand_in", "text", "thanks", "after", "choice", "repeat", talk, kill, collect, reach, "reward")
	byID, choices := map[string]*quest{}, map[string]*choice{}
	for _, s := range book.Sections {
		q := readQuest(s)
		c, byID[q.ID] = append(c, q), q
		if q.Choice != "" {
			q.choice = cmp.Or(choices[q.Choice], &choice{})
			q.choice.quests = append(q.choice.quests, q)
			choices[q.Choice] = q.choice
		}
	}
	for i, s := range book.Sections {
		after := s.One("after")
		for _, id := range after.List() {
			if before := byID[strings.ToLower(id)]; before == nil {
				after.Mistake("there is no quest [%s]", strings.ToLower(id))
			} else {
				c[i].After = append(c[i].After, before)
			}
		}
	}
	for i, s := range book.Sections {
		if why := c[i].impossible(); why != "" {
			s.One("after").Mistake("nobody could start [%s]: %s", c[i].ID, why)
		}
	}
	return c, book.Err()
}

func readQuest(s *sheet.Section) *quest {
	villager := func(f sheet.Field) string { return f.Name(sheet.Villagers, f.Value) }
	q := &quest{Giver: villager(s.Need("giver")), Thanks: s.One("thanks").Value}
	q.ID, q.Title, q.Text = s.Value, s.Need("title").Value, s.One("text").Value
	q.HandIn, q.Choice = cmp.Or(villager(s.One("hand_in")), q.Giver), strings.ToLower(s.One("choice").Value)
	q.Repeat = s.One("repeat").Word("always", "daily")
	for _, f := range s.Fields {
		switch f.Key {
		case talk:
			q.add(f, sheet.Villagers, 1, f.Value)
		case reach:
			q.add(f, sheet.Places, 1, f.Value)
		case kill, collect:
			for _, part := range f.List() {
				count, name := f.Counted(part)
				q.add(f, map[string]string{kill: sheet.Monsters, collect: sheet.Items}[f.Key], count, name)
			}
		case "reward":
			q.Reward = q.GetReward()
			f.AddGoods(q.Reward)
		}
	}
	if len(q.Objectives) == 0 {
		s.Mistake("[%s] needs an objective: talk, kill, collect or reach", q.ID)
	}
	return q
}

func (q *quest) add(f sheet.Field, list string, count int64, name string) {
	o := &messages.Objective{Kind: f.Key, Target: f.Name(list, name), Need: count}
	if o.Kind == collect && strings.EqualFold(name, game.Gold) {
		f.Mistake("collect takes items, and gold is not one")
	}
	if q.wants(o.Kind, o.Target) {
		f.Mistake("[%s] has the objective %s %s twice; make them one", q.ID, o.Kind, o.Target)
	}
	q.Objectives = append(q.Objectives, o)
}

func (q *quest) wants(kind, target string) bool {
	return slices.ContainsFunc(q.Objectives, func(o *messages.Objective) bool { return o.Kind == kind && o.Target == target })
}
