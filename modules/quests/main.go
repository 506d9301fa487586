// Quests runs the quests in data/*.txt, and puts a villager into each zone of kind "giver".
package main

import (
	"slices"
	"strconv"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// shareRange is how near a killer their party must be for the kill to count for them, in cells.
const shareRange = 30

// A dialog leaves room in its message for the few bytes that go before each offer.
const maxDialogBytes, offerOverhead = 60 << 10, 4

func init() {
	sdk.Register("quests", "1.0.0", func(m *sdk.Module) {
		c, err := readCatalog(m)
		if err != nil {
			m.Refuse(err)
		}

		sdk.Answer(m, c.talk)
		sdk.Answer(m, c.accept)
		sdk.Answer(m, c.handIn)
		sdk.Handle(m, c.abandon)

		sdk.Handle(m, c.killed)
		m.OnZoneEnter(func(tx *sdk.Tx, ev sdk.ZoneEvent) error {
			if c.wants(reach, ev.Zone.Name) && ev.Entity.Player() != 0 {
				c.questLog(tx, ev.Entity).count(reach, ev.Zone.Name)
			}
			return nil
		})

		show := func(tx *sdk.Tx, player sdk.Entity) error { c.questLog(tx, player).show(); return nil }
		m.OnSceneEnter(show)
		m.OnTimer("show", func(tx *sdk.Tx, t sdk.Timer) error { return show(tx, t.Owner) })
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, _ *messages.BagChanged) error {
			if messages.Player(msg.Subject).QuestTaken().Len() == 0 {
				return nil
			}
			return show(tx, msg.Subject)
		})
		// A swap may have changed what everyone sees. With many quests that is much work, so it gets a timer of its own.
		m.OnJob("crowd", func(tx *sdk.Tx, item sdk.Item) error {
			tx.SetTimer(sdk.Timer{Name: "show", Owner: item.Entity, At: tx.Now()})
			return nil
		}, nil)
		m.OnStart(func(tx *sdk.Tx) error {
			placeVillagers(tx)
			tx.StartJob(sdk.Job{Name: "crowd", Players: true})
			return nil
		})
	})
}

func (c catalog) wants(kind, target string) bool {
	return slices.ContainsFunc(c, func(q *quest) bool { return q.wants(kind, target) })
}

func (c catalog) talk(tx *sdk.Tx, msg sdk.Message, to *messages.Talk) (*messages.Dialog, error) {
	villager := tx.Entity(sdk.EntityID(to.Entity)).Info()
	if villager.Type != game.Villager {
		return nil, messages.RefusalNoSuchVillager
	}
	if err := near(msg.Sender, villager.Name); err != nil {
		return nil, err
	}
	l := c.questLog(tx, msg.Sender)
	l.count(talk, villager.Name)
	dialog := &messages.Dialog{Entity: to.Entity, Name: villager.Name, Text: posts(tx)[villager.Name].Properties["greeting"]}
	for _, q := range l.underWay() {
		if q.HandIn == villager.Name {
			dialog.Active = append(dialog.Active, l.view(q))
		}
	}
	// Offers that do not fit into one message come up as the player finishes others.
	room := maxDialogBytes - len(sdk.Marshal(dialog))
	for _, q := range c {
		if q.Giver != villager.Name || l.barred(q) != nil {
			continue
		}
		offer := l.view(q)
		room -= len(sdk.Marshal(offer)) + offerOverhead
		if room < 0 {
			break
		}
		dialog.Offers = append(dialog.Offers, offer)
	}
	return dialog, nil
}

func (c catalog) accept(tx *sdk.Tx, msg sdk.Message, which *messages.QuestAccept) (*messages.QuestAccepted, error) {
	q, l := c.find(which.Quest), c.questLog(tx, msg.Sender)
	if q == nil {
		return nil, messages.RefusalNoSuchQuest
	}
	if err := l.barred(q); err != nil {
		return nil, err
	}
	if len(l.underWay()) >= maxTaken {
		return nil, sdk.VetoAs(messages.RefusalTooManyQuests, "you are on "+strconv.Itoa(maxTaken)+" quests; finish or abandon one first")
	}
	if err := near(msg.Sender, q.Giver); err != nil {
		return nil, err
	}
	l.taken[q.ID] = true
	l.player.QuestTaken().Set(q.ID, true)
	for _, zone := range msg.Sender.Zones() { // one who stands there already will not enter it
		if q.wants(reach, zone.Name) {
			l.count(reach, zone.Name)
		}
	}
	l.show()
	return &messages.QuestAccepted{Quest: l.view(q)}, nil
}

// handIn is one transaction with Take and Give: if the bag is full, the quest and its items stay.
func (c catalog) handIn(tx *sdk.Tx, msg sdk.Message, which *messages.QuestHandIn) (*messages.QuestDone, error) {
	q, l := c.find(which.Quest), c.questLog(tx, msg.Sender)
	if q == nil {
		return nil, messages.RefusalNoSuchQuest
	}
	view := l.view(q)
	if !l.taken[q.ID] {
		return nil, messages.RefusalNotOnQuest
	} else if !view.Ready {
		return nil, messages.RefusalNotFinished
	}
	if err := near(msg.Sender, q.HandIn); err != nil {
		return nil, err
	}
	l.drop(q)
	l.done[q.ID] = l.today
	l.player.QuestDone().Set(q.ID, l.today)
	for _, o := range q.Objectives {
		if o.Kind == collect {
			sdk.Call(tx, msg.Sender, &messages.Take{Items: map[string]int64{o.Target: o.Need}})
		}
	}
	if q.Reward != nil {
		sdk.Call(tx, msg.Sender, (*messages.Give)(q.Reward))
	}
	l.show()
	return &messages.QuestDone{Quest: view, Thanks: q.Thanks}, nil
}

func (c catalog) abandon(tx *sdk.Tx, msg sdk.Message, which *messages.QuestAbandon) error {
	q, l := c.find(which.Quest), c.questLog(tx, msg.Sender)
	if q == nil {
		return messages.RefusalNoSuchQuest
	}
	l.drop(q)
	l.show()
	return nil
}

func (c catalog) killed(tx *sdk.Tx, msg sdk.Message, death *messages.Killed) error {
	killer := msg.Subject
	if !c.wants(kill, death.Type) || killer.Player() == 0 {
		return nil
	}
	c.questLog(tx, killer).count(kill, death.Type)
	if party := messages.Player(killer).Party(); party != 0 {
		for _, other := range killer.Near(shareRange, sdk.Player) {
			if messages.Player(other).Party() == party {
				c.questLog(tx, other).count(kill, death.Type)
			}
		}
	}
	return nil
}

func main() { sdk.Main() }
