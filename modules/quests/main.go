// Quests runs the quests in data/*.txt, and puts a villager into each zone of kind "giver".
package main

import (
	"slices"
	"strconv"

	"github.com/hotbay-engine/hotbay/modules/internal/crowd"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// shareRange is how near a killer their party must be for the kill to count for them, in cells.
const shareRange = 30

const maxDialogBytes = 60 << 10

func init() {
	sdk.Register("quests", "1.0.0", func(m *sdk.Module) {
		c, err := readCatalog(m)
		if err != nil {
			m.Refuse(err)
		}
		m.Declare(game.Quests, sdk.Owner, sdk.Unsaved)
		m.Declare(game.QuestMarks, sdk.Owner, sdk.Unsaved)

		typed.Handle(m, game.Talk, c.talk)
		typed.Handle(m, game.QuestAccept, c.about(questLog.accept))
		typed.Handle(m, game.QuestHandIn, c.about(questLog.handIn))
		typed.Handle(m, game.QuestAbandon, c.about(func(l questLog, q *quest) error { l.drop(q); return nil }))

		typed.Listen(m, game.Killed, c.killed)
		m.OnZoneEnter(func(tx *sdk.Tx, ev sdk.ZoneEvent) error {
			if c.wants(reach, ev.Zone.Name) && ev.Entity.Player() != 0 {
				c.questLog(tx, ev.Entity).count(reach, ev.Zone.Name)
			}
			return nil
		})

		show := func(tx *sdk.Tx, player sdk.Entity) error { c.questLog(tx, player).show(); return nil }
		m.OnSceneEnter(show)
		m.OnTimer("show", func(tx *sdk.Tx, t sdk.Timer) error { return show(tx, t.Owner) })
		m.Listen(game.BagChanged, func(tx *sdk.Tx, msg sdk.Message) error {
			if len(msg.Subject.Map(takenAttribute).Entries()) == 0 {
				return nil
			}
			return show(tx, msg.Subject)
		})
		// A swap may have changed what everyone sees. With many quests that is much work, so it gets a timer of its own.
		showAll := crowd.Sweep(m, "crowd", sdk.Player, func(tx *sdk.Tx, player sdk.Entity) error {
			tx.SetTimer(sdk.Timer{Name: "show", Owner: player, At: tx.Now()})
			return nil
		})
		m.OnStart(func(tx *sdk.Tx) error {
			placeVillagers(tx)
			return showAll(tx)
		})
	})
}

func (c catalog) wants(kind, target string) bool {
	return slices.ContainsFunc(c, func(q *quest) bool { return q.wants(kind, target) })
}

func (c catalog) talk(tx *sdk.Tx, msg sdk.Message, to game.TalkTo) error {
	villager := tx.Entity(sdk.EntityID(to.Entity)).Info()
	if villager.Type != game.Villager {
		return sdk.Veto("there is no such villager")
	}
	if err := near(msg.Sender, villager.Name); err != nil {
		return err
	}
	l := c.questLog(tx, msg.Sender)
	l.count(talk, villager.Name)
	dialog := game.Dialog{Entity: to.Entity, Name: villager.Name, Text: posts(tx)[villager.Name].Properties["greeting"]}
	for _, q := range c {
		if l.taken[q.ID] != 0 && q.HandIn == villager.Name {
			dialog.Active = append(dialog.Active, l.view(q))
		}
	}
	// Offers that do not fit into one message come up as the player finishes others.
	room := maxDialogBytes - len(typed.Encode(dialog))
	for _, q := range c {
		if q.Giver != villager.Name || l.barred(q) != "" {
			continue
		}
		offer := l.view(q)
		room -= len(typed.Encode(offer)) + len(",")
		if room < 0 {
			break
		}
		dialog.Offers = append(dialog.Offers, offer)
	}
	msg.Reply(game.Talked, typed.Encode(dialog))
	return nil
}

// about makes the handler of a message that names a quest.
func (c catalog) about(do func(questLog, *quest) error) func(*sdk.Tx, sdk.Message, game.QuestID) error {
	return func(tx *sdk.Tx, msg sdk.Message, id game.QuestID) error {
		q := c.find(id.Quest)
		if q == nil {
			return sdk.Veto("there is no such quest")
		}
		l := c.questLog(tx, msg.Sender)
		if err := do(l, q); err != nil {
			return err
		}
		l.show()
		return nil
	}
}

func (l questLog) accept(q *quest) error {
	if why := l.barred(q); why != "" {
		return sdk.Veto(why)
	}
	if len(l.underWay()) >= maxTaken {
		return sdk.Veto("you are on " + strconv.Itoa(maxTaken) + " quests; finish or abandon one first")
	}
	if err := near(l.player, q.Giver); err != nil {
		return err
	}
	l.taken[q.ID] = 1
	l.player.Map(takenAttribute).SetInt(q.ID, 1)
	for _, zone := range l.player.Zones() { // one who stands there already will not enter it
		if q.wants(reach, zone.Name) {
			l.count(reach, zone.Name)
		}
	}
	l.player.Send(game.QuestAccepted, typed.Encode(l.view(q)))
	return nil
}

// handIn is one transaction with Take and Give: if the bag is full, the quest and its items stay.
func (l questLog) handIn(q *quest) error {
	view := l.view(q)
	if l.taken[q.ID] == 0 {
		return sdk.Veto("you are not on that quest")
	} else if !view.Ready {
		return sdk.Veto("that quest is not finished yet")
	}
	if err := near(l.player, q.HandIn); err != nil {
		return err
	}
	l.drop(q)
	l.done[q.ID] = l.today
	l.player.Map(doneAttribute).SetInt(q.ID, l.today)
	for _, o := range q.Objectives {
		if o.Kind == collect {
			l.tx.Call(l.player, game.Take, typed.Encode(game.Goods{Items: map[string]int64{o.Target: o.Need}}))
		}
	}
	if q.Reward.Gold != 0 || q.Reward.Items != nil {
		l.tx.Call(l.player, game.Give, typed.Encode(q.Reward))
	}
	view.Text = q.Thanks
	l.player.Send(game.QuestDone, typed.Encode(view))
	return nil
}

func (c catalog) killed(tx *sdk.Tx, msg sdk.Message, death game.Kill) error {
	killer := msg.Subject
	if !c.wants(kill, death.Type) || killer.Player() == 0 {
		return nil
	}
	c.questLog(tx, killer).count(kill, death.Type)
	if party := killer.Int(game.Party); party != 0 {
		for _, other := range killer.Near(shareRange, sdk.Player) {
			if other.Int(game.Party) == party {
				c.questLog(tx, other).count(kill, death.Type)
			}
		}
	}
	return nil
}

func main() { sdk.Main() }
